// Writes a parsed document out again, from allowed names and escaped text alone. Every tag in the result is written
// here, so however differently a browser parses it the second time, no other element or attribute can appear.

import { refreshTarget } from "../../content/index.ts";
import { mimeOf } from "../rows/batch.ts";
import { parseUrl } from "../rows/keys.ts";
import {
  ADDRESS,
  ATTRIBUTES,
  CSS_ATTRIBUTES,
  CUSTOM_ELEMENT,
  DROPPED,
  ELEMENTS,
  INLINE_PAGE,
  PLAYERS,
  TARGET,
  VOID_ELEMENTS,
} from "./allowed.ts";
import { rewriteCss } from "./css.ts";
import { purifiedPage, purifiedSvg } from "./purify.ts";
import type { Scope } from "./scope.ts";

type Part = string | Promise<string>;

const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";
const XHTML = "application/xhtml+xml";
const DATA_ATTRIBUTE = /^(?:data-(?!archived-)|aria-)[a-z\d-]+$/;
const PLACEHOLDER_STYLE =
  "display:inline-block;padding:1em;border:1px dashed #888;font:13px sans-serif;color:#245fd0;background:#f5f6f8";

const entity = (character: string) => `&#${character.charCodeAt(0)};`;
export const escaped = (text: string) => (/[&<>"]/.test(text) ? text.replace(/[&<>"]/g, entity) : text);
const attribute = (name: string, value: string | undefined) =>
  value === undefined ? "" : ` ${name}="${escaped(value)}"`;

// In a form, a field named "lastChild" or "localName" hides the property of that name.
const own = <Name extends keyof Element>(node: Node, name: Name): Element[Name] =>
  node instanceof HTMLFormElement ? Reflect.get(Element.prototype, name, node) : (node as Element)[name];

/** All that an image offers, likeliest first. Lazy loaders keep the true address aside, for a script to put in. */
function imageAddresses(image: Element): Set<string> {
  const parent = image.parentElement;
  const sources = parent instanceof HTMLPictureElement ? Array.from(parent.querySelectorAll("source")) : [];
  const sets = [image, ...sources].map((element) => element.getAttribute("srcset") ?? "").join(" ");
  const candidates = sets.replace(/\s[\d.]+[wx]\b/g, " ").match(/[^\s,]\S*[^\s,]/g) ?? [];
  return new Set([image.getAttribute("data-src") ?? "", image.getAttribute("src") ?? "", ...candidates]);
}

class MarkupWriter {
  readonly parts: Part[] = [];
  goesOnTo?: string;
  /** The frame that `<base>` names for links. */
  #baseTarget?: string;
  readonly #scope: Scope;
  readonly #isXml: boolean;

  constructor(scope: Scope, isXml: boolean) {
    this.#scope = scope;
    this.#isXml = isXml;
  }

