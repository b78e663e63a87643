// An index in gzipped blocks, with a summary that has a line for each: a ZipNum cluster, or the form that WACZ uses.

import { gzipEncoder } from "../../codec/members/gzip-encoder.ts";
import { GZIP_MAGIC } from "../../codec/members/gzip-format.ts";
import { formatDigest } from "../../codec/warc/digest.ts";
import { inBatches } from "../../io/async/batches.ts";
import { quote, WarcError } from "../../io/errors.ts";
import { joinLines, lineBatches } from "../../io/sources/lines.ts";
import type { RandomAccess } from "../../io/sources/source.ts";
import { readRange, toRandomAccess } from "../../io/sources/source.ts";
import { KiB, split, startsWith, utf8 } from "../../platform/bytes.ts";
import { hashOf } from "../../platform/hash.ts";
import { asciiJson, isEntryLine, isLegend, jsonIn } from "./entry.ts";
import { uncompressed } from "./read.ts";
import type { SortedLines } from "./sorted-lines.ts";
import { openSortedFile } from "./sorted-lines.ts";

interface Block {
  /** The key and time of its first line. */
  first: string;
  /** Undefined in a summary of one file, whose `!meta` line names that. */
  shard?: string;
  offset: number;
  length: number;
}

/** `KEY TIME`, and then `⇥SHARD⇥OFFSET⇥LENGTH` or JSON with an offset and a length. */
const SUMMARY_LINE = /^([^\t]*?)(?:\t([^\t]+)\t(\d+)\t(\d+)(?:\t.*)?| (\{.*))$/;
/** The most adjacent blocks for one read. */
const BLOCKS_AT_ONCE = 10;

function parseBlock(line: string): Block {
  const [, first, shard, offset, length, json] = SUMMARY_LINE.exec(line) ?? [];
  const place = json ? jsonIn(json) : { offset, length };
  const block = { first, shard, offset: Number(place.offset), length: Number(place.length) };
  if (block.offset >= 0 && block.length >= 0) return block;
  throw new WarcError("bad-index", `this is not a line of a summary of blocks: ${quote(line)}`);
}

/** The name in a summary's `!meta` line, "" for a ZipNum summary, and undefined for any other file. */
export async function summarizedFile(source: RandomAccess): Promise<string | undefined> {
  for await (const [first] of lineBatches(source.chunks(0, 16 * KiB))) {
    const { format, filename } = jsonIn(/^!meta 0 (.*)/.exec(first)?.[1] ?? "");
    if (`${format}`.startsWith("cdxj-gzip")) return `${filename}`;
    return !isLegend(first) && SUMMARY_LINE.exec(first)?.[2] ? "" : undefined;
  }
  return undefined;
}

/** Searches the summary by bisection too, since that of a large crawl has 100 MB. */
export async function openBlocks(
  summary: RandomAccess,
  openShard: (name: string | undefined) => Promise<RandomAccess>,
): Promise<SortedLines> {
  const lines = await openSortedFile(summary, (line) => parseBlock(line).first);

  async function* blocksFor(target: string, prefix = ""): AsyncGenerator<Block> {
    // The first match may be near the end of the last block that starts before it.
    let before: Block | undefined;
    search: for await (const batch of lines.from(target)) {
      for (const line of batch) {
        const block = isEntryLine(line) && parseBlock(line);
        if (!block) continue;
        if (block.first < target) {
          before = block;
          continue;
        }
        if (before) yield before;
        before = undefined;
        if (!block.first.startsWith(prefix.slice(0, block.first.length))) break search;
        yield block;
      }
    }
    if (before) yield before;
  }

  /** Reads adjacent blocks at once. Each is split into lines apart, since its last may have no line feed. */
  async function* read(blocks: Block[]): AsyncGenerator<string[]> {
    const [{ shard, offset }] = blocks;
    const sizes = blocks.map(({ length }) => length);
    const all = await readRange(await openShard(shard), offset, offset + sizes.reduce((sum, size) => sum + size));
    for (const [at, bytes] of split(all, sizes).entries()) {
      if (bytes.length < sizes[at] || !startsWith(bytes, GZIP_MAGIC))
        throw new WarcError("bad-index", `${quote(shard ?? "the index")} has no block where its summary says`, {
          offset: blocks[at].offset,
        });
      yield* lineBatches(uncompressed(toRandomAccess(bytes).chunks(0)));
    }
  }

  return {
    async *from(target, prefix) {
      const run: Block[] = [];
      // Reads start small, since the caller may want only a few lines.
      let most = 1;
      for await (const block of blocksFor(target, prefix)) {
        const last = run.at(-1);
        if (last && (run.length >= most || last.shard !== block.shard || last.offset + last.length !== block.offset)) {
          yield* read(run.splice(0));
          most = Math.min(most * 2, BLOCKS_AT_ONCE);
        }
        run.push(block);
      }
      if (run.length) yield* read(run);
    },
  };
}

/** Gzips sorted lines in blocks. Each comes with its lines for the summary, the first with the `!meta` line too. */
export async function* writeBlocks(
  lines: AsyncIterable<string>,
  { filename, size, hasDigests }: { filename: string; size: number; hasDigests?: boolean },
): AsyncGenerator<{ bytes: Uint8Array; summary: string }> {
  const encode = await gzipEncoder();
  let offset = 0;
  for await (const block of inBatches(lines, size)) {
    const bytes = await encode({ bytes: utf8(joinLines(block)), first: true, last: true });
    const meta = offset ? "" : `!meta 0 {"format": "cdxj-gzip-1.0", "filename": ${asciiJson(filename)}}\n`;
    const digest = hasDigests ? `, "digest": "${formatDigest("sha256", hashOf("sha256", bytes))}"` : "";
    const first = block[0].split(" ", 2).join(" ");
    yield { bytes, summary: `${meta}${first} {"offset": ${offset}, "length": ${bytes.length}${digest}}\n` };
    offset += bytes.length;
  }
}
