// Which request headers tell one capture of a URL from another.

import type { Candidate } from "../../archive/candidate.ts";
import type { NamePatterns } from "../../captures/form-fields.ts";
import { matchesName } from "../../captures/form-fields.ts";
import { isCredential } from "../../captures/secrets.ts";

/** Those of the connection and the framing, and those that change with every request. */
const NEVER_COUNTED =
  /^(host|connection|keep-alive|te|accept-encoding|content-(length|type)|transfer-encoding|proxy-.*|cache-control|pragma|priority|baggage|b3|x-b3-.*|newrelic)$|(^|-)(date|time|timestamp|nonce|signature|trace(parent|state)?|span|idempotency)(-|$)|(request|req|correlation|trace|transaction|invocation)-?id$/;
/** A client adds these by itself, so they say little unless `Vary` names them. */
const AMBIENT = /^(user-agent|referer|origin|sec-.*|dnt|upgrade-insecure-requests)$/;
const DEFAULT_VALUES: Record<string, RegExp> = {
  accept: /^\*\/\*$/,
  "accept-language": /^\*$/,
  "sec-fetch-mode": /^cors$/,
  "user-agent": /^(node|undici|(Deno|warc-streams)\/[\d.]+)$/,
};

/** The headers that count, by lower-case name. A runtime's default counts as absent. */
export function countedHeaders(headers: Iterable<[string, string]>, ignored: NamePatterns = []): Map<string, string> {
  const counted = new Map<string, string>();
  for (const [name, value] of headers) {
    const isDefault = Object.hasOwn(DEFAULT_VALUES, name) && DEFAULT_VALUES[name].test(value);
    if (!isDefault && !NEVER_COUNTED.test(name) && !matchesName(ignored, name)) counted.set(name, value);
  }
  return counted;
}

/** The header in which a request asks for something else than a capture's request did, if there is one. */
export function conflictOf(
  candidate: Candidate,
  stored: Map<string, string>,
  asked: Map<string, string>,
): string | undefined {
  if (!candidate.sent) return undefined;
  const matters = (name: string) => !AMBIENT.test(name) || (candidate.vary.includes(name) && asked.has(name));
  for (const [name, value] of asked) {
    const isEqual = isCredential(name) ? stored.has(name) : stored.get(name) === value;
    // A whole answer also does for a request that would accept less.
    if (!isEqual && matters(name) && !/^(range|if-.*)$/.test(name)) return name;
  }
  // Browsers and crawlers send much that nobody chose. In our own captures, the caller chose it.
  if (!candidate.stamp) return undefined;
  return [...stored.keys()].find(
    (name) => !asked.has(name) && matters(name) && !isCredential(name) && !/^(range|if-.*)$/.test(name),
  );
}

/** Whether a request that differs in this header, which `Vary` names, cannot be given another's answer. */
export function selectsContent(name: string): boolean {
  return !AMBIENT.test(name) && !isCredential(name) && name !== "accept";
}
