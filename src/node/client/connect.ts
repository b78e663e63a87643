import type { Socket } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { unlessAborted } from "../../io/async/iterate.ts";
import { WarcError } from "../../io/errors.ts";
import { basicAuthorization } from "../../io/sources/basic-auth.ts";
import { fromByteString } from "../../platform/bytes.ts";
import { lazy } from "../../platform/lazy.ts";
import { Connection } from "./connection.ts";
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
}

/** A proxy. Its credentials are kept out of `url`, so that no message can show them. */
export interface ProxyServer {
  url: URL;
  /** The header line for its credentials, or nothing. */
  authorization: string;
}

const CONNECT_TIMEOUT = 30_000;
/** Servers commonly close an idle connection after five seconds. */
const KEEP_IDLE = 4000;

const loadEnvironment = lazy(() => import("proxy-from-env"));
const loadNet = lazy(() => import("node:net"));
const loadTls = lazy(() => import("node:tls"));

function parseProxy(given: string | URL): ProxyServer {
  const text = `${given}`.includes("://") ? `${given}` : `http://${given}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.pathname + url.search + url.hash !== "/") {
    throw new WarcError(
      "invalid-argument",
      "a proxy is written as http://host:port or http://user:password@host:port, with special characters percent-encoded",
    );
  }
  const credentials = basicAuthorization(url);
  url.username = url.password = "";
  return { url, authorization: credentials ? `Proxy-Authorization: ${credentials}\r\n` : "" };
}

const hostOf = (url: URL) => url.hostname.replace(/^\[|\]$/g, "");
const portOf = (url: URL) => Number(url.port) || (url.protocol === "https:" ? 443 : 80);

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
  readonly #idle = new Map<string, Set<Connection>>();
  #closed = false;

  constructor(options: ClientOptions) {
    this.#options = options;
    this.#proxy = options.proxy ? parseProxy(options.proxy) : undefined;
  }

  async proxyFor(url: URL): Promise<ProxyServer | undefined> {
    if (this.#options.proxy !== undefined) return this.#proxy;
    const fromEnvironment = (await loadEnvironment()).getProxyForUrl(url.href);
    return fromEnvironment ? parseProxy(fromEnvironment) : undefined;
  }

  /** An idle connection to that origin, if there is one. */
  reuse(url: URL): Connection | undefined {
    const idle = this.#idle.get(url.origin) ?? new Set();
    for (const connection of idle) {
      idle.delete(connection);
      if (connection.isReusable) return this.#inUse(connection);
      connection.destroy();
    }
    return undefined;
  }

  async open(url: URL, proxy: ProxyServer | undefined, signal: AbortSignal): Promise<Connection> {
    const first = proxy?.url ?? url;
    let socket = await established(
      (await loadNet()).connect({ host: hostOf(first), port: portOf(first), noDelay: true }),
      "connect",
      signal,
    );
    if (first.protocol === "https:") socket = await this.#secure(socket, first, signal);
    if (proxy && url.protocol === "https:")
      socket = await this.#secure(await this.#tunnel(socket, url, proxy, signal), url, signal);
    const connection = new Connection(socket);
    socket.once("close", () => {
      const idle = this.#idle.get(url.origin);
      idle?.delete(connection);
      if (!idle?.size) this.#idle.delete(url.origin);
    });
    return this.#inUse(connection);
  }

  /** Takes back a connection whose exchange is over. */
  keep(url: URL, connection: Connection): void {
    if (this.#closed || !connection.isReusable) connection.destroy();
    else {
      connection.socket.setTimeout(KEEP_IDLE).unref();
      this.#idle.set(url.origin, (this.#idle.get(url.origin) ?? new Set<Connection>()).add(connection));
    }
  }

  close(): void {
    this.#closed = true;
    for (const idle of this.#idle.values()) for (const connection of idle) connection.destroy();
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

export function proxyRefusal({ url }: ProxyServer, status: number): Error {
  return new Error(
    `the proxy at ${url.host} refused with status ${status}${status === 407 ? ": check its user name and password" : ""}`,
  );
}
