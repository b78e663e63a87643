import { toStream } from "../io/async/to-stream.ts";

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

/** A `Response` as `fetch` would give it: with its URL, and with any status. `onEnd` runs when its body is done with. */
export function toResponse(
  body: AsyncIterable<Uint8Array> | undefined,
  facts: ResponseFacts,
  onEnd?: () => void,
): Response {
  const status = facts.status >= 200 && facts.status <= 599 ? facts.status : 200;
  return withFacts(new Response(body ? toStream(body, { onEnd }) : null, { status, headers: facts.headers }), facts);
}
