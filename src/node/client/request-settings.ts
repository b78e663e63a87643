// The headers that the Fetch standard derives from a request's `cache` and `referrer`.

import { withoutFragment, withoutUserInfo } from "../../captures/urls/sent-url.ts";

/** A longer referrer is sent as its origin. */
const LONGEST_REFERRER = 4096;

function cacheHeaders(cache: Request["cache"]): [string, string][] {
  if (cache === "no-cache") return [["cache-control", "max-age=0"]];
  return cache === "no-store" || cache === "reload"
    ? [
        ["pragma", "no-cache"],
        ["cache-control", "no-cache"],
      ]
    : [];
}

const isTrustworthy = ({ protocol, hostname }: URL) =>
  protocol === "https:" || /^(127(\.\d+){3}|\[::1\]|(.*\.)?localhost)$/.test(hostname);

function referrerFor({ referrer, referrerPolicy }: Request, target: URL): string | undefined {
  if (!/^https?:/.test(referrer)) return undefined;
  const from = new URL(referrer);
  const origin = `${from.origin}/`;
  const whole = referrer.length > LONGEST_REFERRER ? origin : withoutUserInfo(withoutFragment(referrer));
  const isSameOrigin = from.origin === target.origin;
  const unlessDowngraded = (value: string) => (isTrustworthy(from) && !isTrustworthy(target) ? undefined : value);
  return {
    "no-referrer": undefined,
    "no-referrer-when-downgrade": unlessDowngraded(whole),
    origin,
    "origin-when-cross-origin": isSameOrigin ? whole : origin,
    "same-origin": isSameOrigin ? whole : undefined,
    "strict-origin": unlessDowngraded(origin),
    "strict-origin-when-cross-origin": isSameOrigin ? whole : unlessDowngraded(origin),
    "unsafe-url": whole,
  }[referrerPolicy || "strict-origin-when-cross-origin"];
}

export function headersFromSettings(request: Request, target: URL): [string, string][] {
  const referrer = referrerFor(request, target);
  return [...cacheHeaders(request.cache), ...(referrer ? [["referer", referrer] as [string, string]] : [])];
}
