import { setImmediate } from "node:timers/promises";
import { Dechunker, removeChunks } from "../../codec/http/chunks.ts";
import { isKnownCoding, listCodings, statedLayers, withoutChunked } from "../../codec/http/codings.ts";
import { removeCodingAtOnce, removeCodings } from "../../codec/http/decode.ts";
import { toHeaders } from "../../codec/http/head.ts";
import type { CaptureOptions } from "../../fetch/capture-options.ts";
import { fetchFailure, isMachineFailure } from "../../fetch/failures.ts";
import type { LiveBody } from "../../fetch/live-body.ts";
import { liveSpool } from "../../fetch/live-body.ts";
import type { Hop } from "../../fetch/redirects.ts";
import { tlsProtocolOf } from "../../fetch/sent-request.ts";
import type { Exchange, Transport, Upload } from "../../fetch/transport.ts";
import { unlessStalled } from "../../io/async/iterate.ts";
import { WarcError } from "../../io/errors.ts";
import { toByteString } from "../../platform/bytes.ts";
import { SOFTWARE } from "../../platform/version.ts";
import type { ClientOptions, Connector } from "./connect.ts";
import { exchangeRecords, withDecodedBody } from "./exchange-records.ts";
import { proxyRefusal } from "./proxies.ts";
import { headBytes, requestHead, sendRequest, UploadFailure } from "./request.ts";
import { headersFromSettings } from "./request-settings.ts";
import { framingOf, NoAnswer, type ResponseHead, readBody, readHead } from "./response.ts";

// A client of its own, because `fetch` and `node:http` give neither the bytes of a head nor those of chunks.

export interface TransportOptions extends CaptureOptions, ClientOptions {
  fidelity?: string;
}

/** Servers commonly close an idle connection after this many seconds. */
const USUAL_KEEP_ALIVE = 5;
const IDEMPOTENT = /^(GET|HEAD|OPTIONS|PUT|DELETE)$/;

/** What `fetch` would give the caller. As there, a body with an unknown coding comes as it is. */
async function* decoded(
  live: LiveBody,
  { headers }: ResponseHead["http"],
  hasChunks: boolean,
  isFramed: boolean,
): AsyncGenerator<Uint8Array> {
  const listed = withoutChunked(statedLayers(headers));
  const codings = listed.every(isKnownCoding) ? listed : [];
  // Most bodies come with their head, and then decode in one call.
  if (codings.length) await Promise.race([live.ended, setImmediate()]);
  const whole =
    live.whole?.length && !hasChunks && codings.length === 1 && (await removeCodingAtOnce(codings[0], live.whole));
  if (whole) yield whole;
  else {
    const chunks = hasChunks ? removeChunks(live.follow(), true) : live.follow();
    // A framed body that ends early fails by itself.
    yield* removeCodings(codings, chunks, { acceptsUnfinished: () => isFramed });
  }
}

/** For how many milliseconds more the connection may be used, as far as both sides have said. */
function keepAliveOf({ version, status, headers }: ResponseHead["http"], asked: Headers): number {
  const closes = /close/i.test(`${headers.getAll("connection")} ${asked.get("connection")}`);
  if (version !== "HTTP/1.1" || status === 101 || closes) return 0;
  const seconds = /timeout\s*=\s*(\d+)/i.exec(headers.get("keep-alive") ?? "")?.[1] ?? USUAL_KEEP_ALIVE;
  // A request must not cross the server's closing.
  return (Math.min(Number(seconds), USUAL_KEEP_ALIVE) - 1) * 1000;
}

