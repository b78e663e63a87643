import { isResponse } from "../captures/capture.ts";
import { withGroups } from "../captures/stages.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { DateInit } from "../codec/warc/dates.ts";
import { toDate } from "../codec/warc/dates.ts";
import type { Damage } from "../codec/warc/recover.ts";
import type { SpoolOptions } from "../io/bodies/spool.ts";
import { quote, WarcError } from "../io/errors.ts";
import { type SeekableSource, toRandomAccess } from "../io/sources/source.ts";
import { Catalog, type CatalogFile, type FoundIndexes, type UsableIndex } from "./catalog.ts";
import type { IndexEntry } from "./cdx/entry.ts";
import { type Index, type LookupOptions, lookUp } from "./cdx/lookup.ts";
import { openSortedFile } from "./cdx/sorted-lines.ts";
import type { Match } from "./match.ts";
import { findCapture, type Wanted } from "./match.ts";
import { Originals } from "./originals.ts";
import { Requests } from "./requests.ts";
import { type ArchiveFile, indexesOf, isWacz, openWacz } from "./wacz/read.ts";

/** Options for `openArchive`. */
export interface OpenArchiveOptions {
  /** A sorted index of all the files, to be used without first being checked. Each hit is still checked. */
  index?: SeekableSource;
  /** Leaves out damaged records instead of failing. */
  recover?: boolean;
  /** Under `recover`, is told of each lost range. */
  onDamage?: (damage: Damage) => void;
  /** Where an index that has to be built is kept. */
  spool?: SpoolOptions;
}

/** Which capture of a URL is wanted. */
export interface CaptureChoice {
  /** The capture nearest to this time. Default: the latest. */
  at?: DateInit;
  /** When the exact URL was not captured, accepts another scheme, or the host with or without `www`. */
  loose?: boolean;
}

/** Stored captures, open for lookup and replay. It shows the files as they were when it was opened. */
export class Archive implements Index, AsyncIterable<WarcRecord> {
  /** @internal */
  readonly catalog: Catalog;
  /** @internal */
  readonly originals: Originals;
  readonly #requests = new Requests();
  /** For each record that the archive has given out, the way to its request. */
  readonly #requestOf = new WeakMap<WarcRecord, () => Promise<WarcRecord | undefined>>();

  /** @internal */
  constructor(catalog: Catalog) {
    this.catalog = catalog;
    this.originals = new Originals(catalog, this.#requests);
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

  /** The index entries for a URL, a prefix or a host. `read` gives the capture of each. */
  lookup(url: string | URL, options?: LookupOptions): AsyncGenerator<IndexEntry> {
    const { catalog } = this;
    async function* entries(prefix: string, start: string) {
      for await (const { entry } of catalog.find(prefix, start)) yield entry;
    }
    return lookUp(entries, url, options);
  }

  /** The capture that an entry from `lookup` describes, resolved. */
  async read(entry: IndexEntry): Promise<WarcRecord> {
    const record = await this.catalog.search(async () => {
      for await (const located of this.catalog.find(`${entry.key} ${entry.timestamp}`)) {
        if (located.entry.filename === entry.filename && located.entry.offset === entry.offset)
          return this.#remember({ record: await this.catalog.load(located), file: located.file });
      }
      throw new WarcError("bad-index", `${quote(entry.url)} is not at that place in the archive; look it up again`, {
        offset: entry.offset,
      });
    });
    return this.resolve(record);
  }

  /** The capture of a GET of exactly this URL, resolved; undefined if there is none. */
  async get(url: string | URL, choice: CaptureChoice = {}): Promise<WarcRecord | undefined> {
    const found = await this.match(
      { url: `${url}`, method: "GET", headers: new Headers(), body: new Uint8Array() },
      choice,
    );
    return found && this.resolve(found);
  }

  /** A revisit as the response that it stands for, or a first segment joined with the rest. Other records stay as they are. */
  async resolve(record: WarcRecord): Promise<WarcRecord> {
    const resolved = await this.catalog.search(() => this.originals.resolve(record));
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

  /** @internal */
  async match(request: Omit<Wanted, "at">, { at, loose }: CaptureChoice): Promise<WarcRecord | undefined> {
    const wanted = { ...request, loose, at: at === undefined ? undefined : toDate(at).getTime() };
    const found = await this.catalog.search(() => findCapture(this.catalog, this.#requests, wanted));
    return found && this.#remember(found);
  }

  #remember({ record, file }: Match): WarcRecord {
    this.#requestOf.set(record, () => this.#requests.of(record, file));
    return record;
  }
}

const baseName = (name = "") => name.replace(/^.*[\\/]/, "");

/** Tells which of `files` an entry names: by its path or, where that is not in doubt, by its last part. */
export function fileFinder(files: CatalogFile[]): UsableIndex["fileOf"] {
  const named = new Map<string, CatalogFile | undefined>();
  for (const file of files) named.set(baseName(file.name), named.has(baseName(file.name)) ? undefined : file);
  for (const file of files) if (file.name !== baseName(file.name)) named.set(file.name, file);
  return ({ filename }) => named.get(filename ?? "") ?? named.get(baseName(filename));
}

/** Opens files and WACZs. `findIndexes` looks for indexes of the files that bring none. */
export async function openFiles(
  given: CatalogFile[],
  options: OpenArchiveOptions,
  findIndexes?: (files: CatalogFile[]) => Promise<FoundIndexes>,
): Promise<Archive> {
  const files: CatalogFile[] = [];
  const loose: CatalogFile[] = [];
  const packed: { inner: CatalogFile[]; indexes: () => ReturnType<typeof indexesOf> }[] = [];
  for (const file of given) {
    const wacz = (await isWacz(file.source)) && (await openWacz(file.source));
    if (wacz) packed.push({ inner: wacz.archives, indexes: () => indexesOf(wacz) });
    else loose.push(file);
    files.push(...(wacz ? wacz.archives : [file]));
  }

  async function allIndexes(): Promise<FoundIndexes> {
    const found: FoundIndexes = (!options.index && (await findIndexes?.(loose))) || { indexes: [], covered: new Map() };
    const trust = (covered: CatalogFile[], indexes: UsableIndex[]) => {
      found.indexes.push(...indexes);
      if (indexes.length) for (const file of covered) found.covered.set(file, Number.POSITIVE_INFINITY);
    };
    const finder = (among: CatalogFile[]) => (among.length === 1 ? () => among[0] : fileFinder(among));
    if (options.index) {
      const fileOf = fileFinder(loose);
      const isNameless = loose.length === 1 && !loose[0].name;
      trust(loose, [
        { lines: await openSortedFile(toRandomAccess(options.index)), fileOf: isNameless ? finder(loose) : fileOf },
      ]);
    }
    for (const { inner, indexes } of packed)
      trust(
        inner,
        (await indexes()).map((lines) => ({ lines, fileOf: finder(inner) })),
      );
    return found;
  }
  return new Archive(new Catalog(files, allIndexes, options));
}

function nameOf(source: SeekableSource): string {
  return source instanceof URL ? unescape(baseName(source.pathname)) : "name" in source ? `${source.name}` : "";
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
