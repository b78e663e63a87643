import { isResponse } from "../captures/capture.ts";
import type { MatchOptions } from "../captures/request-identity.ts";
import { hasNearMatches } from "../captures/request-identity.ts";
import { withGroups } from "../captures/stages.ts";
import { sentUrl } from "../captures/urls/sent-url.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { DateInit } from "../codec/warc/dates.ts";
import { toDate } from "../codec/warc/dates.ts";
import { quote, WarcError } from "../io/errors.ts";
import { type SeekableSource, toRandomAccess } from "../io/sources/source.ts";
import { NO_BYTES } from "../platform/bytes.ts";
import { nearestInTime } from "./by-time.ts";
import type { Catalog, Located } from "./catalog.ts";
import type { IndexEntry } from "./cdx/entry.ts";
import { keyOfEntry } from "./cdx/indexer.ts";
import { type Index, type LookupOptions, lookUp, readPattern, withScheme } from "./cdx/lookup.ts";
import type { Match } from "./match.ts";
import { Matcher } from "./match.ts";
import type { OpenArchiveOptions } from "./open-catalog.ts";
import { openCatalog } from "./open-catalog.ts";
import { Originals } from "./originals.ts";
import { Requests } from "./requests.ts";
import type { ArchiveFile } from "./wacz/read.ts";

/** Which capture of a URL is wanted. */
export interface CaptureChoice extends Omit<MatchOptions, "ignoreFields"> {
  /** The capture nearest to this time. */
  at?: DateInit;
}

/** Stored captures, open for lookup and replay. It shows the files as they were when it was opened. */
export class Archive implements Index, AsyncIterable<WarcRecord> {
  /** @internal */
  readonly catalog: Catalog;
  /** @internal */
  readonly originals: Originals;
  /** @internal */
  readonly requests = new Requests();
  readonly #matcher: Matcher;
  /** For each record that the archive has given out, the way to its request. */
  readonly #requestOf = new WeakMap<WarcRecord, () => Promise<WarcRecord | undefined>>();

