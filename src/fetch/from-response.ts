import { ExchangeRedactor } from "../captures/secrets/exchange.ts";
import { Redactor } from "../captures/secrets/redactor.ts";
import { withoutFragment } from "../captures/urls/sent-url.ts";
import { isKnownCoding, listCodings } from "../codec/http/codings.ts";
import { removeCodings } from "../codec/http/decode.ts";
import { createRecordOver } from "../codec/record/create.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { iterateStream } from "../io/async/iterate.ts";
import { firstBytes } from "../io/bodies/body.ts";
import type { Store } from "../io/bodies/store.ts";
import { WarcError } from "../io/errors.ts";
import { type CaptureOptions, startTimeout } from "./capture-options.ts";
import { isMachineFailure } from "./failures.ts";
import { LiveBody, liveSpool } from "./live-body.ts";
import type { Ending } from "./transport.ts";
import { fieldsOf, linesOf } from "./upload.ts";

/** Options for `recordFromResponse`. */
export interface ResponseOptions extends CaptureOptions {
  /** Default: the response's own. */
  url?: string | URL;
  /** When the request was sent. Default: now. */
  date?: Date;
  /** The request's method. Only `"HEAD"` makes a difference. */
  method?: string;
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

/** The record of a response from `fetch`, whose body has ended. `links` are more WARC fields. */
export async function responseRecord(
  response: Response,
  { body, truncated }: Pick<Ending, "body" | "truncated">,
  secrets: ExchangeRedactor,
  options: ResponseOptions,
  links = {},
): Promise<WarcRecord> {
  const { status, statusText } = response;
  const layers = await codingsLeft(response, body, truncated !== undefined);
  const stored = await secrets.response({ lines: linesOf(response.headers), body, layers });
  // A runtime gives the answer to a HEAD request no body at all.
  const method = options.method ?? (response.body ? "GET" : "HEAD");
  const record = createRecordOver(
    {
      type: "response",
      url: secrets.url,
      date: options.date,
      digest: options.digest,
      headers: { ...links, "WARC-Truncated": truncated, ...stored.field },
      http: { status, statusText, method, headers: fieldsOf(stored.lines) },
    },
    { source: stored.body, layers: stored.layers },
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
  const callOff = startTimeout((reason) => stop.abort(reason), options);
  const live = new LiveBody(response.body ? iterateStream(response.body) : undefined, options, stop.signal);
  const truncated = await live.ended;
  callOff();
  const body = live.spool.share();
  live.spool.release();
  if (isMachineFailure(live.error)) throw live.error;
  const secrets = new ExchangeRedactor(new Redactor(options), withoutFragment(`${url}`), () => liveSpool(options));
  return responseRecord(response, { body, truncated }, secrets, { ...options, date });
}
