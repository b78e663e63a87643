import { canonicalDigest } from "../../index.ts";

// Rows keep URLs, IDs and digests as numbers, which is all that linking them needs.

/** A 53-bit hash, or 0 for no text. */
export function keyOf(text: string | undefined): number {
  if (!text) return 0;
  let low = 0x811c9dc5;
  let high = text.length;
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x9e3779b1);
    low ^= low >>> 15;
    high = Math.imul(high + low, 0x85ebca6b);
    high ^= high >>> 13;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0) || 1;
}

export function parseUrl(text: string | undefined, base?: string): URL | undefined {
  try {
    return text === undefined ? undefined : new URL(text, base);
  } catch {
    return undefined;
  }
}

/** The scheme is left out: pages often name over HTTP what was captured over HTTPS. */
export function urlKey(url: URL | undefined): number {
  return url ? keyOf(url.host + url.pathname + url.search) : 0;
}

export function withoutBrackets(text: string | undefined): string | undefined {
  return text?.startsWith("<") && text.endsWith(">") ? text.slice(1, -1) : text;
}

export const idKey = (id: string | undefined): number => keyOf(withoutBrackets(id));

export const digestKey = (digest: string | undefined): number => keyOf(canonicalDigest(digest) ?? digest);