  /** @internal */
  constructor(catalog: Catalog) {
    this.catalog = catalog;
    this.#matcher = new Matcher(catalog, this.requests);
    this.originals = new Originals(catalog, this.requests, this.#matcher);
  }

  /** Its WARC and ARC files. */
  get files(): readonly ArchiveFile[] {
    return this.catalog.files;
  }

  /** Every capture, in file order, with its body: a revisit comes as the response that it stands for. */
  async *[Symbol.asyncIterator](): AsyncGenerator<WarcRecord> {
    for (const file of this.catalog.files) {
      for await (const { record, group } of withGroups(this.catalog.records(file), isResponse)) {
        if (!isResponse(record)) continue;
        const request = group.request?.record;
        this.#requestOf.set(record, async () => request);
        yield this.resolve(record);
      }
    }
  }

  /** The index entries for a URL, a prefix or a host, by key and time. `read` gives the capture of each. */
  async *lookup(url: string | URL, options: LookupOptions = {}): AsyncGenerator<IndexEntry> {
    const { catalog } = this;
    const matcher = this.#matcher;
    const isExact = readPattern(url, options).match === "exact";
    async function* entries(prefix: string, start: string) {
      const found = isExact ? await catalog.search(exactEntries) : catalog.find(prefix, start);
      for await (const { entry } of found ?? []) yield entry;
    }
    async function exactEntries() {
      const address = withScheme(`${url}`);
      const found: Located[] = [];
      for (const one of new Set([address, matcher.redactor.url(address)]))
        for (const located of [...(await catalog.findUrl(one)), ...(await matcher.notGets(one))]) found.push(located);
      await catalog.sample(found);
      const sortKey = ({ entry }: Located) => `${entry.key} ${entry.timestamp}`;
      return found.length
        ? found.sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : Number(sortKey(a) > sortKey(b))))
        : undefined;
    }
    // A list of many URLs cannot show by itself that one is missing.
    if (!isExact) await catalog.complete();
    yield* lookUp(entries, url, options);
  }

  /** The capture that an entry from `lookup` describes, resolved. */
  async read(entry: IndexEntry): Promise<WarcRecord> {
    const { catalog } = this;
    const found = await catalog.search(async () => {
      // The file may have been indexed anew, under other keys, since the entry was looked up.
      for (const prefix of new Set([
        `${entry.key} ${entry.timestamp}`,
        `${keyOfEntry(entry)} ${entry.timestamp.slice(0, 14)}`,
      ])) {
        for await (const located of catalog.find(prefix)) {
          if (located.entry.filename === entry.filename && located.entry.offset === entry.offset)
            return { located, record: await catalog.load(located) };
        }
      }
      return undefined;
    });
    if (found) return this.resolve(this.#remember(found));
    throw new WarcError("bad-index", `${quote(entry.url)} is not at that place in the archive; look it up again`, {
      offset: entry.offset,
    });
  }

  /** The latest capture of a GET of this URL, resolved; undefined if there is none. */
  async get(url: string | URL, { at, ...options }: CaptureChoice = {}): Promise<WarcRecord | undefined> {
    const wanted = { url: sentUrl(`${url}`), method: "GET", headers: new Headers(), body: NO_BYTES };
    const time = at === undefined ? undefined : toDate(at).getTime();
    const matcher = hasNearMatches(options) ? new Matcher(this.catalog, this.requests, options) : this.#matcher;
    const found = await this.catalog.search(async () => {
      for await (const tier of matcher.tiers(wanted)) {
        const nearest = await nearestInTime(this, tier, wanted.headers, time);
        if (nearest) return nearest;
      }
      return undefined;
    });
    return found && this.resolve(this.#remember(found));
  }

  /** A revisit as the response that it stands for, or a first segment joined with the rest. Other records stay as they are. */
  async resolve(record: WarcRecord): Promise<WarcRecord> {
    const resolved = await this.originals.resolve(record);
    const requestOf = this.#requestOf.get(record);
    if (requestOf) this.#requestOf.set(resolved, requestOf);
    return resolved;
  }

  /**
   * The request of a record that this archive gave, or undefined if none was stored.
   *
   * ```ts
   * for await (const response of archive) console.log(await (await archive.requestOf(response))?.body.text());
   * ```
   */
  async requestOf(record: WarcRecord): Promise<WarcRecord | undefined> {
    const requestOf = this.#requestOf.get(record);
    if (requestOf) return requestOf();
    throw new WarcError(
      "invalid-argument",
      "requestOf takes a record as this archive gave it, from get, read or a loop",
    );
  }

  #remember({ record, located }: Match): WarcRecord {
    this.#requestOf.set(record, () => this.requests.of(record, located.file));
    return record;
  }
}

export async function openFiles(...given: Parameters<typeof openCatalog>): Promise<Archive> {
  return new Archive(await openCatalog(...given));
}

function nameOf(source: SeekableSource): string {
  return source instanceof URL
    ? unescape(source.pathname.replace(/^.*\//, ""))
    : "name" in source
      ? `${source.name}`
      : "";
}

/**
 * Opens WARC, ARC or WACZ files from bytes, a `Blob` or a URL. A WACZ brings its index; otherwise one is built at the
 * first lookup, unless `index` gives one. For paths and directories, use the form in `warc-streams/node`.
 *
 * ```ts
 * const archive = await openArchive(new URL("https://example.com/crawl.wacz"));
 * const page = await archive.get("https://example.com/");
 * ```
 */
export async function openArchive(
  sources: SeekableSource | SeekableSource[],
  options: OpenArchiveOptions = {},
): Promise<Archive> {
  const files = [sources].flat().map((source) => ({ source: toRandomAccess(source), name: nameOf(source) }));
  return openFiles(files, options);
}
