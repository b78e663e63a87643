import { isTruncated } from "../captures/capture.ts";
import { isPartialContent } from "../codec/http/head.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { hasNoBody } from "../fetch/response.ts";
import { plural } from "../io/errors.ts";

/** What a record says is missing from its body, for people. `method` is that of its request. For a revisit, ask of its original. */
export function gapIn(record: WarcRecord, method = "GET"): string | undefined {
  const { headers, http, type } = record;
  if (type === "revisit") return undefined;
  const [stated = 0, stored] = [http?.headers.integer("content-length"), record.payload.stored.size];
  if (isTruncated(record)) return `the capture was cut short (${headers.get("warc-truncated")})`;
  if (headers.has("warc-segment-number"))
    return `this is only segment ${headers.get("warc-segment-number")} of the record`;
  if (isPartialContent(http))
    return `this is only a part of the file (${http?.headers.get("content-range") ?? "status 206"})`;
  const isBodyDue = type === "response" && !hasNoBody(method, http?.status ?? 200);
  if (!isBodyDue || stored || !stated) return undefined;
  return `the body is missing: the head states ${plural(stated, "byte")}, and none is stored`;
}
