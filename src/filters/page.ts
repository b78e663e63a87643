import type { Capture } from "../captures/capture.ts";
import { isDerived, mimeTypeOf } from "../captures/capture.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { readHtml } from "../markup/text.ts";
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

async function readPage(record: WarcRecord): Promise<Page> {
  const source = await record.body.text({ maxSize: PAGE_LIMIT });
  const isHtml = mimeTypeOf(record)?.includes("html") ?? true;
  if (!isHtml) return { source, text: source, embedded: [], scripts: "" };
  const { title, text, embedded, scripts } = readHtml(source);
  return { source, text: `${title}\n${text}`, embedded, scripts };
}

const pages = new WeakMap<Capture, Promise<Page>>();

/** The capture's page, if it has a body of one of these types or of no stated type. Rules share one reading. */
export function pageOf(capture: Capture, types: RegExp): Promise<Page> | undefined {
  const { main } = capture;
  const hasBody = main.type === "resource" || (main.type === "response" && main.http) || isDerived(main);
  if (!hasBody || !main.payload.stored.size || !types.test(mimeTypeOf(main) ?? "text/html")) return undefined;
  if (!pages.has(capture)) pages.set(capture, readPage(main));
  return pages.get(capture);
}
