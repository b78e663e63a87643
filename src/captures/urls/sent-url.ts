// The exact form of a URL, which replay compares. The index key is in surt.ts, and the filters' form in normalize.ts.

export function withoutFragment(url: string): string {
  return url.split("#", 1)[0];
}

export function withoutUserInfo(url: string): string {
  return url.replace(/^([a-z][a-z\d+.-]*:\/\/)[^/?#]*@/i, "$1");
}

/** The URL as `fetch` would send it, so that two spellings of one URL are equal. */
export function sentUrl(url: string): string {
  const bare = withoutUserInfo(withoutFragment(url));
  return URL.canParse(bare) ? new URL(bare).href : bare;
}
