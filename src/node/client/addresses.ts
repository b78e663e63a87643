// Which addresses lie inside a network, where a page from outside must not send a crawler.

import type { BlockList } from "node:net";
import { builtin } from "../../platform/builtins.ts";

const PRIVATE_IPV4 =
  "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 198.18.0.0/15 224.0.0.0/3";
const PRIVATE_IPV6 = "::/96 64:ff9b:1::/48 fc00::/7 fe80::/9 ff00::/8";

const net = () => builtin("net") as typeof import("node:net");
let ranges: BlockList | undefined;

function privateRanges(): BlockList {
  const list = new (net().BlockList)();
  const add = (range: string, family: "ipv4" | "ipv6", prefix = "") => {
    const [address, bits] = range.split("/");
    list.addSubnet(prefix + address, Number(bits) + (prefix ? 96 : 0), family);
  };
  for (const range of PRIVATE_IPV6.split(" ")) add(range, "ipv6");
  for (const range of PRIVATE_IPV4.split(" ")) {
    add(range, "ipv4");
    // The same addresses as IPv6 writes them, directly and through NAT64.
    for (const prefix of ["::ffff:", "64:ff9b::"]) add(range, "ipv6", prefix);
  }
  return list;
}

/** Whether an address, or a name that needs no resolver, is private or loopback. */
export function isPrivateHost(host: string): boolean {
  const version = net().isIP(host);
  if (!version) return /(^|\.)localhost\.?$/i.test(host);
  ranges ??= privateRanges();
  return ranges.check(host.replace(/%.*/, ""), version === 4 ? "ipv4" : "ipv6");
}

export function privateRefusal(host: string): Error {
  return new Error(`${host} has a private address, and a public page has led to it`);
}
