// Which request headers tell one capture of a URL from another.

import type { Candidate } from "../../archive/candidate.ts";
import type { NamePatterns } from "../../captures/form-fields.ts";
import { matchesName } from "../../captures/form-fields.ts";
import { isCredential, REDACTED } from "../../captures/secrets/names.ts";
import { STALE_PREFIX } from "../../codec/http/framing.ts";

/** Those of the connection and the framing, also under the names that they get when the framing is taken off. */
const NEVER_COUNTED = new RegExp(
  `^(${STALE_PREFIX.toLowerCase()})?(host|connection|keep-alive|te|accept-encoding|content-(length|type)|transfer-encoding|proxy-.*|cache-control|pragma)$`,
);
/** These change with every request, so they count only if `Vary` names them. */
const VOLATILE =
  /^(priority|baggage|b3|x-b3-.*|newrelic)$|(^|-)(?<!(since|until|start|end|from|to|before|after|min|max|last)-)(date|time|timestamp)(-ms)?$|(^|-)(nonce|signature|trace(parent|state)?|span|idempotency)(-|$)|(request|req|correlation|trace|transaction|invocation)-?id$/;
const CONDITION = /^(range|if-.*)$/;
/** A client adds these by itself, so they say little unless `Vary` names them. */
const AMBIENT = /^(user-agent|referer|origin|sec-.*|dnt|upgrade-insecure-requests)$/;
const DEFAULT_VALUES: Record<string, RegExp> = {
  accept: /^\*\/\*$/,
  "accept-language": /^\*$/,
  "sec-fetch-mode": /^cors$/,
  "user-agent": /^(node|undici|(Deno|warc-streams)\/[\d.]+)$/,
};

/** The headers that count, by lower-case name. A runtime's default counts as absent. */
export function countedHeaders(
  headers: Iterable<[string, string]>,
  ignored: NamePatterns = [],
  vary?: ReadonlySet<string>,
): Map<string, string> {
  const counted = new Map<string, string>();
  for (const [name, value] of headers) {
    const isDefault = Object.hasOwn(DEFAULT_VALUES, name) && DEFAULT_VALUES[name].test(value);
    const isVolatile = VOLATILE.test(name) && !vary?.has(name);
    if (!isDefault && !isVolatile && !NEVER_COUNTED.test(name) && !matchesName(ignored, name)) counted.set(name, value);
  }
  return counted;
}

/** The header in which a request asks for something else than a capture's request did, if there is one. */
export function conflictOf(
  candidate: Candidate,
  stored: Map<string, string>,
  asked: Map<string, string>,
  comparesSecrets = false,
): string | undefined {
  if (!candidate.sent) return undefined;
  const matters = (name: string) => !AMBIENT.test(name) || (candidate.vary.includes(name) && asked.has(name));
  for (const [name, value] of asked) {
    const isSecret = stored.get(name) === REDACTED || (isCredential(name) && !comparesSecrets);
    const isEqual = isSecret ? stored.has(name) : stored.get(name) === value;
    // A whole answer also does for a request that would accept less.
    if (!isEqual && matters(name) && (candidate.isFailure || !CONDITION.test(name))) return name;
  }
  // A page for someone who was logged in is no answer for someone who is not.
  const lacking = candidate.vary.find((name) => isCredential(name) && stored.has(name) && !asked.has(name));
  if (lacking) return lacking;
  // Browsers and crawlers send much that nobody chose. In our own captures, the caller chose it.
  if (!candidate.stamp) return undefined;
  return [...stored.keys()].find(
    (name) =>
      !asked.has(name) &&
      matters(name) &&
      !isCredential(name) &&
      stored.get(name) !== REDACTED &&
      !CONDITION.test(name),
  );
}

/** Whether a request that differs in this header, which `Vary` names, cannot be given another's answer. */
export function selectsContent(name: string): boolean {
  return !AMBIENT.test(name) && !isCredential(name) && name !== "accept";
}

/** The headers that count, less those that a client adds by itself. */
export function chosenHeaders({ headers }: { headers: Headers }, ignored?: NamePatterns): [string, string][] {
  return [...countedHeaders(headers, ignored)].filter(([name]) => !AMBIENT.test(name));
}