  /** Writes what comes before the element's children. Gives what follows them, or undefined to skip them. */
  open(element: Element): string | undefined {
    const name = own(element, "localName");
    if (name === "style" || name === "link") return void this.#style(element);
    if (name === "base") this.#baseTarget ??= element.getAttribute("target") ?? undefined;
    if (name === "meta") return void this.#refresh(element);
    if (PLAYERS.has(name)) return void this.#player(element, name);
    // Such a template is shown with no script. Its content stands in for the shadow tree.
    if (name === "template" && element.hasAttribute("shadowrootmode")) return "";
    if (DROPPED.has(name)) return undefined;
    if (!ELEMENTS.has(name) && !CUSTOM_ELEMENT.test(name)) return "";
    this.parts.push(
      `<${name}`,
      this.#isXml ? attribute("xmlns", own(element, "namespaceURI") === HTML ? HTML : SVG) : "",
    );
    let reference: string | undefined;
    for (const key of own(element, "getAttributeNames").call(element)) {
      const value = own(element, "getAttribute").call(element, key) ?? "";
      if (key === "href" || key.endsWith(":href")) reference = value.trim();
      else if (key === "background") this.#image(key, [value]);
      // CSS with no function and no at-rule names no address.
      else if (CSS_ATTRIBUTES.has(key) && !/[(@]/.test(value)) this.parts.push(attribute(key, value));
      else if (CSS_ATTRIBUTES.has(key)) this.#later(rewriteCss(value, this.#scope).then((css) => attribute(key, css)));
      else if (ATTRIBUTES.has(key) || DATA_ATTRIBUTE.test(key)) this.parts.push(attribute(key, value));
    }
    if (name === "img") this.#image("src", imageAddresses(element));
    else if (name.endsWith("frame")) this.#frame(element);
    else if (reference !== undefined) this.#reference(element, name, reference);
    this.parts.push(">");
    if (name === "iframe") return void this.parts.push("</iframe>");
    if (this.#isXml) return `</${name}>`;
    // A parser drops the line feed that opens these.
    if (name === "pre" || name === "textarea") this.parts.push("\n");
    return VOID_ELEMENTS.has(name) ? undefined : `</${name}>`;
  }

  #later(part: Promise<string>): void {
    // If the preview is abandoned, nothing waits for this any more.
    part.catch(() => {});
    this.parts.push(part);
  }

  /** A crawler saves only the candidate that it chose, so each is tried. */
  #image(key: string, addresses: Iterable<string>): void {
    const firstFound = async () => {
      for (const address of addresses) {
        const url = parseUrl(address || undefined, this.#scope.base);
        const data = url && (await this.#scope.dataUrl(url, "image"));
        if (data) return attribute(key, data);
      }
      return "";
    };
    this.#later(firstFound());
  }

  #reference(element: Element, name: string, reference: string): void {
    const fragment = /^#[\w.:%-]*$/.test(reference) ? reference : undefined;
    if (name === "image") this.#image("href", [reference]);
    else if (name === "a" || name === "area")
      this.parts.push(this.#isXml ? "" : this.#link(reference, element.getAttribute("target") ?? this.#baseTarget));
    else if (/^(?:use|textPath|pattern|\w+Gradient)$/.test(name)) this.parts.push(attribute("href", fragment));
  }

  /** The address is only data, which the viewer looks up. A browser would connect to one in `href` at a mere hover. */
  #address(given: string | null | undefined): string {
    const isInPage = given?.startsWith("#");
    return attribute(ADDRESS, isInPage ? (given ?? "") : parseUrl(given ?? undefined, this.#scope.base)?.href);
  }

  #link(given: string | null | undefined, target: string | undefined): string {
    return attribute("href", "#") + this.#address(given) + attribute(TARGET, target);
  }

  /** It stays empty until the viewer fills it. */
  #frame(frame: Element): void {
    const inline = frame.getAttribute("srcdoc");
    this.parts.push(
      inline === null
        ? this.#address(frame.getAttribute("src") || frame.getAttribute("data-src"))
        : attribute(INLINE_PAGE, encodeURIComponent(inline)),
    );
  }

  #placeholder(text: string, address: string | undefined): void {
    if (!this.#isXml)
      this.parts.push(
        `<a style="${PLACEHOLDER_STYLE}"${address ? this.#link(address, "_top") : ""}>${escaped(text)}</a>`,
      );
  }

  #player(player: Element, name: string): void {
    const sources = [player, ...Array.from(player.querySelectorAll("source"))];
    const address =
      sources.map((one) => one.getAttribute("src") ?? one.getAttribute("data")).find(Boolean) ?? undefined;
    const what = { audio: "Sound", video: "Video" }[name] ?? "Embedded content";
    this.#placeholder(address ? `▶ ${what}: open it from the archive` : `${what} that a script would load`, address);
  }

  #refresh(meta: Element): void {
    const target =
      /refresh/i.test(meta.getAttribute("http-equiv") ?? "") && refreshTarget(meta.getAttribute("content") ?? "");
    if (target) this.goesOnTo ??= parseUrl(target, this.#scope.base)?.href;
  }

