import { isCredential } from "../captures/secrets/names.ts";
import { parseUrl } from "../captures/urls/normalize.ts";
import { withoutFragment } from "../captures/urls/sent-url.ts";
import { fetchFailure } from "./failures.ts";

/** One request on the way to a final response. */
export interface Hop<Upload> {
  /** Without a fragment. */
  url: string;
  method: string;
  headers: Headers;
  body: Upload | undefined;
  redirected: boolean;
  /** For a proxy: the path and the header lines as its client spelled them. */
  asSent?: { target: string; lines: string[] };
  /** It must not go to a private or loopback address. */
  mustBePublic?: boolean;
}

/** How redirects are followed. */
export interface RedirectRules {
  redirect: Request["redirect"];
  /** Whether a header is dropped on the way to another origin. Default: any credential is. */
  staysAtOrigin?(name: string): boolean;
}

const REDIRECTS = [301, 302, 303, 307, 308];
const REDIRECT_LIMIT = 20;
const BODY_HEADERS = ["content-encoding", "content-language", "content-location", "content-type", "content-length"];

export function firstHop<Upload>(request: Request, body: Upload | undefined): Hop<Upload> {
  return {
    url: withoutFragment(request.url),
    method: request.method,
    headers: request.headers,
    body,
    redirected: false,
  };
}

/** The HTTP URL that an answer redirects to, if any. Its `Location` has a character for each byte. */
export function targetOf(answer: { status: number; headers: Headers }, base: string): URL | undefined {
  if (!isRedirect(answer)) return undefined;
  const value = answer.headers.get("location") as string;
  // `Headers` joins a repeated header. As in curl, the first one counts.
  const [first, second] = value.split(", ");
  const text = second === first || /^(\/|https?:\/\/)/i.test(second ?? "") ? first : value;
  // The server gets back the bytes that it sent, UTF-8 or not.
  const url = parseUrl(text.replace(/[\x80-\xff]/g, escape), base);
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}

export function nextHop<Upload>(
  hop: Hop<Upload>,
  answer: { status: number; headers: Headers },
  staysAtOrigin: RedirectRules["staysAtOrigin"] = isCredential,
): Hop<Upload> {
  const { status } = answer;
  const url = targetOf(answer, hop.url);
  if (!url) throw fetchFailure(new Error("a redirect does not lead to an HTTP URL"));
  url.username = url.password = "";
  const headers = new Headers(hop.headers);
  if (url.origin !== new URL(hop.url).origin) {
    for (const [name] of hop.headers) if (name === "host" || staysAtOrigin(name)) headers.delete(name);
  }
  const becomesGet = status === 303 ? hop.method !== "HEAD" : status < 303 && hop.method === "POST";
  if (becomesGet) for (const name of BODY_HEADERS) headers.delete(name);
  const { method, body } = becomesGet ? { method: "GET", body: undefined } : hop;
  return { url: withoutFragment(url.href), method, headers, body, redirected: true };
}

export function isRedirect({ status, headers }: { status: number; headers: Headers }): boolean {
  return REDIRECTS.includes(status) && headers.has("location");
}

/** Sends hops by the redirect rules of `fetch`, until one has a final response. `pass` is done with any other. */
export async function followRedirects<Upload, Answer extends { status: number; headers: Headers }>(
  first: Hop<Upload>,
  { redirect: mode, staysAtOrigin }: RedirectRules,
  send: (hop: Hop<Upload>) => Promise<Answer>,
  pass: (answer: Answer) => unknown,
): Promise<Answer> {
  for (let hop = first, count = 0; ; count++) {
    const answer = await send(hop);
    if (mode === "manual" || !(mode === "error" ? REDIRECTS.includes(answer.status) : isRedirect(answer)))
      return answer;
    await pass(answer);
    if (mode === "error") throw fetchFailure(new Error("unexpected redirect"));
    if (count === REDIRECT_LIMIT) throw fetchFailure(new Error("redirect count exceeded"));
    hop = nextHop(hop, answer, staysAtOrigin);
  }
}
