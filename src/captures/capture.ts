import { withoutChunked } from "../codec/http/codings.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { canonicalDigest, digestOfChunks, formatDigest } from "../codec/warc/digest.ts";
import type { RecordHeader } from "../codec/warc/stored.ts";
import type { Body } from "../io/bodies/body.ts";
import { isInMemory } from "../io/bodies/store.ts";
import { WarcError } from "../io/errors.ts";
import { hashOf } from "../platform/hash.ts";

/** The records of one fetch. */
export interface Capture {
  /** The response, or the resource or revisit that stands for one. */
  readonly response: WarcRecord | undefined;
  /** The request, if it was stored. */
  readonly request: WarcRecord | undefined;
  /** The response. Where there is none, as for a warcinfo record or an unanswered request, the first record. */
  readonly main: WarcRecord;
  /** All of its records, metadata and segments included, in their order. */
  readonly records: readonly WarcRecord[];
}

/** Whether a record is a response, or a resource or revisit that stands for one. */
export function isResponse({ type }: { type: string }): boolean {
  return type === "response" || type === "resource" || type === "revisit";
}

/** Records that are known to belong together, as a capture. */
export function toCapture(records: readonly WarcRecord[]): Capture {
  if (!records.length) throw new WarcError("invalid-argument", "a capture has at least one record");
  const response = records.find(isResponse);
  return { response, request: records.find(({ type }) => type === "request"), main: response ?? records[0], records };
}

/** The method in upper case. With no request stored, it counts as GET. */
export function methodOf(request: WarcRecord | undefined): string {
  return request?.http?.method?.toUpperCase() ?? "GET";
}

/** A request's body without chunk framing, but with any coding that the client gave it. */
export function sentBody(request: WarcRecord): Body {
  return request.bodyWith(withoutChunked(request.payload.layers).length);
}

/** Whether the capture ended early. On a revisit, `WARC-Truncated` says only that the payload is left out. */
export function isTruncated({ type, headers }: RecordHeader): boolean {
  return type !== "revisit" && headers.has("warc-truncated");
}

/** The MIME type of the content as it is spelled, without parameters. For a revisit, that of what it stands for. */
export function statedMimeType({ type, http, headers }: WarcRecord): string | undefined {
  const described = type === "response" || type === "request" || type === "revisit" ? http?.headers : headers;
  return described?.get("content-type")?.split(/[;\s]/, 1)[0] || undefined;
}

export function mimeTypeOf(record: WarcRecord): string | undefined {
  return statedMimeType(record)?.toLowerCase();
}

export function payloadDigestOf({ headers }: RecordHeader): string | undefined {
  return canonicalDigest(headers.get("warc-payload-digest"));
}

/** The digest that indexers give a record which states none: SHA-1 of its payload as stored. */
export async function computedDigest(record: WarcRecord): Promise<string> {
  // `record.payload` would look into the body for its layers, which do not matter here.
  const { block } = record.stored;
  const { payload } = record.message;
  const digest = isInMemory(block)
    ? hashOf("sha1", block.start.subarray(payload))
    : await digestOfChunks("sha1", block.chunks(payload, block.size));
  return formatDigest("sha1", digest);
}

/** Whether a record was made from a capture that is stored elsewhere, as those of WET and WAT files are. */
export function isDerived({ type, headers }: RecordHeader): boolean {
  return (
    type === "conversion" ||
    (type === "metadata" && headers.has("warc-refers-to") && !headers.has("warc-concurrent-to"))
  );
}

/** Whether a record's body is content, or stands for some. */
export function hasContent(record: RecordHeader): boolean {
  return isResponse(record) || isDerived(record);
}

export const isHtmlType = (type: string) => type === "text/html" || type === "application/xhtml+xml";
