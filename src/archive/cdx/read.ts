import { readMembers } from "../../codec/members/read.ts";
import { WarcError } from "../../io/errors.ts";
import { lineBatches } from "../../io/sources/lines.ts";
import { openSource, type Source } from "../../io/sources/source.ts";
import { type IndexEntry, isEntryLine, isLegend, parseIndexLine } from "./entry.ts";

/** The bytes of a file, less its gzip or zstd if it has any. */
export async function* uncompressed(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const pieces of readMembers(chunks)) for (const { bytes } of pieces) yield bytes;
}

export async function* entryBatches(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<IndexEntry[]> {
  let legend: string | undefined;
  let number = 0;
  for await (const lines of lineBatches(uncompressed(chunks))) {
    const entries: IndexEntry[] = [];
    try {
      for (const line of lines) {
        number++;
        if (isLegend(line)) legend = line;
        else if (isEntryLine(line)) entries.push(parseIndexLine(line, legend));
      }
    } catch (cause) {
      yield entries;
      throw new WarcError("bad-index", `line ${number}: ${(cause as Error).message}`, { cause });
    }
    yield entries;
  }
}

/**
 * Reads the entries of a CDXJ or classic CDX file, plain or gzipped, in their order.
 *
 * ```ts
 * for await (const { url, status } of readIndex(file)) console.log(url, status);
 * ```
 */
export async function* readIndex(source: Source): AsyncGenerator<IndexEntry> {
  for await (const entries of entryBatches(openSource(source).chunks)) yield* entries;
}
