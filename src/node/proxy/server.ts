import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { TLSSocket } from "node:tls";
import { ignore } from "../../io/async/iterate.ts";
import type { WarcError } from "../../io/errors.ts";
import { messageOf } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import { concat, utf8 } from "../../platform/bytes.ts";
import { hostOf } from "../client/proxies.ts";
import { headBytes } from "../client/request.ts";
import type { Answerer } from "./answers.ts";
import type { Authority } from "./authority.ts";
import { linesFrom, Refusal } from "./client-request.ts";

/** What the server does with what it is sent. */
export interface Handlers {
  authority: Authority;
  answer: Answerer;
  passWebSocket(request: IncomingMessage, client: Duplex, tunnel: string | undefined): Promise<void>;
  password: string | undefined;
  onError(error: unknown, url: string): void;
}

/** The first byte of a TLS handshake. */
const HANDSHAKE = 0x16;
/** A client that opens a tunnel has this many milliseconds to start using it. */
const TUNNEL_WAIT = 120_000;

/** The proxy's own answer, which its header tells from a site's. */
function errorAnswer(error: unknown) {
  const { code } = error as WarcError;
  const status =
    error instanceof Refusal ? error.status : code === "not-archived" ? 404 : code === "timeout" ? 504 : 502;
  const body = utf8(`warc-streams proxy: ${messageOf(error)}\n`);
  const headers = {
    "Content-Type": "text/plain; charset=utf-8",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Content-Length": `${body.length}`,
    "Proxy-Status": `warc-streams; error=${status === 404 ? "destination_not_found" : status < 500 ? "http_request_denied" : "destination_unavailable"}`,
    ...(status === 407 && { "Proxy-Authenticate": 'Basic realm="warc-streams"' }),
  };
  return { status, headers, body };
}

/** Speaks the proxy protocol: plain requests, tunnels that it opens up, and upgrades. */
export class ProxyListener {
  readonly server: Server;
  readonly #handlers: Handlers;
  /** For a socket inside a tunnel, the origin that the tunnel was opened to. */
  readonly #tunnels = new WeakMap<Duplex, string>();
  readonly #sockets = new Set<Duplex>();
  readonly #answering = new Set<Promise<unknown>>();

  constructor(handlers: Handlers) {
    this.#handlers = handlers;
    // The archive's own limits apply, and an upload may take long.
    this.server = createServer({
      maxHeaderSize: limits.headerSize,
      requestTimeout: 0,
      requireHostHeader: false,
      keepAliveTimeout: 60_000,
    });
    this.server.maxHeadersCount = limits.fieldCount;
    const onSocket =
      (handle: (request: IncomingMessage, socket: Duplex, head: Buffer) => Promise<void>) =>
      (request: IncomingMessage, socket: Duplex, head: Buffer) => {
        socket.on("error", ignore);
        handle(request, socket, head).catch((error) => this.#refuseOn(socket, request, error));
      };
    this.server
      .on("connection", (socket) => this.#sockets.add(socket.once("close", () => this.#sockets.delete(socket))))
      .on("request", (request, response) => this.#answer(request, response))
      .on(
        "connect",
        onSocket((...given) => this.#openTunnel(...given)),
      )
      .on(
        "upgrade",
        onSocket((...given) => this.#upgrade(...given)),
      );
  }

  /** Resolves once the requests that have begun are answered. */
  async stopListening(): Promise<void> {
    this.server.close();
    await Promise.all(this.#answering);
  }

  dropConnections(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Gives the origin of the tunnel that the request came through, if any. That tunnel has had its password checked. */
  #admit({ headers, socket }: IncomingMessage): string | undefined {
    const { password } = this.#handlers;
    const tunnel = this.#tunnels.get(socket);
    if (tunnel || password === undefined) return tunnel;
    const given = Buffer.from(
      /^basic (.*)/i.exec(headers["proxy-authorization"] ?? "")?.[1] ?? "",
      "base64",
    ).toString();
    const [a, b] = [given.replace(/^[^:]*:/, ""), password].map((text) => createHash("sha256").update(text).digest());
    if (timingSafeEqual(a, b)) return undefined;
    throw new Refusal(407, "this proxy needs its password, with any user name");
  }

  #report(request: IncomingMessage, error: unknown): void {
    // Clients ask without a password first.
    if (!(error instanceof Refusal && error.status === 407))
      this.#handlers.onError(error, (this.#tunnels.get(request.socket) ?? "") + request.url);
  }

  #answer(request: IncomingMessage, response: ServerResponse): void {
    const answer = async () => this.#handlers.answer(request, response, this.#admit(request));
    const answered = answer()
      .catch((error) => {
        if (response.destroyed) return;
        this.#report(request, error);
        // Once a head has gone, only a broken connection can tell the client that the body is not whole.
        if (response.headersSent) return void response.socket?.destroySoon();
        const { status, headers, body } = errorAnswer(error);
        response.writeHead(status, headers).end(body);
      })
      .finally(() => {
        request.resume();
        this.#answering.delete(answered);
      });
    this.#answering.add(answered);
  }

  #refuseOn(socket: Duplex, request: IncomingMessage, error: unknown): void {
    if (socket.destroyed) return;
    this.#report(request, error);
    const { status, headers, body } = errorAnswer(error);
    const lines = Object.entries({ ...headers, Connection: "close" }).map((field) => field.join(": "));
    socket.end(concat([headBytes(`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, lines), body]));
  }

  async #openTunnel(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    this.#admit(request);
    const authority = request.url ?? "";
    if (!/^[^/?#@\\]+:\d+$/.test(authority) || !URL.canParse(`https://${authority}`))
      throw new Refusal(400, "CONNECT takes a host and a port");
    const secureContext = await this.#handlers.authority.contextFor(hostOf(new URL(`https://${authority}`)));
    socket.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    if (!head.length) await once(socket, "readable", { signal: AbortSignal.timeout(TUNNEL_WAIT) }).catch(ignore);
    const first: Buffer | null = head.length ? head : socket.read();
    if (!first) return void socket.destroy();
    socket.unshift(first);
    // Browsers also open a tunnel for a WebSocket without TLS, and some clients for any request.
    const isSecure = first[0] === HANDSHAKE;
    const inner = isSecure
      ? new TLSSocket(socket as Socket, { isServer: true, secureContext, ALPNProtocols: ["http/1.1"] })
      : socket;
    this.#tunnels.set(inner, `${isSecure ? "https" : "http"}://${authority}`);
    if (isSecure) {
      const distrust = (error: NodeJS.ErrnoException) =>
        /CERTIFICATE|UNKNOWN_CA/.test(`${error.code}`) &&
        this.#handlers.onError(new Error(`the client does not trust ${this.#handlers.authority.path}`), authority);
      inner.on("error", distrust);
    }
    this.#takeUp(inner);
  }

  async #upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const tunnel = this.#admit(request);
    if (head.length) socket.unshift(head);
    if (/websocket/i.test(request.headers.upgrade ?? "")) return this.#handlers.passWebSocket(request, socket, tunnel);
    // Any other offer, such as of HTTP/2, is declined: the request is read again without it.
    const { method, url } = request;
    const lines = linesFrom(request, /^(upgrade|connection|http2-settings)$/i);
    socket.unshift(Buffer.from(headBytes(`${method} ${url} HTTP/1.1`, lines)));
    this.#takeUp(socket);
  }

  /** Reads requests from a socket that the server had let go of. */
  #takeUp(socket: Duplex): void {
    this.server.emit("connection", socket);
    socket.resume();
  }
}
