import { isResponse } from "../captures/capture.ts";
import type { MatchOptions } from "../captures/request-identity.ts";
import { hasNearMatches } from "../captures/request-identity.ts";
import { withGroups } from "../captures/stages.ts";
import { sentUrl } from "../captures/urls/sent-url.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { DateInit } from "../codec/warc/dates.ts";
import { toDate } from "../codec/warc/dates.ts";
import { warnOfDamage } from "../codec/warc/read.ts";
import type { Damage } from "../codec/warc/recover.ts";
import type { SpoolOptions } from "../io/bodies/spool.ts";
import { inFile, isSourceFailure, quote, WarcError } from "../io/errors.ts";
import { type SeekableSource, toRandomAccess } from "../io/sources/source.ts";
import { MiB, NO_BYTES } from "../platform/bytes.ts";
import { nearestInTime } from "./by-time.ts";
import type { Located } from "./catalog.ts";
import { Catalog } from "./catalog.ts";
import type { IndexEntry } from "./cdx/entry.ts";
import { keyOfEntry } from "./cdx/indexer.ts";
import { type Index, type LookupOptions, lookUp, readPattern, withScheme } from "./cdx/lookup.ts";
import type { SortedLines } from "./cdx/sorted-lines.ts";
import { openSortedFile } from "./cdx/sorted-lines.ts";
import type { CatalogFile, GivenIndex } from "./file-index.ts";
import { asCdxj, fileFinder } from "./file-index.ts";
import type { Match } from "./match.ts";
import { Matcher } from "./match.ts";
import { Originals } from "./originals.ts";
import { Requests } from "./requests.ts";
import type { Wacz, WaczPackage } from "./wacz/read.ts";
import { type ArchiveFile, hasOwnIndex, indexesOf, isWacz, openWacz } from "./wacz/read.ts";

/** Options for `openArchive`. */
export interface OpenArchiveOptions {
  /** A sorted index of all the files, to be searched without first being read. Each hit is still checked. */
  index?: SeekableSource;
  /** Leaves out damaged records instead of failing. */
  recover?: boolean;
  /** Under `recover`, is told of each lost range. */
  onDamage?: (damage: Damage) => void;
  /** Where an index that has to be built is kept. */
  spool?: SpoolOptions;
}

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

/** A given index is trusted for a miss once its files are so large that indexing them would take more than a moment. */
const QUICK_TO_INDEX = 256 * MiB;

async function callersIndex(source: SeekableSource, files: CatalogFile[]): Promise<GivenIndex> {
  const sorted = await openSortedFile(toRandomAccess(source));
  let size = 0;
  for (const file of files) if (size <= QUICK_TO_INDEX) size += await file.source.size();
  const fileOf = files.length === 1 && !files[0].name ? () => files[0] : fileFinder(files);
  return { ...unreadIndex(sorted), files: new Set(files), fileOf, isTrusted: size > QUICK_TO_INDEX };
}

function unreadIndex(sorted: SortedLines) {
  return { sorted, isUnread: true, lines: () => asCdxj(sorted.from(""), sorted.legend) };
}

async function indexesInWacz(wacz: WaczPackage): Promise<GivenIndex[]> {
  const { archives } = wacz;
  const shared = { files: new Set(archives), fileOf: archives.length === 1 ? () => archives[0] : fileFinder(archives) };
  try {
    const isComplete = await hasOwnIndex(wacz);
    return (await indexesOf(wacz)).map((sorted) => ({ ...unreadIndex(sorted), ...shared, isComplete }));
  } catch (error) {
    if (isSourceFailure(error)) throw error;
    return [];
  }
}

/** Under `recover`, one that cannot be unpacked is reported as damage, and holds nothing. */
async function contentsOfWacz(
  { name, source }: CatalogFile,
  { recover, onDamage = warnOfDamage }: OpenArchiveOptions,
): Promise<Pick<Wacz, "archives" | "packages">> {
  try {
    return await openWacz(source);
  } catch (cause) {
    if (!(cause instanceof WarcError)) throw cause;
    const error = inFile(name, cause);
    if (!recover || isSourceFailure(cause)) throw error;
    onDamage({ offset: 0, length: await source.size(), error });
    return { archives: [], packages: [] };
  }
}

/** Opens files and WACZs. `findIndexes` looks for indexes of the files that bring none. */
export async function openFiles(
  given: CatalogFile[],
  options: OpenArchiveOptions,
  findIndexes?: (files: CatalogFile[]) => Promise<GivenIndex[]>,
): Promise<Archive> {
  const files: CatalogFile[] = [];
  const loose: CatalogFile[] = [];
  const packages: WaczPackage[] = [];
  for (const file of given) {
    // Among thousands of files, those with the name of a WARC are not opened just to make sure.
    const mayBeWacz = given.length === 1 || !/\.w?arc(\.gz|\.zstd?)?$/i.test(file.name);
    const wacz = mayBeWacz && (await isWacz(file.source)) && (await contentsOfWacz(file, options));
    if (wacz) packages.push(...wacz.packages);
    else loose.push(file);
    files.push(...(wacz ? wacz.archives : [file]));
  }

  async function allIndexes(): Promise<GivenIndex[]> {
    const indexes = options.index ? [await callersIndex(options.index, loose)] : ((await findIndexes?.(loose)) ?? []);
    for (const wacz of packages) indexes.push(...(await indexesInWacz(wacz)));
    return indexes;
  }
  return new Archive(new Catalog(files, allIndexes, options));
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
