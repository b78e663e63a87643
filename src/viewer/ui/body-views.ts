import { filetypemime } from "magic-bytes.js";
import { decodeText } from "../../index.ts";
import { JobRunner } from "../job-runner.ts";
import type { PagePlace } from "../preview/frame.ts";
import { Preview } from "../preview/frame.ts";
import { rewriteHtml } from "../preview/markup.ts";
import { Resources } from "../preview/resources.ts";
import { mimeOf } from "../rows/batch.ts";
import type { Content } from "../worker/records.ts";
import { button, element } from "./dom.ts";
import { downloadBody } from "./downloads.ts";
import { counted } from "./format.ts";
import { shortened } from "./heads.ts";
import type { OpenRecord } from "./summary.ts";
import { hexBlocks, jsonBlocks, sourceBlocks, textBox } from "./text-views.ts";

export interface BodyToShow {
  open: OpenRecord;
  content: Content;
  /** The one that the user has chosen, if any. */
  charset?: string;
  place: PagePlace;
  onMove(place: PagePlace): void;
  panel: HTMLElement;
  signal: AbortSignal;
  follow(address: string): void;
  /** Called if the view lacks a record that a scan may still find. */
  onMissing(): void;
}

/** What a view puts into the panel, and what it does once that is in the page. */
export interface Drawn {
  nodes: Node[];
  finish?(): Promise<void>;
}

const WIDE_HEX = 560;
/** A larger video would have to be copied before it could start. */
const LARGEST_PLAYED = 500_000_000;

const textOf = ({ content, charset }: BodyToShow) =>
  decodeText(content.bytes, { contentType: content.contentType, charset });

async function page(shown: BodyToShow): Promise<Drawn> {
  const { collection, row, description } = shown.open;
  const resources = new Resources(collection, row, shown.signal);
  const safe = await rewriteHtml(await textOf(shown), resources.scope(description.url), shown.content.contentType);
  const remarks = element("span");
  const pointed = Object.assign(element("p", "pointed"), { hidden: true });
  const preview = new Preview(resources, {
    onLink: shown.follow,
    onMove: shown.onMove,
    onPoint: (address) => Object.assign(pointed, { hidden: !address, textContent: shortened(address ?? "") }),
  });
  const { goesOnTo } = safe;
  const onward =
    goesOnTo !== undefined && button("link", `It goes on to ${shortened(goesOnTo)}`, () => shown.follow(goesOnTo));
  const note = element("p", "note", remarks, " ", onward);
  function remark(): void {
    const { missing, tooLarge } = resources;
    if (missing.size) shown.onMissing();
    const sentences = [
      safe.hasScripts
        ? "Scripts and the network are off; to run this page’s scripts, use “warc-streams proxy --replay only”."
        : "Scripts and the network are off.",
      missing.size && `Not in the archive: ${counted(missing.size, "resource")}.`,
      tooLarge.size && `Too large to preview: ${counted(tooLarge.size, "resource")}.`,
    ];
    remarks.textContent = sentences.filter(Boolean).join(" ");
    remarks.title = [...missing, ...tooLarge]
      .slice(0, 20)
      .map((address) => address.slice(0, 200))
      .join("\n");
  }
  remark();
  return {
    nodes: [note, preview.frame, pointed],
    finish: () => preview.show(safe, description.url, shown.place).then(remark),
  };
}

async function image({ open: { collection, row, description }, content, signal }: BodyToShow): Promise<Drawn> {
  const src = (await new Resources(collection, row, signal).image({ ...content, url: description.url })) ?? "data:,";
  const picture = Object.assign(element("img"), { alt: "The archived image", src });
  try {
    await picture.decode();
  } catch {
    return { nodes: [element("p", "placeholder", "This browser cannot show these bytes as an image.")] };
  }
  const size = `${picture.naturalWidth} × ${picture.naturalHeight} pixels`;
  return { nodes: [element("p", "note", size), element("div", "picture", picture)] };
}

