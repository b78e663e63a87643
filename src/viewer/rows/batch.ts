import type { WarcRecord } from "../../index.ts";
import { digestKey, idKey, parseUrl, urlKey, withoutBrackets } from "./keys.ts";

/** What is kept of each record as a number. 0 stands for none; `length` is 0 for a record with no offset. */
export const NUMBERS = {
  offset: Float64Array,
  length: Float64Array,
  size: Float32Array,
  seconds: Uint32Array,
  url: Float64Array,
  id: Float64Array,
  concurrentTo: Float64Array,
  digest: Float64Array,
  refersToId: Float64Array,
  refersToUrl: Float64Array,
  refersToSeconds: Uint32Array,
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
  /** All the URLs, each followed by a line feed. */
  urls: string;
  /** Where each URL starts in `urls`, and lastly where they end. */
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

const secondsOf = (date: string | undefined) => (date && Math.max(Math.floor(Date.parse(date) / 1000), 0)) || 0;

/** Gathers rows. Its strings are slices that pin whole headers, so nothing in it outlives `take`. */
export class BatchBuilder {
  readonly #numbers = mapValues(NUMBER_NAMES, (name) => new NUMBERS[name](BATCH_ROWS));
  readonly #facets = mapValues(FACETS, () => ({
    labels: new Map<string, number>(),
    codes: new Uint16Array(BATCH_ROWS),
  }));
  readonly #urlStarts = new Uint32Array(BATCH_ROWS + 1);
  #urls: string[] = [];

  get count(): number {
    return this.#urls.length;
  }

  get isFull(): boolean {
    return this.count === BATCH_ROWS;
  }

  add(record: WarcRecord): void {
    const { headers, http, type, url } = record;
    const row = this.count;
    const numbers = this.#numbers;
    const address = parseUrl(url);
    const isRevisit = type === "revisit";
    // The digest of a 304 is of its own empty body, and says nothing of the original.
    const isNotModified = isRevisit && (http?.status === 304 || headers.get("warc-profile")?.includes("not-modified"));
    numbers.offset[row] = record.offset ?? 0;
    numbers.length[row] = record.length ?? 0;
    numbers.size[row] = record.block.size;
    numbers.seconds[row] = secondsOf(headers.get("warc-date"));
    numbers.url[row] = urlKey(address);
    numbers.id[row] = idKey(record.id);
    numbers.concurrentTo[row] = idKey(headers.get("warc-concurrent-to"));
    numbers.digest[row] = isNotModified || type === "request" ? 0 : digestKey(headers.get("warc-payload-digest"));
    const refersTo = (name: string) => (isRevisit ? headers.get(name) : undefined);
    numbers.refersToId[row] = idKey(refersTo("warc-refers-to"));
    numbers.refersToUrl[row] = urlKey(parseUrl(withoutBrackets(refersTo("warc-refers-to-target-uri"))));
    numbers.refersToSeconds[row] = secondsOf(refersTo("warc-refers-to-date"));
    this.#label("type", type);
    this.#label("status", `${http?.status ?? ""}`);
    this.#label("mime", mimeOf((http?.headers ?? headers).get("content-type")));
    this.#label("host", address?.hostname ?? "");

    const listed = (url ?? headers.get("warc-filename") ?? "").slice(0, URL_LIMIT);
    this.#urlStarts[row + 1] = this.#urlStarts[row] + listed.length + 1;
    this.#urls.push(listed);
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
