import { compressedMagic } from "../../codec/members/magic.ts";
import { WarcError } from "../../io/errors.ts";
import { lineBatches } from "../../io/sources/lines.ts";
import { type RandomAccess, readRange } from "../../io/sources/source.ts";
import { KiB, LF } from "../../platform/bytes.ts";
import { isEntryLine, isLegend } from "./entry.ts";

/** Sorted index lines that can be read from any point. */
export interface SortedLines {
  /** The legend, in classic CDX. */
  legend?: string;
  /** Its first lines have plain URLs for keys, as some old indexes do. */
  lacksSurtKeys?: boolean;
  /** Lines in order, from the first that is not below `target`, or from somewhat before it. They may end with those that have `prefix`. */
  from(target: string, prefix?: string): AsyncIterable<string[]>;
}

/** The search ends when so little is left that it may as well be read. */
const PAGE = 4 * KiB;
/** The first probes are the same for every search, and this many are remembered. */
const REMEMBERED = 1 << 14;

const decoder = new TextDecoder();

export function notSorted(): WarcError {
  return new WarcError("bad-index", "the index is not sorted; `warc-streams cdx --sort` makes one that is");
}

/** A sorted text file, searched by bisection. `sortedPart` gives as much of a line as is in order. */
export async function openSortedFile(source: RandomAccess, sortedPart = (line: string) => line): Promise<SortedLines> {
  const size = await source.size();
  const opening = await readRange(source, 0, KiB);
  const [first, second = ""] = decoder.decode(opening).split(/\r?\n/, 2);
  const legend = isLegend(first) ? first : undefined;
  if (compressedMagic(opening) || (legend && !/^ ?CDX [NA] b /.test(legend))) {
    throw new WarcError("bad-index", "only an uncompressed index whose lines start with key and time can be searched");
  }
  const remembered = new Map<number, { start: number; line: string } | undefined>();

  /** The first whole entry after `offset`. */
  async function probe(offset: number) {
    for (let span = KiB; ; span *= 8) {
      const bytes = await readRange(source, offset, offset + span);
      let start = bytes.indexOf(LF) + 1;
      for (let end = bytes.indexOf(LF, start); start && end >= 0; end = bytes.indexOf(LF, start)) {
        const line = decoder.decode(bytes.subarray(start, end));
        if (isEntryLine(line)) return { start: offset + start, line: sortedPart(line) };
        start = end + 1;
      }
      if (offset + span >= size) return undefined;
    }
  }

  async function* chunksFrom(target: string): AsyncGenerator<Uint8Array> {
    let start = 0;
    let below = "";
    let above: string | undefined;
    for (let low = 0, high = size, depth = 1; high - low > PAGE; depth *= 2) {
      const middle = Math.floor((low + high) / 2);
      const found = remembered.get(middle) ?? (await probe(middle));
      if (depth < REMEMBERED) remembered.set(middle, found);
      if (found && (found.line < below || (above !== undefined && found.line > above))) throw notSorted();
      if (found && found.line < target) [low, start, below] = [middle, found.start, found.line];
      else [high, above] = [middle, found?.line ?? above];
    }
    // Most lookups end within a page or two.
    yield* source.chunks(start, start + 2 * PAGE);
    if (start + 2 * PAGE < size) yield* source.chunks(start + 2 * PAGE);
  }

  const lacksSurtKeys = /^[^\s)]+ \d{14}.*[ "]https?:\/\//.test(legend ? second : first);
  return { legend, lacksSurtKeys, from: (target) => lineBatches(chunksFrom(target)) };
}
