import type { LookupFunction, Socket, TcpNetConnectOpts } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { BUDGET } from "../../fetch/budget.ts";
import { unlessAborted } from "../../io/async/iterate.ts";
import { WarcError } from "../../io/errors.ts";
import { fromByteString } from "../../platform/bytes.ts";
import { lazy } from "../../platform/lazy.ts";
import { isPrivateHost, privateRefusal } from "./addresses.ts";
import { Connection } from "./connection.ts";
import type { ProxyServer } from "./proxies.ts";
import { hostOf, parseProxy, portOf, proxyFromEnvironment, proxyRefusal } from "./proxies.ts";
import { readHead } from "./response.ts";

/** How the archive reaches servers. */
export interface ClientOptions {
  /** An HTTP proxy's URL, which may hold credentials, or false for none. Default: `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`. */
  proxy?: string | URL | false;
  /** Options for `tls.connect`, such as `ca`. */
  tls?: ConnectionOptions;
  /** The milliseconds that a server may stay silent. Default: 5 minutes. */
  idleTimeout?: number;
  /** The `User-Agent` of requests that have none. Default: the library's name and version. */
  userAgent?: string;
  /** @internal Stand-ins for tests. */
  network?: { lookup: typeof import("node:dns").lookup; connect(options: TcpNetConnectOpts): Socket };
}

const CONNECT_TIMEOUT = 30_000;
const loadNet = lazy(() => import("node:net"));
const loadDns = lazy(async () => (await import("node:dns")).default);
const loadTls = lazy(() => import("node:tls"));

const routeOf = (url: URL, proxy?: ProxyServer) =>
  proxy ? `${url.origin} ${proxy.url} ${proxy.authorization}` : url.origin;

function established(socket: Socket, event: string, signal: AbortSignal): Promise<Socket> {
  const timer = setTimeout(
    () => socket.destroy(new WarcError("timeout", "no connection was made in time")),
    CONNECT_TIMEOUT,
  );
  const connecting = new Promise<Socket>((resolve, reject) =>
    socket.once(event, () => resolve(socket)).on("error", reject),
  );
  return unlessAborted(connecting, signal)
    .catch((error) => {
      socket.destroy();
      // With several addresses, the reasons are inside.
      throw error?.errors?.[0] ?? error;
    })
    .finally(() => clearTimeout(timer));
}

/** Opens connections, directly or through a proxy, and keeps idle ones for reuse. */
export class Connector {
  readonly #options: ClientOptions;
  readonly #proxy?: ProxyServer;
  /** The one that has waited longest comes first. */
  readonly #idle = new Map<Connection, { route: string; until: number }>();
  #closed = false;

  constructor(options: ClientOptions) {
    this.#options = options;
    this.#proxy = options.proxy ? parseProxy(options.proxy) : undefined;
  }

  proxyFor(url: URL): ProxyServer | undefined {
    return this.#options.proxy === undefined ? proxyFromEnvironment(url) : this.#proxy;
  }

  /** An idle connection to that origin through that proxy, if there is one. */
  reuse(url: URL, proxy: ProxyServer | undefined, mustBePublic = false): Connection | undefined {
    const wanted = routeOf(url, proxy);
    for (const [connection, { route, until }] of this.#idle) {
      if (route !== wanted || (mustBePublic && connection.isPublic === false)) continue;
      this.#idle.delete(connection);
      // Its timer may be late, if the process has been busy.
      if (connection.isReusable && performance.now() < until) return this.#inUse(connection);
      connection.destroy();
    }
    return undefined;
  }

  /** `isTunnel` asks a proxy for a tunnel even without TLS, as a WebSocket needs. */
  async open(
    url: URL,
    proxy: ProxyServer | undefined,
    signal: AbortSignal,
    { mustBePublic = false, isTunnel = false } = {},
  ): Promise<Connection> {
    const first = proxy?.url ?? url;
    const host = hostOf(first);
    const { network } = this.#options;
    const [net, dns] = [await loadNet(), await loadDns()];
    let isPublic = !isPrivateHost(host);
    // The addresses that are checked are the very ones that are connected to, so a name cannot change in between.
    const lookup: LookupFunction = (name, options, done) =>
      (network ?? dns).lookup(name, { ...options, all: true }, (error, found) => {
        const outside = found?.filter(({ address }) => !isPrivateHost(address));
        const usable = mustBePublic && !proxy ? outside : found;
        isPublic = outside?.length > 0;
        if (error || !usable.length) done(error ?? privateRefusal(name), []);
        else if (options.all) done(null, usable);
        else done(null, usable[0].address, usable[0].family);
      });
    let socket = await established(
      (network ?? net).connect({ host, port: portOf(first), noDelay: true, lookup }),
      "connect",
      signal,
    );
    if (first.protocol === "https:") socket = await this.#secure(socket, first, signal);
    if (proxy && (isTunnel || url.protocol === "https:")) socket = await this.#tunnel(socket, url, proxy, signal);
    if (proxy && url.protocol === "https:") socket = await this.#secure(socket, url, signal);
    const connection = new Connection(socket);
    connection.isPublic = proxy ? undefined : isPublic;
    socket.once("close", () => this.#idle.delete(connection));
    return this.#inUse(connection);
  }

  /** Takes back a connection whose exchange is over, for up to `keepAlive` milliseconds. */
  keep(url: URL, proxy: ProxyServer | undefined, connection: Connection, keepAlive: number): void {
    if (this.#closed || !connection.isReusable) {
      connection.destroy();
      return;
    }
    connection.socket.setTimeout(keepAlive).unref();
    this.#idle.set(connection, { route: routeOf(url, proxy), until: performance.now() + keepAlive });
    if (this.#idle.size <= BUDGET.idleSockets) return;
    const [oldest] = this.#idle.keys();
    this.#idle.delete(oldest);
    oldest.destroy();
  }

  close(): void {
    this.#closed = true;
    for (const connection of this.#idle.keys()) connection.destroy();
  }

  #inUse(connection: Connection): Connection {
    connection.socket.setTimeout(this.#options.idleTimeout ?? 300_000).ref();
    return connection;
  }

  async #secure(socket: Socket, url: URL, signal: AbortSignal): Promise<Socket> {
    const host = hostOf(url);
    const servername = (await loadNet()).isIP(host) ? undefined : host;
    const secure = (await loadTls()).connect({
      host,
      servername,
      ...this.#options.tls,
      socket,
      ALPNProtocols: ["http/1.1"],
    });
    return established(secure, "secureConnect", signal);
  }

  async #tunnel(socket: Socket, url: URL, proxy: ProxyServer, signal: AbortSignal): Promise<Socket> {
    const connection = this.#inUse(new Connection(socket));
    const target = `${url.hostname}:${portOf(url)}`;
    try {
      await connection.write(
        fromByteString(`CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n${proxy.authorization}\r\n`),
      );
      const { status } = (await unlessAborted(readHead(connection), signal)).http;
      if (status >= 300) throw proxyRefusal(proxy, status);
      return connection.detach();
    } catch (error) {
      connection.destroy();
      throw error;
    }
  }
}
