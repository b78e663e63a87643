import { plainMarkupWithout, walkMarkup } from "./walk.ts";

/** The addresses in a page or a style sheet, as they are spelled. */
export interface Links {
  /** What the others are relative to, if not to the page itself. */
  base?: string;
  /** Where a reader can go. */
  pages: Set<string>;
  /** What it needs to be shown. */
  requisites: Set<string>;
  /** It asks robots not to follow its links. */
  isNofollow?: boolean;
}

const URL_ATTRIBUTES = new Set(["href", "xlink:href", "src", "data-src", "poster", "background", "lowsrc"]);
const SET_ATTRIBUTES = new Set(["srcset", "imagesrcset", "data-srcset"]);
const REQUISITE_RELATION =
  /(^|\s)(stylesheet|(apple-touch-|mask-)?icon(-precomposed)?|(module)?preload|manifest)(\s|$)/i;
const NO_DOCUMENT_RELATION = /(^|\s)(preconnect|dns-prefetch)(\s|$)/i;
const ADDRESS_ATTRIBUTES = new Set([...URL_ATTRIBUTES, ...SET_ATTRIBUTES]);
/** Any attribute of these may say what their address is for. */
const DESCRIBING_ELEMENTS = new Set(["meta", "link"]);
/** An address in a style needs a bracket or `@import`, either of which may be written as an entity. */
const LINKLESS = plainMarkupWithout(
  [...DESCRIBING_ELEMENTS, "object"].join("|"),
  `(?:${[...ADDRESS_ATTRIBUTES, "srcdoc"].join("|")})=|style="[^"(@&]*[(@&]`,
);

/** A comment, a name that takes an address, a closing bracket, or a string. */
const CSS_TOKEN =
  /\/\*[\s\S]*?(?:\*\/|$)|\burl\(\s*(?!["'\s])((?:[^)\\\s]|\\[\s\S]){0,9999})[^)]*\)?|(@import|\burl\(|image-set\(|[();])|"((?:[^"\\\n]|\\[\s\S]){0,9999})[^"\n]*"?|'((?:[^'\\\n]|\\[\s\S]){0,9999})[^'\n]*'?/gi;

function unescapeCss(text: string): string {
  return text.replace(
    /\\(?:([\da-f]{1,6})\s?|([\s\S]))/gi,
    (_, hex, other) => other ?? String.fromCodePoint(Math.min(Number.parseInt(hex, 16), 0x10ffff)),
  );
}

export function linksInCss(css: string, links: Links = { pages: new Set(), requisites: new Set() }): Links {
  /** For each open bracket, whether a string in it is an address. */
  const brackets: boolean[] = [];
  let isImport = false;
  for (const [, bare, mark, double, single] of css.matchAll(CSS_TOKEN)) {
    const address = bare ?? ((brackets.at(-1) ?? isImport) ? (double ?? single) : undefined);
    if (address) links.requisites.add(unescapeCss(address));
    if (mark === ")") brackets.pop();
    else if (mark?.endsWith("(")) brackets.push(mark !== "(");
    else if (mark) isImport = mark !== ";";
  }
  return links;
}

/** An address may have commas in it, so only one at its end, or after its size, parts it from the next. */
function addressesInSet(set: string): string[] {
  return Array.from(set.matchAll(/([^\s,]\S*[^\s,]|[^\s,])(?:,+(?=\s|$)|[^,]*)/g), ([, address]) => address);
}

/** The address in a `Refresh` header or `<meta>`. */
export function refreshTarget(content: string): string | undefined {
  return /^\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(\S.*))/i.exec(content)?.slice(1).find(Boolean);
}

/** The links of HTML or SVG. */
export function linksInHtml(html: string, isSrcdoc = false): Links {
  const links: Links = { pages: new Set(), requisites: new Set() };
  let style: string | undefined;
  let isNofollow = false;

  function readMeta(attributes: Map<string, string>): void {
    const content = attributes.get("content") ?? "";
    const target = attributes.get("http-equiv")?.toLowerCase() === "refresh" && refreshTarget(content);
    if (target) links.pages.add(target);
    isNofollow ||= attributes.get("name")?.toLowerCase() === "robots" && /\b(nofollow|none)\b/i.test(content);
  }

  function readAttributes(tag: string, attributes: Map<string, string>): void {
    const relation = attributes.get("rel") ?? "";
    const isPage = tag === "a" || tag === "area" || (tag === "link" && !REQUISITE_RELATION.test(relation));
    for (const [name, value] of attributes) {
      if (name === "style") linksInCss(value, links);
      else if (SET_ATTRIBUTES.has(name)) for (const address of addressesInSet(value)) links.requisites.add(address);
      else if (name === "srcdoc")
        for (const address of linksInHtml(value, true).requisites) links.requisites.add(address);
      else if (tag === "base") links.base ??= name === "href" ? value : undefined;
      else if ((URL_ATTRIBUTES.has(name) || name === "data") && !NO_DOCUMENT_RELATION.test(relation))
        links[isPage ? "pages" : "requisites"].add(value);
    }
  }

  walkMarkup(html, {
    skips: LINKLESS,
    onAnchor: (href) => links.pages.add(href),
    wantsAttribute: (tag, name) =>
      ADDRESS_ATTRIBUTES.has(name) ||
      name === "style" ||
      (name === "srcdoc" && !isSrcdoc) ||
      DESCRIBING_ELEMENTS.has(tag) ||
      (tag === "object" && name === "data"),
    onOpen(tag, attributes) {
      style = tag === "style" ? "" : undefined;
      if (attributes && tag === "meta") readMeta(attributes);
      else if (attributes) readAttributes(tag, attributes);
    },
    wantsText: () => style !== undefined,
    onText: (text) => (style += text),
    onClose() {
      if (style) linksInCss(style, links);
      style = undefined;
    },
  });
  return isNofollow ? { ...links, isNofollow } : links;
}

/** The pages that a sitemap lists, and the sitemaps that an index of them does. It may also be a plain list. */
export function linksInSitemap(text: string): { pages: string[]; sitemaps: string[] } {
  const found = { pages: [] as string[], sitemaps: [] as string[] };
  if (!/^\s*</.test(text)) return { ...found, pages: text.match(/^https?:\/\/\S+/gim) ?? [] };
  let list = found.pages;
  let address: string | undefined;
  const events = {
    onOpen(tag: string) {
      if (/(^|:)sitemapindex$/.test(tag)) list = found.sitemaps;
      address = /^(?!image:|video:)(\w+:)?loc$/.test(tag) ? "" : undefined;
    },
    wantsText: () => address !== undefined,
    onText: (part: string) => (address += part),
    onClose() {
      if (address) list.push(address.trim());
      address = undefined;
    },
  };
  walkMarkup(text, events, true);
  return found;
}
