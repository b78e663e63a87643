// Puts safe pages into a sandboxed frame. They have no script, so the viewer itself hears their clicks and keys.

import { parseUrl } from "../rows/keys.ts";
import { readableUrl } from "../rows/readable-url.ts";
import { element } from "../ui/dom.ts";
import { ADDRESS, INLINE_PAGE, TARGET } from "./allowed.ts";
import type { SafePage } from "./markup.ts";
import { escaped, rewriteHtml } from "./markup.ts";
import type { FramedPage, Resources } from "./resources.ts";

const POLICY = "default-src 'none'; style-src 'unsafe-inline' data:; img-src data:; font-src data:; form-action 'none'";
/** The most frames in one preview. */
const FRAME_LIMIT = 40;
const DEEPEST_FRAME = 2;

/** Where a reader is in a page. */
export interface PagePlace {
  fragment?: string;
  /** It outranks the fragment. */
  scroll?: number;
  /** The addresses that links have put into frames, by each frame's path of numbers, such as "/1/0". */
  frames?: Record<string, string>;
}

export interface PreviewEvents {
  onLink(address: string): void;
  /** A link is about to move the page to a fragment, or has filled one of its frames. */
  onMove(place: PagePlace): void;
  /** The pointer or the focus has come to a link, or has left it. */
  onPoint(address: string | undefined): void;
}

type Frame = HTMLIFrameElement;

/** That of the page which has the frame. */
const depthOf = (path: string) => path.split("/").length - 2;

// A page's elements can hide any property of their document, or of their form, by taking its name.
const allIn = (page: Document, selector: string) =>
  Array.from(Document.prototype.querySelectorAll.call(page, selector));
const linkAt = (event: Event) =>
  (event.composedPath() as Element[]).find(({ localName }) => localName === "a" || localName === "area");

