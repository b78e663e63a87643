import { hasContent, isHtmlType, mimeTypeOf } from "../captures/capture.ts";
import { createRecord } from "../codec/record/create.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { createWarcinfo } from "../codec/record/warcinfo.ts";
import { readHtml } from "../markup/text.ts";
import type { Stage } from "../stages/stage.ts";
import { stage } from "../stages/stage.ts";
import type { ContentOptions, Reader } from "./reading.ts";
import { isSuccess, readEach } from "./reading.ts";

/** The text of one page. */
export interface PageText {
  /** Its URL. */
  url: string;
  /** When it was captured, as its record has it. */
  date: string;
  /** Empty if it has none. */
  title: string;
  /** What a reader sees: a line for each block, with tabs between the cells of a table. */
  text: string;
  /** The ID of the record that it came from. */
  recordId: string;
}

/** Options for `recordsToText`. */
export interface PageTextOptions extends ContentOptions {
  /** Also takes error pages and the bodies of redirects. */
  anyStatus?: boolean;
}

/** Whether a record holds HTML or plain text. With no type stated, only its body can tell. */
export function mayBePage(record: WarcRecord): boolean {
  const type = mimeTypeOf(record);
  // Wget files its own notes under such URLs.
  return (
    hasContent(record) &&
    !record.url?.startsWith("metadata:") &&
    (type === undefined || type === "text/plain" || isHtmlType(type))
  );
}

/** Undefined for a body that is no page after all. */
export async function visibleText(record: WarcRecord): Promise<Pick<PageText, "title" | "text"> | undefined> {
  const source = await record.body.text();
  const type = mimeTypeOf(record);
  if (!source || (!type && !/^\s*<(!doctype html|html|head|body|title|!--)/i.test(source))) return undefined;
  return type === "text/plain" ? { title: "", text: source } : readHtml(source, type === "application/xhtml+xml");
}

export function textReader({ anyStatus }: PageTextOptions): Reader<PageText> {
  return {
    wants: (record) => mayBePage(record) && (anyStatus || isSuccess(record)),
    async read(record) {
      const page = await visibleText(record);
      const { url = "", headers, id: recordId } = record;
      return page && { url, date: headers.get("warc-date") ?? "", title: page.title, text: page.text, recordId };
    },
  };
}

/**
 * A stage from records to the visible text of each HTML or plain-text page that has a status of 2xx.
 *
 * ```ts
 * for await (const { url, title, text } of readWarc(file).pipeThrough(recordsToText())) console.log(url, title, text);
 * ```
 */
export function recordsToText(options: PageTextOptions = {}): Stage<WarcRecord, PageText> {
  return stage((records) => readEach(records, textReader(options), options));
}

export async function* wetRecords(pages: AsyncIterable<PageText>): AsyncGenerator<WarcRecord> {
  yield createWarcinfo();
  for await (const { url, date, title, text, recordId } of pages) {
    // The page's own fields are copied as they are, even if they break the standard.
    const copied = { "WARC-Target-URI": url, "WARC-Date": date || undefined, "WARC-Refers-To": recordId || undefined };
    const body = title ? `${title}\n${text}` : text;
    const record = createRecord({
      type: "conversion",
      url: "about:blank",
      headers: { "Content-Type": "text/plain" },
      body,
    });
    yield record.with({ headers: copied, isCopied: true });
  }
}

/** A stage from pages to the records of a WET file: a warcinfo, and a conversion record for each, with its title first. */
export function textToWet(): Stage<PageText, WarcRecord> {
  return stage(wetRecords);
}
