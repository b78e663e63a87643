// Puts safe pages into a sandboxed frame. They have no script, so the viewer itself hears their clicks and keys.

import { parseUrl } from "../rows/keys.ts";
import { readableUrl } from "../rows/readable-url.ts";
import { element } from "../ui/dom.ts";
import { ADDRESS, INLINE_PAGE } from "./allowed.ts";
import type { SafePage } from "./markup.ts";
import { escaped, rewriteHtml } from "./markup.ts";
import type { Resources } from "./resources.ts";

const POLICY = "default-src 'none'; style-src 'unsafe-inline' data:; img-src data:; font-src data:; form-action 'none'";
/** The most frames in one preview. */
const FRAME_LIMIT = 40;
const DEEPEST_FRAME = 2;

export interface PreviewEvents {
  onLink(address: string): void;
  /** The pointer or the focus has come to a link, or has left it. */
  onPoint(address: string | undefined): void;
}

type Frame = HTMLIFrameElement;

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
  #frames = 0;

  constructor(resources: Resources, events: PreviewEvents) {
    this.#resources = resources;
    this.#events = events;
    // This lets the viewer reach in. With no script there, nothing can reach out.
    this.frame.setAttribute("sandbox", "allow-same-origin");
  }

  /** The frame must be in the viewer's page by now. */
  async show(page: SafePage, base: string | undefined, fragment?: string): Promise<void> {
    const shown = await this.#fill(this.frame, page, base, 0);
    if (shown && fragment) scrollToFragment(shown, fragment);
  }

  async #fill(
    frame: Frame,
    { root, isQuirky }: SafePage,
    base: string | undefined,
    depth: number,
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
    this.#listen(view, page);
    page.replaceChild(root, page.documentElement);
    await Promise.all(allIn(page, "iframe, frame").map((inner) => this.#fillInner(inner as Frame, base, depth)));
    return page;
  }

  async #fillInner(frame: Frame, outerBase: string | undefined, depth: number): Promise<void> {
    const inline = frame.getAttribute(INLINE_PAGE);
    const url = parseUrl(frame.getAttribute(ADDRESS) ?? undefined);
    if (inline === null && (!url || /^(about|javascript):/.test(url.href))) return;
    const isAllowed = this.#frames++ < FRAME_LIMIT && depth < DEEPEST_FRAME;
    const found = !isAllowed
      ? undefined
      : url
        ? await this.#resources.framed(url, depth)
        : { html: decodeURIComponent(inline ?? "") };
    const excuse = isAllowed ? "This frame is not in the archive, or is too large" : "This frame is not shown";
    const address = escaped(url?.href.slice(0, 500) ?? "");
    const { html, url: base = outerBase } = found ?? {
      html: `<p style="font:13px sans-serif">${excuse}: <a href="${address}">${address}</a>`,
    };
    await this.#fill(frame, await rewriteHtml(html, this.#resources.scope(base, depth + 1)), base, depth + 1);
  }

  #listen(view: Window, page: Document): void {
    const { onLink, onPoint } = this.#events;
    const addressAt = (event: Event) => linkAt(event)?.getAttribute(ADDRESS) ?? undefined;
    for (const type of ["click", "auxclick"] as const) {
      view.addEventListener(type, (event) => {
        if (!linkAt(event) || event.button > 1) return;
        event.preventDefault();
        const address = addressAt(event);
        if (address?.startsWith("#")) scrollToFragment(page, address);
        else if (address) onLink(address);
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
