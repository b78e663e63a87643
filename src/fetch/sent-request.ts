// `fetch` does not show the headers that it adds, or its protocol. Each runtime tells some of that in its own way.

import { toHeaders } from "../codec/http/head.ts";
import { builtin } from "../platform/builtins.ts";
import { addTo } from "../platform/maps.ts";
import type { Hop } from "./redirects.ts";
import { linesOf } from "./upload.ts";

/** What is known of a request beyond what the caller gave. */
export interface SentRequest {
  /** Every header line that was sent, if the runtime tells. */
  lines?: string[];
  /** For `WARC-Protocol`. */
  protocols: string[];
}

interface UndiciSocket {
  alpnProtocol?: string | false | null;
  getProtocol?(): string | null;
}

interface SendHeaders {
  request: { origin: string | URL; path: string; method: string; headers: string | string[] };
  socket: UndiciSocket;
}

/** The TLS version of a socket as `WARC-Protocol` spells it, if it has one. */
export function tlsProtocolOf(socket: object): string[] {
  const version = /^TLSv(1(?:\.\d)?)$/.exec((socket as UndiciSocket).getProtocol?.() ?? "")?.[1];
  return version ? [`tls/${version === "1" ? "1.0" : version}`] : [];
}

/** Requests that have been handed to `fetch` and not yet seen, by method and URL. */
const watched = new Map<string, { hop: Hop<unknown>; sent: SentRequest }[]>();
let isSubscribed = false;

/** Node's `fetch` announces each request on this channel, with no sign of its call: it is the first that fits. */
function onSendHeaders(message: unknown): void {
  const { request, socket } = message as SendHeaders;
  const waiting = watched.size
    ? watched.get(`${request.method} ${new URL(request.origin).origin}${request.path}`)
    : undefined;
  if (!waiting || !Array.isArray(request.headers)) return;
  const lines = request.headers.flatMap((name, at, all) => (at % 2 ? [] : `${name}: ${all[at + 1]}`));
  const headers = toHeaders(lines);
  const isSent = ([name, value]: [string, string]) =>
    (headers.get(name) ?? value) === value && (headers.has(name) || /^(host|content-length|connection)$/.test(name));
  const found = waiting.filter(({ hop, sent }) => !sent.lines && [...hop.headers].every(isSent));
  // Of two that fit, the one with more headers of its own is the closer.
  const { hop, sent } = found.sort((a, b) => [...b.hop.headers].length - [...a.hop.headers].length)[0] ?? {};
  if (!hop || !sent) return;
  sent.lines = lines;
  sent.protocols = [socket.alpnProtocol === "h2" ? "h2" : "http/1.1", ...tlsProtocolOf(socket)];
}

/** Runs `send`, and gives what the runtime told of the request meanwhile. */
export async function watchRequest<Result>(
  hop: Hop<unknown>,
  send: () => Promise<Result>,
): Promise<[Result, SentRequest]> {
  if (!isSubscribed) builtin("diagnostics_channel")?.subscribe("undici:client:sendHeaders", onSendHeaders);
  isSubscribed = true;
  const key = `${hop.method} ${hop.url}`;
  const entry = { hop, sent: { protocols: [] } };
  addTo(watched, key, entry);
  try {
    return [await send(), entry.sent];
  } finally {
    const rest = watched.get(key)?.filter((other) => other !== entry) ?? [];
    if (rest.length) watched.set(key, rest);
    else watched.delete(key);
  }
}

/** The header lines of a request: all that were sent if that is known, and otherwise all that are certain. */
export function requestLines(hop: Hop<unknown>, { lines }: SentRequest, isRuntimeFetch: boolean): string[] {
  const host = `host: ${hop.headers.get("host") ?? new URL(hop.url).host}`;
  const known = lines ?? linesOf(hop.headers);
  // Browsers and Deno send the name that they show. Node's is another.
  const agent = !lines && isRuntimeFetch && !hop.headers.has("user-agent") && globalThis.navigator?.userAgent;
  return [
    host,
    ...known.filter((line) => !/^host:/i.test(line)),
    ...(agent && !agent.startsWith("Node.js") ? [`user-agent: ${agent}`] : []),
  ];
}

/** In a browser, the protocol of the latest finished request for a URL. Another origin may hide it. */
export function timedProtocol(url: string): string[] {
  if (builtin("fs")) return [];
  const protocol = (performance.getEntriesByName?.(url, "resource").at(-1) as { nextHopProtocol?: string } | undefined)
    ?.nextHopProtocol;
  return protocol ? [protocol] : [];
}
