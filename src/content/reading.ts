// What the stages that read bodies have in common.

import { withoutUserInfo } from "../captures/urls/sent-url.ts";
import { isPartialContent } from "../codec/http/head.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { RecordHeader } from "../codec/warc/stored.ts";
import { isUndecodable, quote, WarcError } from "../io/errors.ts";

/** Options for a stage that reads bodies. */
export interface ContentOptions {
  /**
   * Is told of a record whose body could not be had: one that does not decode or is too large, or a revisit or segment
   * that did not come through an `Archive`. Default: a line through `console.warn`.
   */
  onUnreadable?: (error: WarcError, record: WarcRecord) => void;
}

/** Work on one record at a time. */
export interface Reader<Out> {
  /** Whether it has any use for the record, going by its heads. */
  wants(record: WarcRecord): boolean;
  read(record: WarcRecord): Promise<Out | undefined>;
}

/** Whether other records hold some or all of its body. */
export function needsArchive({ type, headers }: RecordHeader): boolean {
  return type === "revisit" || headers.has("warc-segment-number");
}

/** Whether it is the thing itself, rather than a redirect, an error or a part. A revisit may stand for that. */
export function isSuccess({ type, http }: WarcRecord): boolean {
  const status = http?.status ?? 200;
  return (status >= 200 && status < 300 && !isPartialContent(http)) || (status === 304 && type === "revisit");
}

export function notReadMessage(error: WarcError, { url = "" }: WarcRecord, verb = "read"): string {
  return `the body of ${quote(withoutUserInfo(url))} was not ${verb}: ${error.code === "limit" ? "it is too large" : error.reason}`;
}

/** What `reader` makes of a record that it wants. */
export async function readOrTell<Out>(
  reader: Reader<Out>,
  record: WarcRecord,
  options: ContentOptions,
): Promise<Out | undefined> {
  const { onUnreadable = (error) => console.warn(notReadMessage(error, record)) } = options;
  if (needsArchive(record)) {
    onUnreadable(
      new WarcError("missing-original", "other records hold it; read the files through openArchive"),
      record,
    );
    return undefined;
  }
  return reader
    .read(record)
    .catch((error) => (isUndecodable(error) ? void onUnreadable(error, record) : Promise.reject(error)));
}

export async function* readEach<Out>(
  records: AsyncIterable<WarcRecord>,
  reader: Reader<Out>,
  options: ContentOptions,
): AsyncGenerator<Out> {
  for await (const record of records) {
    const value = reader.wants(record) ? await readOrTell(reader, record, options) : undefined;
    if (value !== undefined) yield value;
  }
}