function offer({ open }: BodyToShow, reason: string): HTMLElement {
  return element(
    "div",
    "placeholder",
    element("p", "", reason),
    button("primary", "Download it", () => downloadBody(open)),
  );
}

/** What the bytes are, by their own marks or else by their label. Other marks than these are too short to trust. */
function mediaTypeOf({ bytes, contentType }: Content): string {
  const [found = ""] = filetypemime(bytes.subarray(0, 512));
  return /^(image|audio|video)\/|pdf|ogg/.test(found) ? found : mimeOf(contentType);
}

async function player(shown: BodyToShow): Promise<Drawn> {
  const {
    open: {
      collection: { store },
      bodyRow = 0,
    },
    content,
    signal,
  } = shown;
  if (store.numbers.size.get(bodyRow) > LARGEST_PLAYED)
    return { nodes: [offer(shown, "This is too large to play here.")] };
  const { blob } = await new JobRunner().runLast("saveBody", { place: store.place(bodyRow), asStored: false }, signal);
  const isSound = mediaTypeOf(content).startsWith("audio/");
  // Browsers tell the format by the bytes. With this type, they never take them for a page.
  const src = URL.createObjectURL(new Blob([blob], { type: isSound ? "audio/mpeg" : "video/mp4" }));
  signal.addEventListener("abort", () => URL.revokeObjectURL(src));
  const media = Object.assign(element(isSound ? "audio" : "video"), { controls: true, src });
  const box = element("div", "picture player", media);
  media.onerror = () => box.replaceWith(offer(shown, "This browser cannot play these bytes."));
  return { nodes: [box] };
}

export const BODY_VIEWS = {
  Page: page,
  Image: image,
  Play: player,
  File: async (shown: BodyToShow) => ({
    nodes: [offer(shown, "This is a PDF. It can hold scripts and reach the network, so it is not shown here.")],
  }),
  JSON: async (shown: BodyToShow) => ({ nodes: [textBox(jsonBlocks(await textOf(shown)), shown.signal)] }),
  Source: async (shown: BodyToShow) => ({ nodes: [textBox(sourceBlocks(await textOf(shown)), shown.signal)] }),
  Hex: async ({ content, panel, signal }: BodyToShow) => ({
    nodes: [textBox(hexBlocks(content.bytes, panel.clientWidth < WIDE_HEX ? 8 : 16), signal, "hex")],
  }),
} satisfies Record<string, (shown: BodyToShow) => Promise<Drawn>>;
export type BodyView = keyof typeof BODY_VIEWS;

/** The views that suit a body, the best first. Servers mislabel, so the bytes have a say. */
export function viewsFor(content: Content): BodyView[] {
  const { bytes, contentType } = content;
  if (!bytes.length) return [];
  const mime = mimeOf(contentType);
  const start = String.fromCharCode(...bytes.subarray(0, 512));
  if (start.startsWith("%PDF-")) return ["File", "Hex", "Source"];
  const isText =
    !/[\0-\x08\x0e-\x1a]/.test(start) || /^(?:\xff\xfe|\xfe\xff)/.test(start) || /utf-16/i.test(contentType ?? "");
  if (!isText) {
    const type = mediaTypeOf(content);
    if (/^(audio|video)\/|ogg/.test(type)) return ["Play", "Hex"];
    return type.startsWith("image/") ? ["Image", "Hex", "Source"] : ["Hex", "Source"];
  }
  const looksLikeJson = /^(?:\xef\xbb\xbf)?\s*(?:\{\s*["}]|\[\s*[{["\d\]])/.test(start);
  if (mime === "image/svg+xml") return ["Image", "Source", "Hex"];
  if (/html/.test(mime)) return looksLikeJson ? ["JSON", "Source", "Page", "Hex"] : ["Page", "Source", "Hex"];
  if (/json/.test(mime)) return ["JSON", "Source", "Hex"];
  if (/^\s*<(?:!doctype html|html)/i.test(start)) return ["Source", "Page", "Hex"];
  return looksLikeJson ? ["Source", "JSON", "Hex"] : ["Source", "Hex"];
}
