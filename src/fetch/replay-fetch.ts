import type { Archive, CaptureChoice } from "../archive/archive.ts";
import { isConditional } from "../archive/match.ts";
import { isKnownCoding, withoutChunked } from "../codec/http/codings.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { unlessAborted } from "../io/async/iterate.ts";
import { quote, WarcError } from "../io/errors.ts";
import { firstHop, followRedirects, type Hop } from "./redirects.ts";
import { hasNoBody, toHeaders, toResponse } from "./response.ts";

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
  throw new WarcError("truncated", `the capture of ${quote(record.url ?? "")} ended early: ${quote(truncated)}`, {
    offset: record.offset,
  });
}

/**
 * A drop-in `fetch` that answers from an archive and never touches the network. It matches method, URL and request
 * body, and follows recorded redirects. A miss rejects with the code `not-archived`.
 *
 * ```ts
 * const fetch = replayFetch(await openArchive(file));
 * const page = await (await fetch("https://example.com/")).text();
 * ```
 */
export function replayFetch(archive: Archive, choice: CaptureChoice = {}): typeof fetch {
  async function answer({ url, method, headers, body = new Uint8Array(), redirected }: Hop<Uint8Array>) {
    const match = (asked: string) => archive.match({ url, method: asked, headers, body }, choice);
    const found = (await match(method.toUpperCase())) ?? (method === "HEAD" ? await match("GET") : undefined);
    if (!found)
      throw new WarcError(
        "not-archived",
        `the archive has no capture of ${method} ${quote(url)}${body.length ? " with that body" : ""}`,
      );
    const record = found.http?.status === 304 && isConditional(headers) ? found : await archive.resolve(found);
    const { status = 200, statusText = "OK" } = record.http ?? {};
    const hasBody = !hasNoBody(method, status);
    return { record, hasBody, status, statusText, headers: headersOf(record, hasBody), url, redirected };
  }

  return async (input, init) => {
    const request = new Request(input, init);
    const { signal, redirect } = request;
    const body = new Uint8Array(await unlessAborted(request.arrayBuffer(), signal));
    const final = await unlessAborted(
      followRedirects(firstHop(request, body), redirect, answer, () => {}),
      signal,
    );
    return toResponse(final.hasBody ? bodyOf(final.record, signal) : undefined, final);
  };
}
