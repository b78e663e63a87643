// Writes a parsed document out again, from allowed names and escaped text alone. Every tag in the result is written
// here, so however differently a browser parses it the second time, no other element or attribute can appear.
import { parseUrl } from "../rows/keys.ts";
import { ATTRIBUTES, CSS_ATTRIBUTES, DROPPED, ELEMENTS, VOID_ELEMENTS } from "./allowed.ts";
import { rewriteCss } from "./css.ts";
import type { Scope } from "./scope.ts";

type Part = string | Promise<string>;

const SVG = "http://www.w3.org/2000/svg";
const DATA_ATTRIBUTE = /^(?:data|aria)-[a-z\d-]+$/;
const CUSTOM_ELEMENT = /^[a-z][a-z\d]*-[a-z\d-]+$/;

const entity = (character: string) => `&#${character.charCodeAt(0)};`;
const escaped = (text: string) => (/[&<>"]/.test(text) ? text.replace(/[&<>"]/g, entity) : text);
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
  readonly #scope: Scope;
  readonly #isXml: boolean;

  constructor(scope: Scope, isXml: boolean) {
    this.#scope = scope;
    this.#isXml = isXml;
  }

  /** Writes what comes before the element's children. Gives what follows them, or undefined to skip them. */
  open(element: Element, isRoot: boolean): string | undefined {
    const name = own(element, "localName");
    if (name === "style" || name === "link") return void this.#style(element);
    if (DROPPED.has(name)) return undefined;
    if (!ELEMENTS.has(name) && !CUSTOM_ELEMENT.test(name)) return "";
    this.parts.push(`<${name}`, this.#isXml && isRoot ? attribute("xmlns", SVG) : "");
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
    else if (reference !== undefined) this.#reference(name, reference);
    this.parts.push(">");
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

  #reference(name: string, reference: string): void {
    const fragment = /^#[\w.:%-]*$/.test(reference) ? reference : undefined;
    if (name === "image") this.#image("href", [reference]);
    // A link keeps its looks, but can lead only to a place in the preview itself.
    else if (name === "a") this.parts.push(this.#isXml ? "" : attribute("href", `about:srcdoc${fragment ?? "#-"}`));
    else if (/^(?:use|textPath|pattern|\w+Gradient)$/.test(name)) this.parts.push(attribute("href", fragment));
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

async function rewrite(root: Element, scope: Scope, isXml: boolean): Promise<string> {
  const writer = new MarkupWriter(scope, isXml);
  // Nodes to write and end tags, last first. Recursion could overflow on a deep document.
  const stack: (Node | string)[] = [root];
  for (let count = 0; stack.length; count++) {
    if (count % 64 === 0 && scope.pace.isDue) await scope.pace.rest();
    const item = stack.pop() as Node | string;
    if (typeof item === "string") writer.parts.push(item);
    else if (item instanceof Text) writer.parts.push(escaped(item.data));
    else if (item instanceof Element) {
      const end = writer.open(item, item === root);
      if (end === undefined) continue;
      stack.push(end);
      for (let child = own(item, "lastChild"); child; child = own(child, "previousSibling")) stack.push(child);
    }
  }
  let markup = "";
  for (const part of writer.parts) markup += typeof part === "string" ? part : await part;
  return markup;
}

const POLICY = "default-src 'none'; style-src 'unsafe-inline' data:; img-src data:; font-src data:; form-action 'none'";

/** A page for a sandboxed frame. `DOMParser` itself runs nothing and loads nothing. */
export async function rewriteHtml(html: string, scope: Scope): Promise<string> {
  const parsed = new DOMParser().parseFromString(html, "text/html");
  const base: Element | null = Document.prototype.querySelector.call(parsed, "base[href]");
  const root = Reflect.get(Document.prototype, "documentElement", parsed);
  const stated = base ? parseUrl(base.getAttribute("href") ?? "", scope.base)?.href : undefined;
  const head = `<meta http-equiv="Content-Security-Policy" content="${POLICY}">`;
  return `<!doctype html>${head}${await rewrite(root, { ...scope, base: stated ?? scope.base }, false)}`;
}

/** An image is inert in a page, but not when it is opened in a tab of its own, so it is rewritten too. */
export async function rewriteSvg(svg: string, scope: Scope): Promise<string | undefined> {
  const root = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  return root.localName === "svg" ? rewrite(root, scope, true) : undefined;
}
