import { formatRunStamp, RUN_FIELD } from "../captures/run-stamp.ts";
import { withoutFragment } from "../captures/urls/sent-url.ts";
import { isKnownCoding, listCodings } from "../codec/http/codings.ts";
import { removeCodings } from "../codec/http/decode.ts";
import { createRecord, createRecordOver, newRecordId } from "../codec/record/create.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { RecordWriter } from "../codec/writer.ts";
import { iterateStream } from "../io/async/iterate.ts";
import { toStream } from "../io/async/to-stream.ts";
import { firstBytes } from "../io/bodies/body.ts";
import type { Store } from "../io/bodies/store.ts";
import { WarcError } from "../io/errors.ts";
import { builtin } from "../platform/builtins.ts";
import { type CaptureOptions, redactLines, startTimeout, storedUrl } from "./capture-options.ts";
import { capturingFetch, type Transport, type Upload } from "./capturing-fetch.ts";
import { LiveBody, type Truncation } from "./live-body.ts";
import type { Hop } from "./redirects.ts";
import { requestLines, timedProtocol, watchRequest } from "./sent-request.ts";
import { fieldsOf, linesOf, uploaded } from "./upload.ts";

/** Options for `recordFromResponse`. */
export interface ResponseOptions extends CaptureOptions {
  /** Default: the response's own. */
  url?: string | URL;
  /** When the request was sent. Default: now. */
  date?: Date;
  /** The request's method. Only `"HEAD"` makes a difference. */
  method?: string;
}

/** Options for `recordingFetch`. */
export interface RecordingOptions extends CaptureOptions {
  /** The `fetch` to wrap. Default: the global one, as it is when `recordingFetch` is called. */
  fetch?: typeof fetch;
}

/** Enough decoded bytes to show that a body really has a coding. */
const TRIAL_SIZE = 1 << 20;

/**
 * The codings that `fetch` left on a body. Runtimes differ in what they decode, and keep the header either way,
 * so only the bytes can tell.
 */
async function codingsLeft(response: Response, body: Store, truncated: boolean): Promise<string[]> {
  const codings = listCodings(response.headers.get("content-encoding") ?? "");
  if (!codings.every(isKnownCoding)) return codings;
  const stated = response.headers.get("content-length");
  if (!codings.length || !body.size || (stated !== null && !truncated && Number(stated) !== body.size)) return [];
  // Every fetch decodes gzip unless it asked for none, so this body is a gzip file that was compressed again.
  if (stated === null && codings.join() === "gzip" && response.type !== "default" && response.status !== 206) return [];
  const { bytes, error } = await firstBytes(removeCodings(codings, body.chunks(0, body.size)), TRIAL_SIZE);
  if (!error) return bytes.length || body.size < 32 ? codings : [];
  const isWholePart = response.status === 206 && Number(stated) === body.size;
  return (truncated && bytes.length > body.size / 2) || isWholePart ? codings : [];
}

async function responseRecord(
  response: Response,
  body: Store,
  truncated: Truncation | undefined,
  options: ResponseOptions,
  links = {},
) {
  const { status, statusText } = response;
  const { lines, field } = redactLines(linesOf(response.headers), false, options);
  // A runtime gives the answer to a HEAD request no body at all.
  const method = options.method ?? (response.body ? "GET" : "HEAD");
  const record = createRecordOver(
    {
      type: "response",
      url: storedUrl(withoutFragment(`${options.url}`), options),
      date: options.date,
      digest: options.digest,
      headers: { ...links, "WARC-Truncated": truncated, ...field },
      http: { status, statusText, method, headers: fieldsOf(lines) },
    },
    { source: body, layers: await codingsLeft(response, body, truncated !== undefined) },
  );
  return record.complete();
}

/**
 * Reads a `Response` into a response record, with its body as `fetch` decoded it and stale headers renamed.
 * A body that ends early is kept as far as it came, and the record has `WARC-Truncated`.
 *
 * ```ts
 * await writer.write(await recordFromResponse(await fetch("https://example.com/")));
 * ```
 */
export async function recordFromResponse(response: Response, options: ResponseOptions = {}): Promise<WarcRecord> {
  const url = options.url ?? response.url;
  const refuse = (reason: string) => new WarcError("invalid-argument", `the response cannot be recorded: ${reason}`);
  if (response.status === 0) throw refuse("the browser hides it");
  if (!url) throw refuse("it has no URL; pass { url }");
  if (response.bodyUsed || response.body?.locked)
    throw refuse("its body has been read; use recordingFetch to get both");
  const date = options.date ?? new Date();
  const stop = new AbortController();
  const callOff = startTimeout(stop, options);
  const { ended, spool } = new LiveBody(response.body ? iterateStream(response.body) : undefined, options, stop.signal);
  const truncated = await ended;
  callOff();
  const body = spool.share();
  spool.release();
  return responseRecord(response, body, truncated, { ...options, url, date });
}

