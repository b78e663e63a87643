import { Tokenizer } from "htmlparser2";
import type { Capture } from "../captures/capture.ts";
import { mimeTypeOf } from "../captures/capture.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { ignore } from "../io/async/iterate.ts";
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

/** The tokenizer keeps no stack of open elements, so any markup takes linear time. */
function parseHtml(source: string): Page {
  const page: Page = { source, text: "", embedded: [], scripts: "" };
  let tag = "";
  let attribute = "";
  let value = "";
  const nameAt = (start: number, end: number) => source.slice(start, end).toLowerCase();
  const onTag = (name: string, opens: boolean) => {
    tag = opens ? name : "";
    if (!INLINE.test(name)) page.text += " ";
  };
  const onText = (text: string) => {
    if (tag === "script") page.scripts += `${text}\n`;
    else if (tag !== "style") page.text += text;
  };
  const tokenizer = new Tokenizer(
    {},
    {
      onopentagname: (start, end) => onTag(nameAt(start, end), true),
      onclosetag: (start, end) => onTag(nameAt(start, end), false),
      ontext: (start, end) => onText(source.slice(start, end)),
      ontextentity: (code) => onText(String.fromCodePoint(code)),
      onattribname(start, end) {
        attribute = EMBEDS.test(tag) || tag === "meta" ? nameAt(start, end) : "";
        value = "";
      },
      onattribdata(start, end) {
        if (attribute) value += source.slice(start, end);
      },
      onattribend() {
        const isRefresh = attribute === "content" && /^\d+ *; *url=/i.test(value);
        if (isRefresh || attribute === "src" || attribute === "data-src") page.embedded.push(value);
      },
      onattribentity: ignore,
      oncdata: ignore,
      oncomment: ignore,
      ondeclaration: ignore,
      onend: ignore,
      onopentagend: ignore,
      onprocessinginstruction: ignore,
      onselfclosingtag: ignore,
    },
  );
  tokenizer.write(source);
  tokenizer.end();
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
