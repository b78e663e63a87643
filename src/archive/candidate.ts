import { isTruncated } from "../captures/capture.ts";
import type { RunStamp } from "../captures/run-stamp.ts";
import { runStampOf } from "../captures/run-stamp.ts";
import { REDACTED } from "../captures/secrets/names.ts";
import { isPartialContent, toHeaders } from "../codec/http/head.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { TOKEN } from "../codec/warc/field-list.ts";
import type { Located } from "./catalog.ts";
import type { Match } from "./match.ts";

/** What choosing among captures needs to know of each. It holds no body, so that many can be kept. */
export interface Candidate {
  located: Located;
  time: number;
  status: number;
  isRevisit: boolean;
  /** It answers one range, and no other request. */
  isPartial: boolean;
  /** It is truncated, or its status says to try again. */
  isFailure: boolean;
  stamp: RunStamp | undefined;
  /** The names in `Vary`, in lower case. */
  vary: string[];
  /** Its request's headers by lower-case name. Undefined if no request was stored, or none was read. */
  sent: Map<string, string> | undefined;
}

/** Statuses that another try may improve on. */
export function isPassingFault(status: number): boolean {
  return status === 408 || status === 425 || status === 429 || (status >= 500 && status < 600);
}

/** Statuses whose capture cannot be judged without its request. */
export function dependsOnRequest(status: number | undefined): boolean {
  return status === 206 || status === 304 || status === 416;
}

export function toCandidate({ located, record }: Match, request: WarcRecord | undefined): Candidate {
  const { http } = record;
  const status = http?.status ?? 200;
  const sent = request?.http && new Map(toHeaders(request.http.headers.rawLines()));
  // A header that was left out for being a secret was still sent. Parameters and fields are listed too, which does no harm.
  for (const name of request?.headers.get("warc-redacted")?.split(", ") ?? [])
    if (TOKEN.test(name) && !sent?.has(name)) sent?.set(name, REDACTED);
  return {
    located,
    time: record.date.getTime() || 0,
    status,
    isRevisit: record.type === "revisit",
    isPartial: isPartialContent(http) || status === 416,
    isFailure: isTruncated(record) || isPassingFault(status) || status === 0,
    stamp: runStampOf(record),
    vary:
      http?.headers
        .getAll("vary")
        .join()
        .toLowerCase()
        .match(/[^\s,]+/g) ?? [],
    sent,
  };
}

const VALIDATORS = ["if-none-match", "if-modified-since"];

/** Whether a stored 304 is the answer to this request, rather than to one for another version. */
export function confirms({ status, sent }: Candidate, headers: Headers): boolean {
  const validator = VALIDATORS.find((name) => headers.has(name));
  if (status !== 304 || !validator) return false;
  return !sent?.has(validator) || sent.get(validator) === headers.get(validator);
}

/** Whether a capture can answer a request with these headers: a 304 or a part answers only one that asks for it. */
export function canAnswer(candidate: Candidate, headers: Headers): boolean {
  const { status, sent, isRevisit, isPartial } = candidate;
  if (isPartial) return sent !== undefined && sent.get("range") === (headers.get("range") ?? undefined);
  if (status !== 304 || isRevisit || confirms(candidate, headers)) return true;
  return sent !== undefined && !VALIDATORS.some((name) => sent.has(name));
}
