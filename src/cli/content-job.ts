import { hasContent } from "../captures/capture.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { SEPARATOR } from "../codec/warc/separator.ts";
import type { GrepOptions } from "../content/grep.ts";
import type { Reader } from "../content/reading.ts";
import { isSuccess, needsArchive, notReadMessage, readOrTell } from "../content/reading.ts";
import type { PageTextOptions } from "../content/text.ts";
import type { UnpackOptions } from "../node/files/unpack.ts";
import type { Job } from "../node/threads/jobs.ts";
import { concat } from "../platform/bytes.ts";
import { readKept } from "./read-kept.ts";
import type { RuleValues } from "./rules.ts";

/** What to do with each body. Only plain values, since it is sent to threads. */
export type ContentTask = { rules?: RuleValues } & (
  | { name: "text"; options: PageTextOptions }
  | { name: "grep"; pattern: string; options: GrepOptions }
  | { name: "unpack"; directory: string; options: UnpackOptions }
);

/** What became of a record. Only the main thread has all the inputs, so one that needs others goes there as bytes. */
export type ContentOutcome = { value: unknown } | { unread: string } | { unresolved: Uint8Array } | { status: number };

async function makeReader(task: ContentTask): Promise<Reader<unknown>> {
  if (task.name === "text") return (await import("../content/text.ts")).textReader(task.options);
  if (task.name === "grep") return (await import("../content/grep.ts")).grepReader(task.pattern, task.options);
  return (await import("../node/files/unpack.ts")).unpacker(task.directory, task.options);
}

const readers = new WeakMap<ContentTask, Promise<Reader<unknown>>>();

export function readerFor(task: ContentTask): Promise<Reader<unknown>> {
  const reader = readers.get(task) ?? makeReader(task);
  readers.set(task, reader);
  return reader;
}

export async function outcomeFor(reader: Reader<unknown>, record: WarcRecord): Promise<ContentOutcome | undefined> {
  if (!reader.wants(record))
    return hasContent(record) && !isSuccess(record) ? { status: record.http?.status ?? 0 } : undefined;
  if (needsArchive(record)) return { unresolved: concat([record.headers.raw, await record.block.bytes(), SEPARATOR]) };
  let unread: string | undefined;
  const value = await readOrTell(reader, record, { onUnreadable: (error) => (unread = notReadMessage(error, record)) });
  return unread ? { unread } : value === undefined ? undefined : { value };
}

export const contentJob: Job<ContentOutcome, ContentTask> = async function* (read, task) {
  const reader = await readerFor(task);
  for await (const record of readKept(read, task.rules)) {
    const outcome = await outcomeFor(reader, record);
    record.release();
    if (outcome) yield outcome;
  }
};