function scrollToFragment(page: Document, fragment: string): void {
  const names = [fragment.slice(1), readableUrl(fragment.slice(1))].map((name) => CSS.escape(name)).filter(Boolean);
  const [target] = names.flatMap((name) => allIn(page, `#${name}, a[name=${name}]`));
  const view = Reflect.get(Document.prototype, "defaultView", page);
  if (target) view?.scrollBy(0, Element.prototype.getBoundingClientRect.call(target).top);
  else if (/^#(top)?$/i.test(fragment)) view?.scrollTo(0, 0);
}

/** One preview: a frame in which no script, form, popup or download is allowed, and the frames in that. */
export class Preview {
  readonly frame = Object.assign(element("iframe"), {
    title: "Preview of the archived page",
    referrerPolicy: "no-referrer",
  });
  readonly #resources: Resources;
  readonly #events: PreviewEvents;
  /** The frames inside, with their paths. */
  readonly #paths = new Map<Frame, string>();
  #moved: PagePlace["frames"];

  constructor(resources: Resources, events: PreviewEvents) {
    this.#resources = resources;
    this.#events = events;
    // This lets the viewer reach in. With no script there, nothing can reach out.
    this.frame.setAttribute("sandbox", "allow-same-origin");
  }

  /** The frame must be in the viewer's page by now. */
  async show(page: SafePage, base: string | undefined, { fragment, scroll, frames }: PagePlace): Promise<void> {
    this.#moved = frames;
    const shown = await this.#fill(this.frame, page, base, "");
    if (scroll !== undefined) this.frame.contentWindow?.scrollTo({ top: scroll, behavior: "instant" });
    else if (shown && fragment) scrollToFragment(shown, fragment);
  }

  async #fill(
    frame: Frame,
    { root, isQuirky }: SafePage,
    base: string | undefined,
    path: string,
  ): Promise<Document | undefined> {
    // Older versions of Firefox load a new frame's blank page a moment later.
    if (frame.contentDocument?.readyState !== "complete")
      await new Promise((resolve) => frame.addEventListener("load", resolve, { once: true }));
    const [page, view] = [frame.contentDocument, frame.contentWindow];
    if (!page || !view) return undefined;
    // Unlike `srcdoc`, this can give quirks mode.
    page.open();
    page.write(`${isQuirky ? "" : "<!doctype html>"}<meta http-equiv="Content-Security-Policy" content="${POLICY}">`);
    page.close();
    this.#listen(frame, view, page);
    page.replaceChild(root, page.documentElement);
    await Promise.all(
      allIn(page, "iframe, frame").map((inner, at) => this.#fillInner(inner as Frame, base, `${path}/${at}`)),
    );
    return page;
  }

  async #fillInner(frame: Frame, outerBase: string | undefined, path: string): Promise<void> {
    const moved = this.#moved?.[path];
    const inline = moved ? null : frame.getAttribute(INLINE_PAGE);
    const url = parseUrl(moved ?? frame.getAttribute(ADDRESS) ?? undefined);
    const isAllowed = this.#paths.size < FRAME_LIMIT && depthOf(path) < DEEPEST_FRAME;
    if (isAllowed) this.#paths.set(frame, path);
    if (inline === null && (!url || /^(about|javascript):/.test(url.href))) return;
    const found = !isAllowed
      ? undefined
      : url
        ? await this.#resources.framed(url, depthOf(path))
        : { html: decodeURIComponent(inline ?? ""), url: outerBase };
    const address = url?.href ?? "";
    const excuse = this.#resources.missing.has(address) ? "is not in the archive" : "is not shown here";
    const link = `<a href="${escaped(address)}" target="_top">${escaped(address.slice(0, 500))}</a>`;
    await this.#showIn(frame, found ?? { html: `<p style="font:13px sans-serif">This frame ${excuse}: ${link}` }, url);
  }

  async #showIn(frame: Frame, { html, url: base, contentType }: FramedPage, wanted: URL | undefined): Promise<void> {
    const path = this.#paths.get(frame) ?? "";
    const page = await rewriteHtml(html, this.#resources.scope(base, depthOf(path) + 1), contentType);
    const shown = await this.#fill(frame, page, base, path);
    if (shown && wanted?.hash) scrollToFragment(shown, wanted.hash);
  }

  /** Fills the frame that a link in `from` is for. Any other link is for the viewer to open. */
  async #open(address: string, target: string, from: Frame): Promise<void> {
    const isNamed = (frame: Frame) => frame.isConnected && frame.name === target;
    const frame = /^(_self)?$/i.test(target) ? from : [...this.#paths.keys()].findLast(isNamed);
    const [path, url] = [frame && this.#paths.get(frame), parseUrl(address)];
    const found = path && url && (await this.#resources.framed(url, depthOf(path)));
    if (!found) return this.#events.onLink(address);
    const others = Object.entries(this.#moved ?? {}).filter(([other]) => !other.startsWith(`${path}/`));
    this.#moved = { ...Object.fromEntries(others), [path]: address };
    this.#events.onMove({ frames: this.#moved });
    await this.#showIn(frame as Frame, found, url);
  }

  #listen(frame: Frame, view: Window, page: Document): void {
    const { onMove, onPoint } = this.#events;
    const addressAt = (event: Event) => linkAt(event)?.getAttribute(ADDRESS) ?? undefined;
    for (const type of ["click", "auxclick"] as const) {
      view.addEventListener(type, (event) => {
        if (!linkAt(event) || event.button > 1) return;
        event.preventDefault();
        const address = addressAt(event);
        if (address?.startsWith("#")) {
          if (frame === this.frame) onMove({ fragment: address, frames: this.#moved });
          scrollToFragment(page, address);
        } else if (address) {
          // It fails only when the preview has been left.
          this.#open(address, linkAt(event)?.getAttribute(TARGET) ?? "", frame).catch(() => {});
        }
      });
    }
    for (const type of ["mouseover", "focusin"]) view.addEventListener(type, (event) => onPoint(addressAt(event)));
    const passOn = (event: Event, copy: Event) => this.frame.dispatchEvent(copy) || event.preventDefault();
    view.addEventListener("keydown", (event) => {
      if (!/^(input|textarea)$/.test(`${(event.target as Element).localName}`) || event.key === "Escape")
        passOn(event, new KeyboardEvent(event.type, event));
    });
    for (const type of ["dragover", "drop"] as const)
      view.addEventListener(type, (event) => passOn(event, new DragEvent(type, event)));
  }
}
