import { shownUrl } from "../captures/secrets/redactor.ts";
import { keyOf } from "../captures/urls/surt.ts";
import { readRecordAt } from "../codec/read-at.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { mapConcurrently } from "../io/async/map-concurrently.ts";
import { inFile, quote, WarcError } from "../io/errors.ts";
import { pacedFetch } from "../io/sources/paced-fetch.ts";
import type { SeekableSource } from "../io/sources/source.ts";
import { urlUnder } from "../io/sources/under-base.ts";
import type { UrlSourceOptions } from "../io/sources/url-source.ts";
import { urlSource } from "../io/sources/url-source.ts";
import type { IndexEntry } from "./cdx/entry.ts";
import { isSameCapture } from "./coverage.ts";

/** Options for `readEntries`. `headers` and `fetch` are for a base that is a URL. */
export interface EntryReadOptions extends UrlSourceOptions {
  /** Records that are read at once. Default: 4. */
  concurrency?: number;
  /** The least milliseconds between two requests. Default: none. All requests pause when the server is busy. */
  delay?: number;
  /** Is told of an entry whose record could not be had, and the rest go on. Without it, that is an error. */
  onError?: (error: unknown, entry: IndexEntry) => void;
}

/** Where an index's files are: the URL that their names are relative to, or a function that opens one by its name. */
export type EntryBase = URL | ((filename: string) => SeekableSource | Promise<SeekableSource>);

/**
 * The records of some index entries, as stored and in the same order. Each takes one range request.
 *
 * ```ts
 * for await (const record of readEntries(index.lookup("example.com/*"), base)) await writer.write(record);
 * ```
 */
export async function* readEntries(
  entries: AsyncIterable<IndexEntry>,
  base: EntryBase,
  { concurrency = 4, delay = 0, onError, ...remote }: EntryReadOptions = {},
): AsyncGenerator<WarcRecord> {
  if (!(concurrency >= 1 && delay >= 0))
    throw new WarcError("invalid-argument", "concurrency is a number from 1 on, and delay from 0 on");
  if (!(base instanceof URL || typeof base === "function"))
    throw new WarcError("invalid-argument", "base is a URL object, or a function that opens a file by its name");
  const paced = { ...remote, fetch: pacedFetch(remote.fetch ?? ((...request) => fetch(...request)), delay) };
  const open = base instanceof URL ? (filename: string) => urlSource(urlUnder(base, filename), paced) : base;

  async function read(entry: IndexEntry): Promise<WarcRecord> {
    const { url, filename, offset, length } = entry;
    if (filename === undefined || offset === undefined)
      throw new WarcError("bad-index", "the index does not say in which file, and where, its records are");
    try {
      const record = await readRecordAt(await open(filename), offset, length);
      const isSameUrl = keyOf(record.url ?? "") === keyOf(url);
      if (isSameUrl && isSameCapture(entry, record)) return record;
      const found = isSameUrl ? "has another date or digest" : `is of ${quote(shownUrl(record.url ?? ""))}`;
      throw new WarcError("bad-index", `the record here ${found}, so the index is of another file`, { offset });
    } catch (error) {
      throw error instanceof WarcError && !error.reason.includes(filename) ? inFile(filename, error) : error;
    }
  }
  const readOrTell = (entry: IndexEntry) =>
    read(entry).catch((error) => (onError ? void onError(error, entry) : Promise.reject(error)));
  // A little over its share, since ten tenths add up to less than 1.
  for await (const records of mapConcurrently(entries, () => 1.0001 / concurrency, readOrTell))
    for (const record of records) if (record) yield record;
}
