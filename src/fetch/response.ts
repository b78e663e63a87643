import { ignore } from "../io/async/iterate.ts";
import { toByteString } from "../platform/bytes.ts";
import { fetchFailure } from "./failures.ts";

/** What a `Response` from `fetch` has, and `new Response()` cannot be given. */
export interface ResponseFacts {
  status: number;
  statusText: string;
  headers: Headers;
  url: string;
  redirected: boolean;
}

export function hasNoBody(method: string, status: number): boolean {
  return method === "HEAD" || status < 200 || status === 204 || status === 205 || status === 304;
}

function withFacts(response: Response, facts: ResponseFacts): Response {
  const { status, statusText, url, redirected } = facts;
  const clone = () => withFacts(Response.prototype.clone.call(response), facts);
  const values = { status, statusText, url, redirected, ok: status >= 200 && status < 300, type: "basic", clone };
  for (const [name, value] of Object.entries(values))
    Object.defineProperty(response, name, { value, configurable: true });
  return response;
}

/** As from `fetch`, it also has a BYOB reader. It takes over each chunk's memory, so it gets copies. */
function byteStream(body: AsyncIterable<Uint8Array>, onCancel?: () => void): ReadableStream<Uint8Array> {
  const chunks = body[Symbol.asyncIterator]();
  const source: UnderlyingByteSource = {
    // Safari has no byte streams.
    type: ("ReadableByteStreamController" in globalThis ? "bytes" : undefined) as "bytes",
    async pull(controller) {
      for (let next = await chunks.next(); !next.done; next = await chunks.next())
        if (next.value.length) return controller.enqueue(new Uint8Array(next.value));
      controller.close();
      controller.byobRequest?.respond(0);
    },
    cancel() {
      onCancel?.();
      // Not awaited: a generator that waits for input returns only after that input.
      chunks.return?.().catch(ignore);
    },
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}

/** A `Response` as `fetch` would give it: with its URL, and with any status. */
export function toResponse(
  body: AsyncIterable<Uint8Array> | undefined,
  facts: ResponseFacts,
  onCancel?: () => void,
): Response {
  const status = facts.status >= 200 && facts.status <= 599 ? facts.status : 200;
  return withFacts(new Response(body ? byteStream(body, onCancel) : null, { status, headers: facts.headers }), facts);
}

/** The response, once its body has shown one of the strongest hashes in a request's `integrity`. */
export async function withIntegrity(response: Response, integrity = ""): Promise<Response> {
  const stated = Array.from(integrity.matchAll(/(?<=^|\s)sha(256|384|512)-([\w+/-]*)/gi), ([, bits, hash]) => ({
    bits,
    hash,
  }));
  if (!stated.length) return response;
  const strongest = `${Math.max(...stated.map(({ bits }) => Number(bits)))}`;
  const digest = await crypto.subtle.digest(`SHA-${strongest}`, await response.clone().arrayBuffer());
  const actual = btoa(toByteString(new Uint8Array(digest))).replace(/=+$/, "");
  if (stated.some(({ bits, hash }) => bits === strongest && hash.replaceAll("-", "+").replaceAll("_", "/") === actual))
    return response;
  throw fetchFailure(new Error("the body does not match the request's integrity"));
}
