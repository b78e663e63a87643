import { once } from "node:events";
import { rmSync, statSync } from "node:fs";
import { constants } from "node:os";
import { encodePieces, toPieces } from "../codec/encode.ts";
import type { Compression } from "../codec/members/piece.ts";
import { type CompressOptions, checkCompressOptions, writeMembers } from "../codec/members/write.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { toStream } from "../io/async/to-stream.ts";
import { CHUNK_SIZE } from "../io/limits.ts";
import { compressionFor } from "../node/files/archive-paths.ts";
import { createFile } from "../node/files/create-file.ts";
import { unfinishedFiles, writeWholeFile } from "../node/files/whole-file.ts";
import { utf8 } from "../platform/bytes.ts";
import { UsageError, type Values, wholeNumber } from "./command.ts";
import { clearProgress, onStopSignal } from "./terminal.ts";

type Chunks = AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>;

export const FORCE_FLAG = { force: { help: "replace the output file if it exists" } } as const;
export const OUTPUT_FLAGS = {
  output: { short: "o", value: "FILE", help: 'write to this file; "-" is stdout' },
  ...FORCE_FLAG,
} as const;
export const COMPRESS_FLAGS = {
  compression: { value: "KIND", help: "gzip, zstd or none; by default, what the output's name ends in" },
  level: { value: "N", help: "0 to 9 for gzip, 1 to 19 for zstd" },
} as const;

export async function print(chunk: string | Uint8Array): Promise<void> {
  if (process.stdout.isTTY) clearProgress();
  if (chunk.length && !process.stdout.write(chunk)) await once(process.stdout, "drain");
}

export function isStdout(path: string | undefined): path is "-" | undefined {
  return path === undefined || path === "-" || path === "/dev/stdout";
}

export function abandon(signal: NodeJS.Signals): void {
  for (const path of unfinishedFiles) rmSync(path, { force: true });
  process.exit(128 + constants.signals[signal]);
}

/** Writes to stdout, or to a file that appears whole or not at all. */
export async function writeOutput(
  { output, force = false }: Values<typeof OUTPUT_FLAGS>,
  chunks: Chunks,
): Promise<void> {
  if (isStdout(output)) {
    for await (const chunk of chunks) await print(chunk);
    return;
  }
  async function* bytes() {
    for await (const chunk of chunks) yield typeof chunk === "string" ? utf8(chunk) : chunk;
  }
  // A device or a pipe is written to, not replaced.
  if (statSync(output, { throwIfNoEntry: false })?.isFile() === false)
    return toStream(bytes()).pipeTo(createFile(output, { overwrite: true }));
  onStopSignal(abandon);
  await writeWholeFile(output, bytes(), force);
}

/** The endings that say what a file holds, and those that say how it is compressed. */
const NAMED_FORMAT =
  /\.(warc|wet|wat|arc|wacz|har|jsonl?|ndjson|cdxj?|idx|csv|tsv|parquet|zip|tar|tgz|7z)(\.(gz|zstd?))?$/i;
const OTHER_COMPRESSION = /\.(bz2|xz|lzma|lz4?|br|z)$/i;

/** Refuses a name that would say something untrue of the output. `fitting` matches the endings that are true. */
export function checkOutputName(output: string, what: string, fitting: RegExp): void {
  if (OTHER_COMPRESSION.test(output))
    throw new UsageError(`an output can be compressed as .gz or .zst, so it cannot be named ${output}`);
  if (!fitting.test(NAMED_FORMAT.exec(output)?.[1].toLowerCase() ?? "") && NAMED_FORMAT.test(output))
    throw new UsageError(`the output is ${what}, so it should not be named ${output}`);
}

export const isWarcName = (output = "") => /\.(warc|wet|wat)(\.(gz|zstd?))?$/i.test(output);

/** As `writeOutput`, for lines of text, which are compressed if the name says so. */
export function writeText(
  values: Values<typeof OUTPUT_FLAGS>,
  texts: AsyncIterable<string>,
  what: string,
  fitting: RegExp,
): Promise<void> {
  const { output = "-" } = values;
  checkOutputName(output, what, fitting);
  async function* pieces() {
    let held = "";
    for await (const text of texts) {
      held += text;
      if (held.length < CHUNK_SIZE) continue;
      yield { bytes: utf8(held), first: true, last: true };
      held = "";
    }
    yield { bytes: utf8(held), first: true, last: true };
  }
  async function* compressed() {
    for await (const { bytes } of writeMembers(pieces(), { compression: compressionFor(output) })) yield bytes;
  }
  return writeOutput(values, /\.(gz|zstd?)$/i.test(output) ? compressed() : texts);
}

/** How to compress an archive that goes to `output`. */
export function compressOptions(output: string, values: Values<typeof COMPRESS_FLAGS>): CompressOptions {
  if (isStdout(output) && process.stdout.isTTY)
    throw new UsageError("an archive is not written to a terminal; name a file");
  checkOutputName(output, "a WARC", /^(warc|wet|wat)$/);
  const options = {
    compression: (values.compression as Compression) ?? compressionFor(output),
    level: wholeNumber("--level", values.level),
  };
  try {
    checkCompressOptions(options);
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
  return options;
}

/** The bytes of an archive of these records. Each is released once it is written. */
export async function* archiveBytes(
  records: AsyncIterable<WarcRecord>,
  options: CompressOptions,
): AsyncGenerator<Uint8Array> {
  for await (const { bytes, placed } of encodePieces(toPieces(records), options)) {
    for (const { piece } of placed) piece.record?.release();
    yield bytes;
  }
}
