import { isHtmlType, mimeTypeOf } from "../../captures/capture.ts";
import { shownUrl } from "../../captures/secrets/redactor.ts";
import { sentUrl } from "../../captures/urls/sent-url.ts";
import { newRecordId } from "../../codec/record/create.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { statedDigits, timestampOf } from "../../codec/warc/dates.ts";
import { Spool } from "../../io/bodies/spool.ts";
import { decodeText } from "../../io/bodies/text.ts";
import { quote, WarcError } from "../../io/errors.ts";
import { KiB, utf8 } from "../../platform/bytes.ts";
import { lazy } from "../../platform/lazy.ts";
import { addTo } from "../../platform/maps.ts";
import type { WaczPage } from "./read.ts";
import type { WaczOptions } from "./write.ts";

/** A page to list. Without `ts`, it is the first capture of its URL, which the archives must have. */
export interface PageChoice extends Omit<WaczPage, "ts"> {
  /** When it was captured, in RFC 3339. */
  ts?: string;
}

const TITLE_WITHIN = 32 * KiB;
const loadMarkup = lazy(() => import("../../markup/text.ts"));

async function titleOf({ body }: WarcRecord): Promise<string | undefined> {
  // A page that cannot be decoded is still a page.
  const html = await decodeText((await body.start(TITLE_WITHIN)).bytes, { contentType: body.contentType() });
  return (await loadMarkup()).readHtml(html).title || undefined;
}

function isPage(record: WarcRecord): boolean {
  const { type, http, payload } = record;
  // With no request stored, only its empty body shows an answer to HEAD.
  return (
    http?.status === 200 && isHtmlType(mimeTypeOf(record) ?? "") && (type === "revisit" || payload.stored.size > 0)
  );
}

/** A WACZ's list of pages: those that were chosen, or else every HTML page. The main page comes first. */
export class PageList {
  /** Set once it has been found. */
  main?: WaczPage;
  readonly #mainPage: WaczOptions["mainPage"];
  readonly #chosen: PageChoice[] | undefined;
  /** By URL, the chosen pages whose capture is still to be found. */
  readonly #sought = new Map<string, PageChoice[]>();
  readonly #found: Spool;

  constructor({ mainPage, pages, spool }: WaczOptions) {
    this.#mainPage = mainPage;
    this.#chosen = pages?.map((page) => ({ ...page }));
    for (const page of this.#chosen ?? []) if (!page.ts) addTo(this.#sought, sentUrl(page.url), page);
    this.#found = new Spool(spool);
  }

  /** Is given each response to a GET. `withBody` gives the response that a revisit stands for. */
  async note(record: WarcRecord, withBody: (record: WarcRecord) => Promise<WarcRecord>): Promise<void> {
    const url = sentUrl(record.url ?? "");
    const time = this.#mainPage?.ts === undefined ? "" : statedDigits(this.#mainPage.ts);
    const isMain =
      !this.main && this.#mainPage && sentUrl(this.#mainPage.url) === url && timestampOf(record).startsWith(time);
    const isListed = !this.#chosen && isPage(record);
    if (!isMain && !isListed && !this.#sought.has(url)) return;
    const page = { url: record.url as string, ts: record.date.toJSON(), title: await titleOf(await withBody(record)) };
    for (const chosen of this.#sought.get(url) ?? [])
      Object.assign(chosen, { ts: page.ts, title: chosen.title ?? page.title });
    this.#sought.delete(url);
    if (isMain) this.main = page;
    else if (isListed) await this.#found.append(toLine(page));
  }

  /** Refuses a page that no archive had. */
  async *chunks(): AsyncGenerator<Uint8Array> {
    const missing = this.#mainPage && !this.main ? this.#mainPage.url : this.#sought.keys().next().value;
    if (missing !== undefined)
      throw new WarcError(
        "not-archived",
        `the page ${quote(shownUrl(missing))} is not in the archives${this.#mainPage?.ts && !this.main ? " at that time" : ""}`,
      );
    const { main } = this;
    const chosen = this.#chosen ?? [];
    const first = main && (chosen.find(({ url }) => sentUrl(url) === sentUrl(main.url)) ?? main);
    yield toLine({ format: "json-pages-1.0", id: "pages", title: "All Pages" });
    for (const page of new Set(first ? [first, ...chosen] : chosen)) yield toLine(page);
    yield* this.#found.chunks(0, this.#found.size);
  }

  release(): void {
    this.#found.release();
  }
}

/** Validators want an ID for each. */
function toLine(page: object): Uint8Array {
  return utf8(
    `${JSON.stringify({ ...page, id: (page as WaczPage).id ?? newRecordId().slice("<urn:uuid:".length, -1) })}\n`,
  );
}
