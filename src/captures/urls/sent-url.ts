// The exact form of a URL, which replay compares. The index key is in surt.ts, and the filters' form in normalize.ts.

const OCTET = String.raw`(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;
/** The pattern of a host that has only one spelling: a name in lower case, or a usual IPv4 address. */
export const PLAIN_HOST = String.raw`(?:(?:[a-z\d-]+\.)*[a-z][a-z\d-]*|(?:${OCTET}\.){3}${OCTET})`;

/** Most URLs, which parsing would not change: a plain host and port, and no dot segment or character that gets escaped. */
const AS_SENT = new RegExp(
  String.raw`^https?://(?![^/]*xn--)${PLAIN_HOST}(?::[1-9]\d{3,4})?(?:/(?!\.|%2e|%2E)[\w.~!$&()*+,;=:@%-]*)+(?:\?[\w.~!$&()*+,;=:@%/?-]*)?$`,
);

export function withoutFragment(url: string): string {
  const start = url.indexOf("#");
  return start < 0 ? url : url.slice(0, start);
}

export function withoutUserInfo(url: string): string {
  return url.replace(/^([a-z][a-z\d+.-]*:\/\/)[^/?#]*@/i, "$1");
}

/** The URL as `fetch` would send it, so that two spellings of one URL are equal. */
export function sentUrl(url: string): string {
  if (url.length < 2048 && AS_SENT.test(url)) return url;
  const bare = withoutUserInfo(withoutFragment(url));
  return URL.canParse(bare) ? new URL(bare).href : bare;
}

export const withoutQuery = (url: string) => url.split("?", 1)[0];

/** The host in lower case, without its port. It takes any text that an archive may have for a URL. */
export function hostIn(url = ""): string | undefined {
  return /^[^/]*\/\/(?:[^/?#]*@)?(\[[^\]]*\]|[^:/?#]*)/.exec(url)?.[1].toLowerCase() || undefined;
}
