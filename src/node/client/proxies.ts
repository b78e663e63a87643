import { Disconnected } from "../../fetch/failures.ts";
import { WarcError } from "../../io/errors.ts";
import { basicAuthorization } from "../../io/sources/basic-auth.ts";
import { isWorthRetrying } from "../../io/sources/retry.ts";
import { builtin } from "../../platform/builtins.ts";

/** A proxy. Its credentials are kept out of `url`, so that no message can show them. */
export interface ProxyServer {
  url: URL;
  /** The header line for its credentials, or nothing. */
  authorization: string;
}

export const hostOf = (url: URL) => url.hostname.replace(/^\[|\]$/g, "");

export const portOf = (url: URL) => Number(url.port) || (url.protocol === "https:" ? 443 : 80);

export function parseProxy(given: string | URL): ProxyServer {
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

const variable = (name: string) => process.env[name] || process.env[name.toUpperCase()];

/** Whether one entry of `NO_PROXY` covers the URL: a domain with all below it, an address, or a range of addresses. */
function covers(entry: string, url: URL): boolean {
  const { BlockList, isIP } = builtin("net") as typeof import("node:net");
  const host = hostOf(url).replace(/\.$/, "");
  const [, pattern, port] = /^\[(.*)\](?::(\d+))?$/.exec(entry) ?? /^([^:]*):(\d+)$/.exec(entry) ?? ["", entry];
  if (port && Number(port) !== portOf(url)) return false;
  if (pattern === "*") return true;
  const version = isIP(host);
  if (!version) return `.${host}`.endsWith(`.${pattern.replace(/^\*?\.?|\.$/g, "")}`);
  const width = version === 4 ? 32 : 128;
  const [address, bits = `${width}`] = pattern.split("/");
  if (isIP(address) !== version || !/^\d+$/.test(bits) || Number(bits) > width) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const range = new BlockList();
  range.addSubnet(address, Number(bits), family);
  return range.check(host, family);
}

/** The proxy for a URL, read as curl reads it. Libraries for this know no ranges, and take `host:port` for HTTPS. */
export function proxyFromEnvironment(url: URL): ProxyServer | undefined {
  const proxy = variable(`${url.protocol.slice(0, -1)}_proxy`) || variable("all_proxy");
  if (!proxy) return undefined;
  const exceptions =
    variable("no_proxy")
      ?.toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  return exceptions.some((entry) => covers(entry, url)) ? undefined : parseProxy(proxy);
}

export function proxyRefusal({ url }: ProxyServer, status: number): Error {
  const message = `the proxy at ${url.host} refused with status ${status}${status === 407 ? ": check its user name and password" : ""}`;
  return isWorthRetrying(status) ? new Disconnected(message) : new Error(message);
}