/** Sends requests over HTTP/1.1 sockets, and keeps their exact bytes. */
export function overSockets(connector: Connector, options: TransportOptions): Transport {
  const { fidelity, userAgent = SOFTWARE } = options;
  const isWire = fidelity === "wire";

  async function exchange(
    hop: Hop<Upload>,
    signal: AbortSignal,
    url: URL,
    request: Request | undefined,
    mayReuse: boolean,
  ): Promise<Exchange> {
    const date = new Date();
    const proxy = connector.proxyFor(url);
    const reused = mayReuse ? connector.reuse(url, proxy, hop.mustBePublic) : undefined;
    const forwarder = url.protocol === "http:" ? proxy : undefined;
    const sent = requestHead(
      hop,
      url,
      forwarder !== undefined,
      userAgent,
      request ? headersFromSettings(request, url) : [],
    );
    const connection = reused ?? (await connector.open(url, proxy, signal, hop));
    const address = proxy ? undefined : connection.socket.remoteAddress?.replace(/%.*/, "");
    const tlsProtocol = url.protocol === "https:" ? tlsProtocolOf(connection.socket) : [];
    const abort = () => connection.destroy(signal.reason);
    signal.addEventListener("abort", abort);
    if (signal.aborted) abort();

    const upload = liveSpool(options);
    let isSent = false;
    // A server may answer, and stop listening, before the request is all sent.
    const sending = sendRequest(connection, sent, hop.body, forwarder, upload, isWire).then(
      () => (isSent = true),
      (error) =>
        (error instanceof UploadFailure || isMachineFailure(error)) &&
        connection.destroy(error instanceof UploadFailure ? error.cause : error),
    );
    const finish = (keepAlive: number) => {
      signal.removeEventListener("abort", abort);
      if (keepAlive > 0) connector.keep(url, proxy, connection, keepAlive);
      else connection.destroy();
    };

    try {
      const { http, interim } = await readHead(connection);
      if (forwarder && http.status === 407) throw proxyRefusal(forwarder, http.status);
      const framing = framingOf(http, hop.method);
      const isChunked = framing instanceof Dechunker;
      async function* body() {
        let isWhole = false;
        try {
          yield* readBody(connection, framing, isWire);
          if (!isSent) await unlessStalled(sending);
          isWhole = true;
        } catch (cause) {
          throw signal.aborted || cause instanceof WarcError
            ? cause
            : new TypeError(`terminated: ${(cause as Error).message}`, { cause });
        } finally {
          finish(isWhole && isSent && framing !== "close" ? keepAliveOf(http, hop.headers) : 0);
        }
      }
      return {
        status: http.status,
        statusText: http.statusText ?? "",
        headers: toHeaders(http.headers.rawLines()),
        url: hop.url,
        redirected: hop.redirected,
        body: Object.assign(body(), { destroy: () => connection.destroy() }),
        decode: (live) => decoded(live, http, isWire && isChunked, framing !== "close"),
        asReceived: {
          lines: () => http.headers.rawLines(),
          body: (live) => (isWire && isChunked ? removeChunks(live.follow(), true) : live.follow()),
        },
        isFromPublic: connection.isPublic,
        async records({ body: stored, truncated, stamp, redactor, callSecrets }) {
          const sentHead = toByteString(headBytes(sent.startLine, sent.lines));
          const request = {
            head: sentHead,
            body: upload.share(),
            layers: listCodings(
              `${hop.headers.get("content-encoding") ?? ""},${isWire && sent.size === undefined ? "chunked" : ""}`,
            ),
            dechunked: !isWire && sent.size === undefined,
            truncated: isSent ? undefined : ("unspecified" as const),
          };
          const response = {
            head: toByteString(http.headers.raw),
            body: stored,
            layers: isWire && isChunked ? statedLayers(http.headers) : withoutChunked(statedLayers(http.headers)),
            dechunked: !isWire && isChunked,
            truncated,
          };
          sending.then(upload.release);
          const records = await exchangeRecords(
            {
              url: hop.url,
              date,
              address,
              stamp,
              callSecrets,
              protocols: [...(http.version.includes("/") ? [http.version.toLowerCase()] : []), ...tlsProtocol],
              request,
              response,
              interim,
              trailers: isChunked ? framing.trailers : "",
              isWire,
            },
            redactor,
            options,
          );
          return fidelity === "decoded" ? records.with(1, await withDecodedBody(records[1], options)) : records;
        },
      };
    } catch (error) {
      finish(0);
      sending.then(upload.release);
      if (reused && error instanceof NoAnswer && IDEMPOTENT.test(hop.method))
        return exchange(hop, signal, url, request, false);
      throw error;
    }
  }

  async function send(hop: Hop<Upload>, signal: AbortSignal, request: Request | undefined): Promise<Exchange> {
    const url = new URL(hop.url);
    url.username = url.password = "";
    try {
      if (!/^https?:$/.test(url.protocol))
        throw new Error(`only http and https URLs can be archived, not ${url.protocol}`);
      return await exchange(hop, signal, url, request, true);
    } catch (error) {
      throw signal.aborted || error instanceof WarcError ? error : fetchFailure(error);
    }
  }

  return (given) => ({ send: (hop, signal) => send(hop, signal, given?.request) });
}