async function requestRecord(
  hop: Hop<Upload>,
  sentLines: string[],
  date: Date,
  responseId: string,
  options: CaptureOptions,
) {
  const { lines, field } = redactLines(sentLines, true, options);
  const { source, truncated } = await uploaded(hop);
  return createRecordOver(
    {
      type: "request",
      url: storedUrl(hop.url, options),
      date,
      digest: options.digest,
      headers: { "WARC-Concurrent-To": responseId, "WARC-Truncated": truncated, ...field },
      http: { method: hop.method, headers: fieldsOf(lines) },
    },
    { source, layers: listCodings(hop.headers.get("content-encoding") ?? "") },
  );
}

function overFetch(send: typeof fetch, options: RecordingOptions): Transport {
  // A browser gives `redirect: "manual"` an empty response, so there it must do the following itself.
  const showsRedirects = builtin("fs") !== undefined || !("location" in globalThis);
  return async (hop, signal, request, init) => {
    const date = new Date();
    const { method, headers, body } = hop;
    const { cache, credentials, keepalive, mode, referrer, referrerPolicy } = request;
    const upload = body instanceof LiveBody ? { body: toStream(body.follow()), duplex: "half" } : { body };
    const redirect = showsRedirects ? "manual" : request.redirect;
    const carried = showsRedirects ? {} : { cache, credentials, keepalive, mode, referrer, referrerPolicy };
    const settings = { ...carried, ...init, method, headers, ...upload, redirect, signal } as RequestInit;
    const [response, sent] = await watchRequest(hop, () => send(hop.url, settings));

    const { status, statusText } = response;
    const url = response.redirected ? response.url : hop.url;
    const facts = {
      status,
      statusText,
      headers: response.headers,
      url,
      redirected: hop.redirected || response.redirected,
    };
    if (status === 0) {
      const note = createRecord({
        type: "metadata",
        url: storedUrl(url, options),
        date,
        fields: { "hidden-response": response.type },
      });
      return { ...facts, body: undefined, opaque: response, records: async () => [note] };
    }
    // Of a redirect that it cannot see, the library knows only that a POST most likely became a GET.
    const last =
      response.redirected && method === "POST" && url !== hop.url
        ? { ...hop, url, method: "GET", body: undefined }
        : { ...hop, url };
    return {
      ...facts,
      body: response.body ? iterateStream(response.body) : undefined,
      async records(stored, truncated, stamp) {
        /** The request of a hop, and the fields of its response. */
        async function requestAndFields(one: Hop<Upload>, hopNumber: number) {
          const id = newRecordId();
          const record = await requestRecord(one, requestLines(one, sent, !options.fetch), date, id, options);
          const run = formatRunStamp({ ...stamp, hop: hopNumber });
          return [record, { "WARC-Record-ID": id, "WARC-Concurrent-To": record.id, [RUN_FIELD]: run }] as const;
        }
        const hidden = response.redirected && url !== hop.url ? await requestAndFields(hop, stamp.hop) : undefined;
        const [asked, fields] = await requestAndFields(last, stamp.hop + Number(hidden !== undefined));
        const protocols = { "WARC-Protocol": sent.protocols.length ? sent.protocols : timedProtocol(hop.url) };
        return [
          ...(hidden ? [hidden[0], hiddenRedirect(hop, last, date, hidden[1], options)] : []),
          asked,
          await responseRecord(
            response,
            stored,
            truncated,
            { ...options, url, date, method },
            { ...fields, ...protocols },
          ),
        ];
      },
    };
  };
}

/** A browser shows only where its redirects ended. This stands for them, so that the URL that was asked for replays. */
function hiddenRedirect(
  from: Hop<Upload>,
  to: Hop<Upload>,
  date: Date,
  fields: object,
  options: CaptureOptions,
): WarcRecord {
  return createRecord({
    type: "response",
    url: storedUrl(from.url, options),
    date,
    digest: options.digest,
    headers: { ...fields, "WARC-Inferred": "redirect" },
    http: {
      status: 302,
      statusText: "Redirect Hidden By The Client",
      headers: { Location: storedUrl(to.url, options) },
    },
  });
}

/**
 * A drop-in `fetch` that also writes each exchange, redirects included, as a linked response and request.
 * A response is stored whole whether or not the caller reads it. `writer.close()` waits for those in flight.
 *
 * ```ts
 * const fetch = recordingFetch(writer);
 * const page = await (await fetch("https://example.com/")).text();
 * ```
 */
export function recordingFetch(writer: RecordWriter, options: RecordingOptions = {}): typeof fetch {
  if (!writer?.sink) {
    const hint = writer instanceof Promise ? " (this is a promise: await it)" : "";
    throw new WarcError(
      "invalid-argument",
      `recordingFetch takes a WarcWriter, or an archive from createArchive${hint}`,
    );
  }
  return capturingFetch(writer.sink, overFetch(options.fetch ?? globalThis.fetch.bind(globalThis), options), options);
}
