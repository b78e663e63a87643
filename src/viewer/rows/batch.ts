import { kindsOf } from "../../content/index.ts";
import type { CaptureFacts, WarcRecord } from "../../index.ts";
import { keyOf } from "./keys.ts";
import { readableUrl } from "./readable-url.ts";

/** What is kept of each record as a number. 0 stands for none; `length` is 0 for a record with no offset. */
const NUMBERS = {
  offset: Float64Array,
  length: Float64Array,
  size: Float64Array,
  hasContent: Uint8Array,
  // The rest are the library's `CaptureFacts`.
  time: Float64Array,
  url: Float64Array,
  id: Float64Array,
  digest: Float64Array,
  algorithm: Uint32Array,
  refersToId: Float64Array,
  refersToUrl: Float64Array,
  refersToTime: Float64Array,
};
export type NumberName = keyof typeof NUMBERS;

/** What is kept as one of a set of labels. */
export const FACETS = ["type", "status", "mime", "host"] as const;
export type Facet = (typeof FACETS)[number];

/** Rows on their way from the scan to the page. */
export interface Batch {
  count: number;
  numbers: Record<NumberName, ArrayLike<number>>;
  facets: Record<Facet, { labels: string[]; codes: Uint16Array }>;
  /** All the URLs. Each is followed by a line feed, and by its readable form and another if that differs. */
  urls: string;
  /** Where each URL starts in `urls`, and lastly where they end. Rows in a row with one URL, such as a request and its response, share it. */
  urlStarts: Uint32Array;
}

const BATCH_ROWS = 4096;
const URL_LIMIT = 2048;
const LABEL_LIMIT = 255;

export function mapValues<Key extends string, Value>(keys: readonly Key[], make: (key: Key) => Value) {
  return Object.fromEntries(keys.map((key) => [key, make(key)])) as Record<Key, Value>;
}

export const NUMBER_NAMES = Object.keys(NUMBERS) as NumberName[];

export function mimeOf(contentType: string | undefined): string {
  return contentType?.split(";", 1)[0].trim().toLowerCase() ?? "";
}

/** Gathers rows. Its strings are slices that pin whole headers, so nothing in it outlives `take`. */
export class BatchBuilder {
  readonly #numbers = mapValues(NUMBER_NAMES, (name) => new NUMBERS[name](BATCH_ROWS));
  readonly #facets = mapValues(FACETS, () => ({
    labels: new Map<string, number>(),
    codes: new Uint16Array(BATCH_ROWS),
  }));
  readonly #urlStarts = new Uint32Array(BATCH_ROWS + 1);
  #urls: string[] = [];
  count = 0;

  get isFull(): boolean {
    return this.count === BATCH_ROWS;
  }

  /** `facts` are those of a response, resource or revisit. */
  add(record: WarcRecord, facts: CaptureFacts | undefined): void {
    const { headers, url } = record;
    const kinds = kindsOf(record);
    const row = this.count;
    const numbers = this.#numbers;
    numbers.offset[row] = record.offset ?? 0;
    numbers.length[row] = record.length ?? 0;
    numbers.size[row] = record.block.size;
    numbers.hasContent[row] = Number(kinds.hasContent);
    numbers.time[row] = facts?.time ?? (record.date.getTime() || 0);
    numbers.url[row] = keyOf(facts?.url);
    numbers.id[row] = keyOf(facts?.id);
    numbers.digest[row] = keyOf(facts?.digest);
    numbers.algorithm[row] = keyOf(facts?.algorithm);
    numbers.refersToId[row] = keyOf(facts?.refersTo?.id);
    numbers.refersToUrl[row] = keyOf(facts?.refersTo?.url);
    numbers.refersToTime[row] = facts?.refersTo?.time ?? 0;
    for (const facet of FACETS) this.#label(facet, `${kinds[facet] ?? ""}`);

    const stored = (url ?? headers.get("warc-filename") ?? "").slice(0, URL_LIMIT);
    const readable = readableUrl(stored);
    const listed = readable === stored ? stored : `${stored}\n${readable}`;
    const starts = this.#urlStarts;
    if (listed === this.#urls.at(-1)) starts[row] = starts[row - 1];
    else this.#urls.push(listed);
    starts[row + 1] = starts[row] + listed.length + 1;
    this.count++;
  }

  take(): Batch {
    const { count } = this;
    const batch = {
      count,
      numbers: mapValues(NUMBER_NAMES, (name) => this.#numbers[name].slice(0, count)),
      facets: mapValues(FACETS, (facet) => {
        const { labels, codes } = this.#facets[facet];
        return { labels: [...labels.keys()], codes: codes.slice(0, count) };
      }),
      urls: [...this.#urls, ""].join("\n"),
      urlStarts: this.#urlStarts.slice(0, count + 1),
    };
    this.#urls = [];
    this.count = 0;
    for (const facet of FACETS) this.#facets[facet].labels.clear();
    return batch;
  }

  #label(facet: Facet, text: string): void {
    const { labels, codes } = this.#facets[facet];
    const label = text.slice(0, LABEL_LIMIT);
    if (!labels.has(label)) labels.set(label, labels.size);
    codes[this.count] = labels.get(label) as number;
  }
}
