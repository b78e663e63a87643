import { readMembers } from "./members/read.ts";
import { WarcRecord } from "./record/record.ts";
import { WarcError } from "./streams/errors.ts";
import { abortable, toStream } from "./streams/iterate.ts";
import { openSource, type SeekableSource, type Source, toRandomAccess } from "./streams/source.ts";
import type { SpoolOptions } from "./streams/spool.ts";
import { SEPARATOR } from "./warc/gap.ts";
import { readRecords } from "./warc/read.ts";
import type { Damage } from "./warc/recover.ts";
import type { RecordHeader, Stored } from "./warc/stored.ts";

/** Options for turning bytes into records. */
export interface ParseOptions {
  /** Sees each WARC header before any block is kept. Records that it refuses are still checked. */
  filter?: (header: RecordHeader) => unknown;
  /** After damage, go on with the next true record instead of failing. */
  recover?: boolean;
  /** Under `recover`, is told of each lost range, in order. Default: a line through `console.warn`. */
  onDamage?: (damage: Damage) => void;
  /** Stops the reading and lets go of the source. */
  signal?: AbortSignal;
  /** Where large blocks are kept when the source cannot seek. */
  spool?: SpoolOptions;
}

/** Options for `readWarc`. */
export interface ReadOptions extends ParseOptions {
  /**
   * Reads only the records that start from `start` up to, but not at, `end`. The source must be seekable, with one
   * gzip member for each record. Any partition of a file gives each record exactly once.
   */
  range?: { start?: number; end?: number };
}

/** Records to loop over with `for await`, or to pipe. Either can be done once. */
export interface Records<Item = WarcRecord> extends AsyncGenerator<Item, void> {
  /** The records as a stream. */
  stream(): ReadableStream<Item>;
  /** Short for `stream().pipeThrough(…)`. */
  pipeThrough: ReadableStream<Item>["pipeThrough"];
  /** Short for `stream().pipeTo(…)`. */
  pipeTo: ReadableStream<Item>["pipeTo"];
}

/** Adds the stream methods. `letGo` frees the source even if the generator has not started, or is waiting. */
export function pipeable<Item>(generator: AsyncGenerator<Item, void>, letGo?: () => void): Records<Item> {
  const stream = () => toStream(generator, letGo);
  const methods: Pick<Records<Item>, "stream" | "pipeThrough" | "pipeTo"> = {
    stream,
    pipeThrough: (transform, options) => stream().pipeThrough(transform, options),
    pipeTo: (destination, options) => stream().pipeTo(destination, options),
  };
  return Object.assign(generator, methods);
}

export const toRecord = (stored: Stored): WarcRecord => new WarcRecord(stored);

/**
 * Reads the records of a WARC or ARC: plain, gzip or zstd. Damage is a `WarcError` with an offset, raised after every
 * good record before it. Leaving the loop lets go of the source.
 */
export function readWarc(source: Source, options: ReadOptions = {}): Records {
  if (options.range) {
    const access = toRandomAccess(source as SeekableSource);
    return pipeable(
      (async function* () {
        yield* (await import("./split.ts")).readSplit(access, options);
      })(),
    );
  }
  const { chunks, access } = openSource(source);
  const input = abortable(chunks, options.signal);
  const letGo = async () => void (await input.return?.());
  const members = readMembers(input, { recover: options.recover, source: access });
  return pipeable(readRecords(members, { ...options, source: access }, toRecord, letGo), letGo);
}

/**
 * Reads the one record at `offset`. With its `length`, that takes one read. A large record is returned at once, and
 * is checked as its block is read. A wrong offset or length is a `WarcError` with the code `bad-offset`.
 */
export async function readRecordAt(source: SeekableSource, offset: number, length?: number): Promise<WarcRecord> {
  const access = toRandomAccess(source);
  if (
    !Number.isSafeInteger(offset) ||
    offset < 0 ||
    (length !== undefined && !(Number.isSafeInteger(length) && length > 0))
  ) {
    throw new WarcError("invalid-argument", `offset and length are whole numbers, not ${offset} and ${length}`);
  }
  const wrong = (reason: string, cause?: unknown) => new WarcError("bad-offset", reason, { offset, cause });
  const checkEnd = async () => {
    const size = await access.size();
    if (offset + (length ?? 1) > size)
      throw wrong(`the record would end past the end of the file, which has ${size} bytes`);
  };
  // In a plain file, the separator after the block shows that the block is whole.
  const chunks = access.chunks(offset, length && offset + length + SEPARATOR.length);
  const members = readMembers(chunks, { offset, source: access, single: true });
  let stored: Stored | undefined;
  try {
    for await (stored of readRecords(members, { source: access, single: true }, (found) => found)) break;
  } catch (error) {
    if (!(error instanceof WarcError) || (error.code !== "not-archive" && error.code !== "truncated")) throw error;
    await checkEnd();
    if (error.code === "not-archive")
      throw wrong(`no record starts here: ${error.reason.replace(/^.*?: /, "")}`, error);
    const isCut = !length || offset + length + SEPARATOR.length >= (await access.size());
    throw isCut ? error : wrong(`the record is longer than ${length} bytes`, error);
  }
  await checkEnd();
  if (!stored) throw wrong("no record starts here");
  if (stored.offset === undefined && offset > 0)
    throw wrong("the records here share a compressed member; recompress the file");
  return toRecord(stored.length === undefined && stored.offset !== undefined ? { ...stored, length } : stored);
}
