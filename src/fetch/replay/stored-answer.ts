import type { Choice } from "../../archive/by-time.ts";
import { confirms } from "../../archive/candidate.ts";
import type { Wanted } from "../../archive/match.ts";
import { shownUrl } from "../../captures/secrets/redactor.ts";
import { sentUrl } from "../../captures/urls/sent-url.ts";
import { isKnownCoding, withoutChunked } from "../../codec/http/codings.ts";
import { isPartialContent, toHeaders } from "../../codec/http/head.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { quote, WarcError } from "../../io/errors.ts";
import { NO_BYTES } from "../../platform/bytes.ts";
import type { Hop } from "../redirects.ts";
import type { ResponseFacts } from "../response.ts";
import { hasNoBody } from "../response.ts";

/** The layers that stay on the body: as with `fetch`, an unknown coding is left to the caller. */
function keptLayers({ payload }: WarcRecord): string[] {
  const codings = withoutChunked(payload.layers);
  return codings.every(isKnownCoding) ? codings.slice(0, payload.fixed) : codings;
}

function headersOf(record: WarcRecord, hasBody: boolean): Headers {
  const { http, payload } = record;
  const lines = http?.headers.rawLines() ?? record.headers.rawLines().filter((line) => /^content-type:/i.test(line));
  const headers = toHeaders(lines);
  if (!hasBody && !payload.stored.size) return headers;
  const kept = keptLayers(record);
  for (const name of ["content-encoding", "transfer-encoding", "content-length"]) headers.delete(name);
  if (kept.length) headers.set("content-encoding", kept.join(", "));
  if (kept.length === payload.layers.length && !record.headers.has("warc-truncated"))
    headers.set("content-length", `${payload.stored.size}`);
  return headers;
}

async function* bodyOf(record: WarcRecord, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  const truncated = record.headers.get("warc-truncated");
  try {
    for await (const chunk of record.bodyWith(keptLayers(record).length)) {
      signal.throwIfAborted();
      yield chunk;
    }
  } catch (error) {
    if (truncated === undefined || (error as WarcError).code !== "bad-coding") throw error;
  }
  if (truncated === undefined) return;
  throw new WarcError(
    "truncated",
    `the capture of ${quote(shownUrl(record.url ?? ""))} ended early: ${quote(truncated)}`,
    {
      offset: record.offset,
    },
  );
}

/** A stored response, as `fetch` would show it. */
export interface StoredAnswer extends ResponseFacts {
  /** Undefined if it has no body. */
  body: ((signal: AbortSignal) => AsyncIterable<Uint8Array>) | undefined;
}

export function toWanted({ url, method, headers }: Hop<unknown>, body: Uint8Array = NO_BYTES): Wanted {
  return { url: sentUrl(url), method: method.toUpperCase(), headers, body };
}

/** `resolve` gives a revisit as the response that it stands for. */
export async function toAnswer(
  { record: stored, candidate }: Choice,
  { url, method, headers: asked, redirected }: Hop<unknown>,
  resolve: (record: WarcRecord) => Promise<WarcRecord>,
): Promise<StoredAnswer> {
  const record = confirms(candidate, asked) ? stored : await resolve(stored);
  let { status = 200, statusText = "OK" } = record.http ?? {};
  const hasBody = !hasNoBody(method, status);
  const headers = headersOf(record, hasBody);
  if (status === 206 && !isPartialContent(record.http) && candidate.sent?.get("range") !== (asked.get("range") ?? "")) {
    // It holds the whole resource, and no such range was asked for.
    [status, statusText] = [200, "OK"];
    headers.delete("content-range");
  }
  return {
    status,
    statusText,
    headers,
    url,
    redirected,
    body: hasBody ? (signal) => bodyOf(record, signal) : undefined,
  };
}
