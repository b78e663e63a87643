import { decodeText } from "../../index.ts";
import type { Collection } from "../collection.ts";
import { rewriteHtml } from "../preview/markup.ts";
import { Resources } from "../preview/resources.ts";
import { mimeOf } from "../rows/batch.ts";
import type { Content } from "../worker/records.ts";
import { element } from "./dom.ts";
import { counted } from "./format.ts";
import { hexBlocks, jsonBlocks, lazyBlocks, sourceBlocks } from "./text-views.ts";

export interface BodyToShow {
  collection: Collection;
  row: number;
  url?: string;
  content: Content;
  panel: HTMLElement;
  signal: AbortSignal;
  /** Called if the view lacks a record that the scan may still find. */
  onMissing(): void;
}

const WIDE_HEX = 560;

async function page({ collection, row, url, content, signal, onMissing }: BodyToShow): Promise<Node[]> {
  const resources = new Resources(collection, row, signal);
  const frame = Object.assign(element("iframe"), {
    title: "Preview of the archived page",
    referrerPolicy: "no-referrer",
  });
  // An empty sandbox allows nothing: no script, form, popup, download or access to this page.
  frame.setAttribute("sandbox", "");
  frame.srcdoc = await rewriteHtml(
    await decodeText(content.bytes, { contentType: content.contentType }),
    resources.scope(url),
  );
  const { missing, tooLarge } = resources;
  if (missing.size) onMissing();
  const remarks = [
    "Scripts, links and the network are off.",
    missing.size && `Not in the archive: ${counted(missing.size, "resource")}.`,
    tooLarge.size && `Too large to preview: ${counted(tooLarge.size, "resource")}.`,
  ];
  const note = element("p", "note", remarks.filter(Boolean).join(" "));
  note.title = [...missing, ...tooLarge]
    .slice(0, 20)
    .map((address) => address.slice(0, 200))
    .join("\n");
  return [note, frame];
}

async function image({ collection, row, url, content, signal }: BodyToShow): Promise<Node[]> {
  const src = (await new Resources(collection, row, signal).image({ ...content, url })) ?? "data:,";
  const picture = Object.assign(element("img"), { alt: "The archived image", src });
  try {
    await picture.decode();
  } catch {
    return [element("p", "placeholder", "This browser cannot show these bytes as an image.")];
  }
  const size = `${picture.naturalWidth} × ${picture.naturalHeight} pixels`;
  return [element("p", "note", size), element("div", "picture", picture)];
}

export const BODY_VIEWS = {
  Page: page,
  Image: image,
  JSON: async ({ content, panel, signal }: BodyToShow) => [
    lazyBlocks(jsonBlocks(await decodeText(content.bytes, { contentType: content.contentType })), panel, signal),
  ],
  Source: async ({ content, panel, signal }: BodyToShow) => [
    lazyBlocks(sourceBlocks(await decodeText(content.bytes, { contentType: content.contentType })), panel, signal),
  ],
  Hex: async ({ content, panel, signal }: BodyToShow) => [
    lazyBlocks(hexBlocks(content.bytes, panel.clientWidth < WIDE_HEX ? 8 : 16), panel, signal, "hex"),
  ],
};
export type BodyView = keyof typeof BODY_VIEWS;

/** The views that suit a body, the best first. Servers mislabel, so the bytes have a say. */
export function viewsFor({ bytes, contentType }: Content): BodyView[] {
  if (!bytes.length) return [];
  const mime = mimeOf(contentType);
  const start = String.fromCharCode(...bytes.subarray(0, 512));
  const isText =
    !/[\0-\x08\x0e-\x1a]/.test(start) || /^(?:\xff\xfe|\xfe\xff)/.test(start) || /utf-16/i.test(contentType ?? "");
  if (!isText) {
    const isImage = mime.startsWith("image/") || /^(?:\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP)/s.test(start);
    return isImage ? ["Image", "Hex", "Source"] : ["Hex", "Source"];
  }
  if (mime === "image/svg+xml") return ["Image", "Source", "Hex"];
  if (/html/.test(mime)) return ["Page", "Source", "Hex"];
  if (/json/.test(mime)) return ["JSON", "Source", "Hex"];
  if (/^\s*<(?:!doctype html|html)/i.test(start)) return ["Source", "Page", "Hex"];
  return /^\s*(?:\{\s*"|\[\s*[{["\d])/.test(start) ? ["Source", "JSON", "Hex"] : ["Source", "Hex"];
}
