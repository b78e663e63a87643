import type { Capture } from "../captures/capture.ts";
import { mimeTypeOf } from "../captures/capture.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { refreshTarget } from "../content/links.ts";
import { walkMarkup } from "../content/markup.ts";
import { MiB } from "../platform/bytes.ts";

/** A body that people read. */
export interface Page {
  source: string;
  /** What a reader sees, the title included. */
  text: string;
  /** The addresses of the pictures, media and frames that it shows. */
  embedded: string[];
  scripts: string;
}

/** Notices are small, so nothing larger is read. */
const PAGE_LIMIT = 4 * MiB;
const INLINE = /^(a|abbr|b|code|em|font|i|mark|small|strong|sub|sup|tt|u)$/;
const EMBEDS = /^(img|video|audio|source|embed|i?frame)$/;

function parseHtml(source: string): Page {
  const page: Page = { source, text: "", embedded: [], scripts: "" };
  let openTag = "";
  const onTag = (name: string, opens: boolean) => {
    openTag = opens ? name : "";
    if (!INLINE.test(name)) page.text += " ";
  };
  walkMarkup(source, {
    wantsAttribute: (tag, name) =>
      tag === "meta" ? name === "content" : EMBEDS.test(tag) && /^(data-)?src$/.test(name),
    onOpen(tag, attributes) {
      onTag(tag, true);
      for (const value of attributes?.values() ?? [])
        if (tag !== "meta" || refreshTarget(value)) page.embedded.push(value);
    },
    onClose: (tag) => onTag(tag, false),
    onText(text) {
      if (openTag === "script") page.scripts += `${text}\n`;
      else if (openTag !== "style") page.text += text;
    },
  });
  return page;
}

async function readPage(record: WarcRecord): Promise<Page> {
  const source = await record.body.text({ maxSize: PAGE_LIMIT });
  const isHtml = mimeTypeOf(record)?.includes("html") ?? true;
  return isHtml ? parseHtml(source) : { source, text: source, embedded: [], scripts: "" };
}

const pages = new WeakMap<Capture, Promise<Page>>();

/** The capture's page, if it has a body of one of these types or of no stated type. Rules share one reading. */
export function pageOf(capture: Capture, types: RegExp): Promise<Page> | undefined {
  const { main } = capture;
  const hasBody = main.type === "resource" || (main.type === "response" && main.http);
  if (!hasBody || !main.payload.stored.size || !types.test(mimeTypeOf(main) ?? "text/html")) return undefined;
  if (!pages.has(capture)) pages.set(capture, readPage(main));
  return pages.get(capture);
}
