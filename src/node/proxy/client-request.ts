// What a client of the proxy has asked for.

import type { IncomingMessage } from "node:http";
import { sentUrl } from "../../captures/urls/sent-url.ts";
import { toHeaders } from "../../codec/http/head.ts";
import type { Hop } from "../../fetch/redirects.ts";

/** The client's mistake, with the status that it gets. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The header lines in the client's order and spelling, less those named in `leftOut`. */
export function linesFrom({ rawHeaders }: IncomingMessage, leftOut: RegExp): string[] {
  return rawHeaders.flatMap((name, at) => (at % 2 || leftOut.test(name) ? [] : `${name}: ${rawHeaders[at + 1]}`));
}

/** `tunnel` is the origin that the client has opened a tunnel to, if it has. */
export function hopFrom<Upload>(
  request: IncomingMessage,
  tunnel: string | undefined,
  body: Upload | undefined,
): Hop<Upload> {
  const given = request.url ?? "";
  const [, origin = tunnel, rest] = /^((?:http|ws)s?:\/\/[^/?#]*)?(.*)$/is.exec(given) as string[];
  const target = rest.startsWith("/") ? rest : `/${rest}`;
  if (!origin) throw new Refusal(400, "this is a proxy; set it as your client's HTTP and HTTPS proxy");
  const address = origin.replace(/^ws/i, "http") + target.replace(/[\x80-\xff]/g, escape);
  if (!URL.canParse(address)) throw new Refusal(400, "the request has no valid URL");
  const lines = linesFrom(request, /^proxy-(authorization|connection)$/i);
  // HTTP/1.0 needs none, but the request goes on as HTTP/1.1.
  if (request.headers.host === undefined) lines.unshift(`Host: ${new URL(address).host}`);
  return {
    url: sentUrl(address),
    method: request.method ?? "GET",
    headers: toHeaders(lines),
    body,
    redirected: false,
    asSent: { target, lines },
  };
}

export function hasBody({ headers }: IncomingMessage): boolean {
  return "transfer-encoding" in headers || Number(headers["content-length"]) > 0;
}
