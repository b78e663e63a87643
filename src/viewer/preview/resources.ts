import { decodeText } from "../../index.ts";
import type { Collection } from "../collection.ts";
import { follow } from "../follow.ts";
import { Pace } from "../pace.ts";
import { mimeOf } from "../rows/batch.ts";
import { payloadRowOf } from "../rows/links.ts";
import type { Content } from "../worker/records.ts";
import { rewriteCss } from "./css.ts";
import { escaped, rewriteSvg } from "./markup.ts";
import type { Scope } from "./scope.ts";

type Resource = Pick<Content, "bytes" | "contentType"> & { url?: string };

export type FramedPage = Omit<Resource, "bytes"> & { html: string };

const RESOURCE_LIMIT = 4 * 1024 * 1024;
/** What one preview may read, and what it may put in. Each use counts, so a page cannot multiply one image. */
const BUDGET = 16 * 1024 * 1024;
const NESTING_LIMIT = 4;
const READS_AT_ONCE = 4;
const RASTER = /^image\/(?:png|jpeg|gif|webp|avif|bmp|x-icon)$/;

function toDataUrl(content: BlobPart, type: string): Promise<string> {
  const reader = new FileReader();
  return new Promise((resolve, reject) => {
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(new Blob([content], { type }));
  });
}

/** A page's own data URLs are opened, because they can hold anything that a record can. */
function fromDataUrl({ href }: URL): Resource | undefined {
  const [, contentType, data] = /^data:([^,]*),([^#]*)/.exec(href) ?? [];
  if (data === undefined) return undefined;
  try {
    const raw = data.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    const text = /;\s*base64$/i.test(contentType) ? atob(raw) : raw;
    return { contentType, bytes: new Uint8Array(text.length).map((_, at) => text.charCodeAt(at)) };
  } catch {
    return undefined;
  }
}

/** Finds the styles, images and fonts of one preview in the archive, and makes safe copies of them. */
export class Resources {
  readonly missing = new Set<string>();
  readonly tooLarge = new Set<string>();
  readonly #collection: Collection;
  readonly #pageRow: number;
  readonly #signal: AbortSignal;
  readonly #pace: Pace;
  readonly #loaded = new Map<string, Promise<Resource | undefined>>();
  readonly #lanes: Promise<unknown>[] = [];
  #read = 0;
  #used = 0;

  constructor(collection: Collection, pageRow: number, signal: AbortSignal) {
    this.#collection = collection;
    this.#pageRow = pageRow;
    this.#signal = signal;
    this.#pace = new Pace(signal);
  }

  scope(base: string | undefined, depth = 0): Scope {
    const stylesheet = async (url: URL) => {
      const sheet = await this.#use(url, depth);
      return (
        sheet &&
        rewriteCss(
          await decodeText(sheet.bytes, { contentType: sheet.contentType }),
          this.scope(sheet.url ?? base, depth + 1),
        )
      );
    };
    const dataUrl: Scope["dataUrl"] = async (url, kind) => {
      if (kind === "stylesheet") return toDataUrl((await stylesheet(url)) ?? "", "text/css;charset=utf-8");
      const image = await this.#use(url, depth);
      return image && this.image(image, depth + 1);
    };
    return { base, pace: this.#pace, stylesheet, dataUrl };
  }

  /** Browsers tell raster formats and fonts by their bytes, and never take an image type for a document. */
  async image(image: Resource, depth = 0): Promise<string | undefined> {
    const mime = mimeOf(image.contentType);
    if (mime !== "image/svg+xml") return toDataUrl(image.bytes, RASTER.test(mime) ? mime : "image/png");
    const svg = await rewriteSvg(
      await decodeText(image.bytes, { contentType: image.contentType }),
      this.scope(image.url, depth),
    );
    return svg && toDataUrl(svg, mime);
  }

  /** What a frame shows, as a page. `depth` is that of the page which has the frame. */
  async framed(url: URL, depth: number): Promise<FramedPage | undefined> {
    const found = await this.#use(url, depth);
    if (!found) return undefined;
    const { bytes, contentType } = found;
    const mime = mimeOf(contentType);
    const tag = mime.startsWith("image/") ? "img" : "embed";
    if (mime && !/html|^text\/plain/.test(mime)) return { html: `<${tag} src="${escaped(url.href)}">` };
    const text = await decodeText(bytes, { contentType });
    return { html: mime === "text/plain" ? `<pre>${escaped(text)}` : text, url: found.url, contentType };
  }

  async #use(url: URL, depth: number): Promise<Resource | undefined> {
    if (depth >= NESTING_LIMIT) return undefined;
    if (!this.#loaded.has(url.href)) this.#loaded.set(url.href, this.#load(url));
    const resource = await this.#loaded.get(url.href);
    if (!resource) return undefined;
    // The least cost bounds the number of uses too.
    const cost = Math.max(resource.bytes.length, 1024);
    if (this.#used + cost > BUDGET) return void this.tooLarge.add(url.href);
    this.#used += cost;
    while (this.#pace.isDue) await this.#pace.rest();
    return resource;
  }

  async #load(url: URL): Promise<Resource | undefined> {
    if (url.protocol === "data:") return fromDataUrl(url);
    const lane = this.#loaded.size % READS_AT_ONCE;
    const found = Promise.resolve(this.#lanes[lane]).then(() => this.#find(url));
    // A damaged resource is as good as missing, and must not cost the whole preview.
    const settled = found.catch(() => void this.missing.add(url.href));
    this.#lanes[lane] = settled;
    return settled;
  }

  async #find(wanted: URL): Promise<Resource | undefined> {
    const { store, reader } = this.#collection;
    while (this.#pace.isDue) await this.#pace.rest();
    const { url, row: capture } = await follow(this.#collection, wanted, this.#pageRow, this.#signal);
    const isGood = capture !== undefined && !(store.facets.status.get(capture) >= "4");
    const row = isGood ? await payloadRowOf(store, capture) : undefined;
    if (row === undefined) return void this.missing.add(wanted.href);
    const limit = Math.max(Math.min(RESOURCE_LIMIT, BUDGET - this.#read), 0);
    const content = await reader.run("content", { place: store.place(row), limit }, this.#signal);
    if (content.isCut) return void this.tooLarge.add(wanted.href);
    this.#read += content.bytes.length;
    return { ...content, url: url.href };
  }
}
