// An exchange that some client has made by itself, as its hooks show it.

import { withoutUserInfo } from "../captures/urls/sent-url.ts";
import { toHeaders } from "../codec/http/head.ts";
import { WarcError } from "../io/errors.ts";
import { blobSource } from "../io/sources/source.ts";
import type { Fetched, Recorder } from "./call.ts";
import { Call } from "./call.ts";
import { toExchange } from "./over-fetch.ts";
import { firstHop } from "./redirects.ts";
import type { GivenHeaders } from "./request.ts";
import { headerPairs, toRequest } from "./request.ts";
import { hasNoBody, toResponse } from "./response.ts";
import { readUpload } from "./upload.ts";

/** A request that is not a `Request`. */
export interface GivenRequest {
  /** Where it went. */
  url: string | URL;
  /** Default: `"GET"`. */
  method?: string;
  /** Default: none. */
  headers?: GivenHeaders;
  /** Its bytes as they were sent. */
  body?: string | Uint8Array | URLSearchParams | Blob | null;
}

/** A response that is not a `Response`. */
export interface GivenResponse {
  /** Its status code. */
  status: number;
  /** Default: none. */
  statusText?: string;
  /** Default: none. */
  headers?: GivenHeaders;
  /** Its bytes, decoded or not. Text is stored as UTF-8. */
  body?: string | Uint8Array | ArrayBuffer | Blob | null;
}

/** What `archive.record` takes. */
export interface GivenExchange {
  /** A `Request` is cloned, so its body must not have been read. */
  request: Request | GivenRequest;
  /** Likewise a `Response`, which stays readable. */
  response: Response | GivenResponse;
  /** When the request was sent. Default: now. */
  date?: Date;
}

function headersOf(given: GivenHeaders = {}): Headers {
  return toHeaders(headerPairs(given).map(([name, value]) => `${name}: ${value}`));
}

function cloned<Message extends Request | Response>(message: Message, what: string): Message {
  if (message.bodyUsed || message.body?.locked)
    throw new WarcError(
      "invalid-argument",
      `the ${what}'s body has been read; record a clone that was made before, or give its parts`,
    );
  return message.clone() as Message;
}

/** Clients have other names for a body, and to store none in its place would lose it. */
function checkBody(given: { body?: unknown }, what: string): void {
  const { body } = given;
  const other =
    body === undefined && ["data", "rawBody", "json", "form"].find((name) => Reflect.get(given, name) != null);
  if (other)
    throw new WarcError("invalid-argument", `the ${what} has "${other}"; give its bytes or its text as "body"`);
  const isBytes = [ArrayBuffer, Blob, URLSearchParams].some((type) => body instanceof type) || ArrayBuffer.isView(body);
  if (!isBytes && typeof (body ?? "") !== "string")
    throw new WarcError(
      "invalid-argument",
      `the ${what}'s body has been parsed, or is a stream; give its bytes or its text`,
    );
}

function requestOf(given: GivenExchange["request"]): Request {
  if ("clone" in given) return cloned(given, "request");
  const { url, method, headers, body } = given;
  checkBody(given, "request");
  return toRequest(withoutUserInfo(`${url}`), {
    method: method?.toUpperCase(),
    headers: headersOf(headers),
    body: (body || undefined) as BodyInit,
  });
}

export function responseOf(
  given: GivenExchange["response"],
  { url, method }: Pick<Request, "url" | "method">,
): Response {
  if ("clone" in given) return cloned(given, "response");
  const { status, statusText = "", body } = given;
  if (!Number.isInteger(status))
    throw new WarcError("invalid-argument", 'the response needs its "status", as a number');
  checkBody(given, "response");
  const headers = headersOf(given.headers);
  const type = headers.get("content-type");
  if (typeof body === "string" && type && /[^\0-~]/.test(body))
    headers.set("content-type", `${type.replace(/;\s*charset\s*=[^;]*/i, "")}; charset=utf-8`);
  const chunks = body && !hasNoBody(method, status) ? blobSource(new Blob([body as BlobPart])).chunks(0) : undefined;
  return toResponse(chunks, { status, statusText, headers, url, redirected: false });
}

/** Stores the exchange as linked records, as if it had been fetched. */
export async function recordGiven(recorder: Recorder, given: GivenExchange): Promise<void> {
  if (!given?.request || !given.response) throw new WarcError("invalid-argument", "record takes { request, response }");
  const { options } = recorder;
  const request = requestOf(given.request);
  const response = responseOf(given.response, request);
  // No `fetch` has had these bytes, so they may still be compressed.
  if (!("clone" in given.response)) Object.defineProperty(response, "type", { value: "default" });
  const known = { ...options, fetch: async () => response };
  const call = new Call(
    recorder,
    { send: async (hop) => toExchange(hop, response, { protocols: [] }, given.date ?? new Date(), known) },
    { isGiven: true },
  );
  await call.run(async () => {
    const hop = firstHop(request, await readUpload(request, undefined, options, call.signal));
    const answer = (await call.send(hop)) as Fetched;
    await call.allWritten();
    call.abandon(answer);
    const written = await answer.written;
    if (written) await recorder.cache?.fetchMissing.noteGiven(hop, written);
  });
}
