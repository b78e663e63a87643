import { parseUrl } from "../../captures/urls/normalize.ts";
import { withoutFragment, withoutUserInfo } from "../../captures/urls/sent-url.ts";
import { removeCodings } from "../../codec/http/decode.ts";
import { GZIP_MAGIC } from "../../codec/members/gzip-format.ts";
import { firstBytes } from "../../io/bodies/body.ts";
import { queryEncoderFor } from "../../io/bodies/sniff.ts";
import { MemoryStore } from "../../io/bodies/store.ts";
import { decodeText } from "../../io/bodies/text.ts";
import { linksInCss, linksInHtml, linksInSitemap, refreshTarget } from "../../markup/links.ts";
import { MiB, startsWith } from "../../platform/bytes.ts";
import type { GivenLinks } from "./given-links.ts";

/** A page, a style sheet or a sitemap. It can be sent to another thread. */
export interface Linking {
  url: string;
  content: Uint8Array;
  contentType: string;
  /** Its `Refresh` header. */
  refresh: string;
  isSitemap: boolean;
  /** Pages with the same purpose make the same use of a link, so one that was given for it before may be left out. */
  purpose: string;
}

/** Absolute HTTP URLs, as they would be sent. */
export interface FoundLinks {
  pages: string[];
  requisites: string[];
  sitemaps: string[];
  isNofollow?: boolean;
}

/** No page, style sheet or sitemap is larger. */
export const CONTENT_LIMIT = 64 * MiB;

/** A sitemap is often a gzip file. */
async function withoutGzip(bytes: Uint8Array): Promise<Uint8Array> {
  if (!startsWith(bytes, GZIP_MAGIC)) return bytes;
  return (await firstBytes(removeCodings(["gzip"], new MemoryStore(bytes).chunks(0, bytes.length)), CONTENT_LIMIT))
    .bytes;
}

const hasWideQuery = (address: string) => address.includes("?") && /^[^?#]*\?[^#]*[^\0-\x7f]/.test(address);

function resolveAll(addresses: Iterable<string>, base: string, isRepeat?: (address: string) => boolean): string[] {
  // Most links of a long page differ only in their fragments.
  return [...new Set(Array.from(addresses, withoutFragment))]
    .filter((address) => !isRepeat?.(address))
    .map((address) => parseUrl(address, base)?.href ?? "")
    .filter((url) => /^https?:/.test(url))
    .map(withoutUserInfo);
}

/** `given` remembers links between calls, since the pages of a site have most of theirs in common. */
export async function findLinks(linking: Linking, given: GivenLinks): Promise<FoundLinks> {
  const { url, content, contentType, refresh, isSitemap, purpose } = linking;
  if (isSitemap) {
    const { pages, sitemaps } = linksInSitemap(await decodeText(await withoutGzip(content)));
    return { pages: resolveAll(pages, url), requisites: [], sitemaps: resolveAll(sitemaps, url) };
  }
  const text = await decodeText(content, { contentType });
  const { base, pages, requisites, isNofollow } = /css/i.test(contentType) ? linksInCss(text) : linksInHtml(text);
  const target = refreshTarget(refresh);
  if (target) pages.add(target);
  const needEncoding = /html/i.test(contentType)
    ? [pages, requisites].filter((set) => [...set].some(hasWideQuery))
    : [];
  for (const addresses of needEncoding) {
    const encode = await queryEncoderFor(content, contentType);
    for (const address of [...addresses].filter(hasWideQuery)) {
      addresses.delete(address);
      addresses.add(
        withoutFragment(address)
          .trim()
          .replace(/(?<=\?).*/s, encode),
      );
    }
  }
  const baseUrl = (base && parseUrl(base, url)?.href) || url;
  const resolveNew = (addresses: Set<string>, kind: string) =>
    resolveAll(addresses, baseUrl, given.repeatTest(baseUrl, `${purpose} ${kind}`));
  return {
    pages: resolveNew(pages, isNofollow ? "nofollow" : "page"),
    requisites: resolveNew(requisites, "requisite"),
    sitemaps: [],
    isNofollow,
  };
}