  #style(element: Element): void {
    const isLinked = /^(?!.*alternate).*\bstylesheet\b/is.test(element.getAttribute("rel") ?? "");
    const url =
      isLinked &&
      !element.hasAttribute("disabled") &&
      parseUrl(element.getAttribute("href") || undefined, this.#scope.base);
    const css =
      element.localName === "style" ? rewriteCss(element.textContent, this.#scope) : url && this.#scope.stylesheet(url);
    if (!css) return;
    // HTML has no escapes inside <style>, but a "<" with a space after it starts no tag.
    const inert = (text = "") => (this.#isXml ? escaped(text) : text.replace(/<(?=[a-z/!?])/gi, "< "));
    const media = attribute("media", element.getAttribute("media") ?? undefined);
    this.#later(css.then((text) => `<style${media}>${inert(text)}</style>`));
  }
}

async function rewrite(root: Element, scope: Scope, writer: MarkupWriter): Promise<string> {
  // Nodes to write and end tags, last first. Recursion could overflow on a deep document.
  const stack: (Node | string)[] = [root];
  for (let count = 0; stack.length; count++) {
    if (count % 64 === 0 && scope.pace.isDue) await scope.pace.rest();
    const item = stack.pop() as Node | string;
    if (typeof item === "string") writer.parts.push(item);
    else if (item instanceof Text) writer.parts.push(escaped(item.data));
    else if (item instanceof Element) {
      const end = writer.open(item);
      if (end === undefined) continue;
      stack.push(end);
      const parent = item instanceof HTMLTemplateElement ? item.content : item;
      for (let child = own(parent, "lastChild"); child; child = own(child, "previousSibling")) stack.push(child);
    }
  }
  let markup = "";
  for (const part of writer.parts) markup += typeof part === "string" ? part : await part;
  return markup;
}

/** A page that is safe to show. */
export interface SafePage {
  root: Element;
  /** Old pages are laid out by old rules. */
  isQuirky: boolean;
  /** Where its `<meta>` would send a browser. */
  goesOnTo?: string;
  /** It had scripts, so it may look incomplete. */
  hasScripts: boolean;
}

/** `DOMParser` itself runs nothing and loads nothing. Faulty XHTML is read as HTML, to show what it can. */
function parse(html: string, contentType: string | undefined): Document {
  const xhtml = mimeOf(contentType) === XHTML && new DOMParser().parseFromString(html, XHTML);
  const isSound = xhtml && !Document.prototype.querySelector.call(xhtml, "parsererror");
  return isSound ? xhtml : new DOMParser().parseFromString(html, "text/html");
}

export async function rewriteHtml(html: string, scope: Scope, contentType?: string): Promise<SafePage> {
  const parsed = parse(html, contentType);
  const base: Element | null = Document.prototype.querySelector.call(parsed, "base[href]");
  const root = Reflect.get(Document.prototype, "documentElement", parsed);
  const stated = base ? parseUrl(base.getAttribute("href") ?? "", scope.base)?.href : undefined;
  const isQuirky = Reflect.get(Document.prototype, "compatMode", parsed) === "BackCompat";
  const writer = new MarkupWriter({ ...scope, base: stated ?? scope.base }, false);
  const markup = await rewrite(root, scope, writer);
  await scope.pace.rest();
  const hasScripts = Document.prototype.querySelector.call(parsed, "script") !== null;
  return {
    root: purifiedPage(`${isQuirky ? "" : "<!doctype html>"}${markup}`),
    isQuirky,
    goesOnTo: writer.goesOnTo,
    hasScripts,
  };
}

/** An image is inert in a page, but not when it is opened in a tab of its own, so it is rewritten too. */
export async function rewriteSvg(svg: string, scope: Scope): Promise<string | undefined> {
  const root = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  return root.localName === "svg" ? purifiedSvg(await rewrite(root, scope, new MarkupWriter(scope, true))) : undefined;
}
