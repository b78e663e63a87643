import { abortable } from "../io/async/iterate.ts";
import { WarcError } from "../io/errors.ts";
import { ByteReader } from "../io/sources/byte-reader.ts";
import type { RandomAccess } from "../io/sources/source.ts";
import { memberOptions } from "./member-options.ts";
import { gzipFraming } from "./members/gzip.ts";
import { compressionAt } from "./members/magic.ts";
import type { SourcePiece } from "./members/piece.ts";
import { readMembers } from "./members/read.ts";
import { nextChain } from "./members/search.ts";
import type { ReadOptions } from "./read.ts";
import type { WarcRecord } from "./record/record.ts";
import { toRecord } from "./record/record.ts";
import { readRecords } from "./warc/read.ts";
import { strayWarning } from "./warc/separator.ts";

function unsplittable(reason: string, offset: number): WarcError {
  return new WarcError("unsplittable", `the file cannot be split safely: ${reason}`, { offset });
}

/** Refuses a file that does not open with a gzip member holding exactly one record. */
export async function checkSplittable(source: RandomAccess): Promise<void> {
  const advice = "; `warc-streams recompress` makes one that can";
  if ((await compressionAt(source)) !== "gzip") throw unsplittable(`it is not gzip${advice}`, 0);
  const first = { source, single: true };
  for await (const { offset } of readRecords(readMembers(source.chunks(0), first), first, (stored) => stored)) {
    if (offset === undefined) throw unsplittable(`its records share a gzip member${advice}`, 0);
    break;
  }
}

/**
 * The first offset from `from` up to `limit` where a record is proved to start: members follow on from it to the end
 * of the file, or for longer than an archive inside a payload could show its own.
 */
async function provedStart(source: RandomAccess, from: number, limit: number): Promise<number | undefined> {
  const reader = new ByteReader(source.chunks(from), from);
  const framing = await gzipFraming();
  try {
    for (let chain = await nextChain(reader, framing, limit); chain; chain = await nextChain(reader, framing, limit)) {
      reader.throwFailure();
      if (chain.reach !== "short") return chain.start;
      reader.seek(chain.end);
    }
    reader.throwFailure();
    return undefined;
  } finally {
    await reader.close();
  }
}

/** The core of the `range` option. It returns where the next range's first record starts, if it has any itself. */
export async function* readSplit(
  source: RandomAccess,
  options: ReadOptions,
): AsyncGenerator<WarcRecord, number | undefined> {
  const { start = 0, end: wantedEnd = Number.POSITIVE_INFINITY } = options.range ?? {};
  if (!Number.isSafeInteger(start) || start < 0 || !(wantedEnd >= start)) {
    throw new WarcError("invalid-argument", `${start}-${wantedEnd} is not a range of bytes`);
  }
  const size = await source.size();
  const end = Math.min(wantedEnd, size);
  if (start >= end) return;
  if (start > 0 || end < size) await checkSplittable(source);
  const offset = start === 0 ? 0 : await provedStart(source, start, end);
  if (offset === undefined) return;

  const input = abortable(source.chunks(offset), options.signal);
  const reading = memberOptions(options, source, offset);
  /** Where the first member of a later range starts. */
  let next = size;
  async function* ownMembers(): AsyncGenerator<SourcePiece[]> {
    for await (const batch of readMembers(input, reading)) {
      const beyond = batch.findIndex((piece) => piece.offset >= end);
      yield beyond < 0 ? batch : batch.slice(0, beyond);
      if (beyond < 0) continue;
      next = batch[beyond].offset;
      // The next range starts after these bytes, and cannot know of them.
      if (batch[beyond].stray) options.onWarning?.(strayWarning(batch[beyond].stray, "before the next record"), next);
      return;
    }
  }
  for await (const record of readRecords(ownMembers(), { ...options, source }, toRecord)) {
    if (record.offset === undefined && (start > 0 || end < size))
      throw unsplittable("some of its records share a gzip member", offset);
    yield record;
  }
  // Only this reader knows where the next record truly starts, so it must make sure that the next one will agree.
  if (next < size && (await provedStart(source, end, next + 1)) !== next) {
    throw unsplittable("the records after this range are damaged, or do not follow their gzip members", next);
  }
  return next;
}
