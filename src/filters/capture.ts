import { isCapture, mimeOf } from "../cdx/indexer.ts";
import type { WarcRecord } from "../record/record.ts";
import { parseDigest } from "../warc/digest.ts";
import { invalid } from "./rule.ts";

/** The records of one fetch, as the rules see them. */
export interface Capture {
  /** The response, resource or revisit. Where there is none, the first record. */
  readonly main: WarcRecord;
  /** The request, if it was stored. */
  readonly request: WarcRecord | undefined;
}

export function captureOf(records: readonly WarcRecord[]): Capture {
  if (!records.length) throw invalid("a capture has at least one record");
  return { main: records.find(isCapture) ?? records[0], request: records.find(({ type }) => type === "request") };
}

/** The MIME type of the content in lower case; for a revisit, of what it stands for. */
export function contentTypeOf(record: WarcRecord): string | undefined {
  const type = record.type === "revisit" ? record.http?.headers.get("content-type")?.split(/[;\s]/)[0] : mimeOf(record);
  return type?.toLowerCase();
}

export function payloadDigestOf({ headers }: WarcRecord): string | undefined {
  const digest = headers.get("warc-payload-digest");
  return digest && parseDigest(digest).canonical;
}
