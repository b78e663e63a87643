import { warcioKeys } from "../captures/urls/other-keys.ts";
import { keyOf } from "../captures/urls/surt.ts";
import type { ParseOptions } from "../codec/read.ts";
import { readFrom } from "../codec/read.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { parseTimestamp } from "../codec/warc/dates.ts";
import { warnOfDamage } from "../codec/warc/read.ts";
import type { Damage } from "../codec/warc/recover.ts";
import { SEPARATOR } from "../codec/warc/separator.ts";
import { withoutBrackets } from "../codec/warc/stored.ts";
import { mergeInOrder } from "../io/async/merge.ts";
import { inFile, isSourceFailure, messageOf, quote, WarcError } from "../io/errors.ts";
import { lazy } from "../platform/lazy.ts";
import type { IndexEntry } from "./cdx/entry.ts";
import { parseIndexLine } from "./cdx/entry.ts";
import { indexLines } from "./cdx/indexer.ts";
import { entriesWith } from "./cdx/lookup.ts";
import { checkSorted } from "./cdx/sort.ts";
import { covers, Listing, recordFor } from "./coverage.ts";
import type { CatalogFile, GivenIndex, SearchableIndex } from "./file-index.ts";
import { adoptIndexes, asCdxj, shownName, spooledIndex } from "./file-index.ts";

/** An entry, with the file that it is about. */
export interface Located {
  entry: IndexEntry;
  file: CatalogFile;
  /** Whether an entry with no method is known to be a GET's. */
  knowsMethods: boolean;
}

/** Identifies a capture across searches. */
export const placeOfEntry = ({ entry, file }: Located) => `${entry.offset} ${entry.timestamp} ${file.name}`;

export const timeOfEntry = ({ entry }: Located) => parseTimestamp(entry.timestamp).getTime();

export type CatalogOptions = Pick<ParseOptions, "recover" | "onDamage" | "spool">;

/** Deals with a file that cannot be used at all: under `recover` it is reported as damage, and otherwise it is an error. */
export function leaveOut(name: string, cause: unknown, options: CatalogOptions, length = 0): void {
  const { recover, onDamage = warnOfDamage } = options;
  if (!recover) throw cause instanceof WarcError ? inFile(name, cause) : cause;
  const reason = `it cannot be opened (${Object(cause).code ?? messageOf(cause)})`;
  const error = cause instanceof WarcError ? cause : new WarcError("source-failed", reason, { cause });
  onDamage({ offset: 0, length, error: inFile(name, error) });
}

/** An index has proved to be out of date, and is no longer used: the search must start again. */
class StaleIndex extends Error {}

/** The files of an archive and their indexes. What no index covers is indexed when it is first needed. */
export class Catalog {
  readonly files: CatalogFile[];
  /** Counts the changes to what a search can find. */
  revision = 0;
  readonly #options: CatalogOptions;
  readonly #numbers: Map<CatalogFile, number>;
  #indexes: () => Promise<SearchableIndex[]>;
  /** The files that were indexed here from their start, and the index that has them. No other counts for them. */
  readonly #built = new Map<CatalogFile, SearchableIndex | undefined>();
  /** The files whose indexes are yet to be shown to cover them. */
  #unchecked: CatalogFile[] = [];
  readonly #hasIndexedEnd = new Set<CatalogFile>();
  readonly #sampled = new Set<CatalogFile>();
  readonly #urlKeys = new WeakMap<SearchableIndex, boolean>();

  constructor(files: CatalogFile[], findIndexes: () => Promise<GivenIndex[]>, options: CatalogOptions) {
    this.files = files;
    this.#numbers = new Map(files.map((file, number) => [file, number]));
    this.#options = options;
    this.#indexes = lazy(async () => this.#open(await findIndexes()));
  }

  /** Compares entries by where their records lie. A file that is no part of the catalog is newer than all that are. */
  readonly inFileOrder = (a: Located, b: Located): number =>
    (this.#numbers.get(a.file) ?? this.files.length) - (this.#numbers.get(b.file) ?? this.files.length) ||
    Number(a.entry.offset) - Number(b.entry.offset);

  /** A file's records, in order. */
  async *records(file: CatalogFile, offset = 0, filter?: ParseOptions["filter"]): AsyncGenerator<WarcRecord> {
    const tell = this.#options.onDamage;
    const onDamage = tell && ((damage: Damage) => tell({ ...damage, error: inFile(shownName(file), damage.error) }));
    try {
      if (offset < (await file.source.size()))
        yield* readFrom(file.source, offset, { ...this.#options, onDamage, filter });
    } catch (error) {
      if (!(error instanceof WarcError)) throw error;
      if (!(file.isOpen && error.code === "truncated")) throw inFile(shownName(file), error);
    }
  }

  /** The entries whose lines start with `prefix`, from `start` on, by key and time. */
  async *find(prefix: string, start = prefix): AsyncGenerator<Located> {
    const indexes = await this.#indexes();
    yield* mergeInOrder(
      indexes.map((index) => this.#findIn(index, prefix, start)),
      ({ entry }) => `${entry.key} ${entry.timestamp}`,
    );
  }

  /** The entries whose key is that of `url`, as this library or another spells it, and goes on with `rest`. */
  async findUrl(url: string, rest = " "): Promise<Located[]> {
    const key = keyOf(url);
    const found: Located[] = [];
    for (const index of await this.#indexes()) {
      const others = index.isComplete ? [] : [...warcioKeys(url), ...((await this.#hasUrlKeys(index)) ? [url] : [])];
      for (const spelling of new Set([key, ...others]))
        for await (const located of this.#findIn(index, spelling + rest)) found.push(located);
    }
    return found;
  }

  /** Reads a record that a search gave. Use it inside `search`. */
  async load({ entry, file }: Located): Promise<WarcRecord> {
    const isBuilt = this.#built.get(file) !== undefined || !this.#numbers.has(file);
    const record = await recordFor(entry, file);
    if (record) return record;
    if (isBuilt)
      throw new WarcError("source-changed", `${quote(file.name)} has changed since it was indexed`, {
        offset: entry.offset,
      });
    this.#indexAgain([file]);
    throw new StaleIndex();
  }

  /** Compares one entry for each file with its record, unless its index was made or packed with it. Use it inside `search`. */
  async sample(found: Located[]): Promise<void> {
    for (const located of found) {
      const { file } = located;
      if (file.container || this.#built.has(file) || this.#sampled.has(file)) continue;
      await this.load(located);
      this.#sampled.add(file);
    }
  }

  /**
   * Runs a search, and runs it again if an index proves to be stale on the way. An index that has not been checked
   * cannot prove a miss, so before the result is undefined, the files that theirs do not cover are indexed.
   */
  async search<Result>(attempt: () => Promise<Result>): Promise<Result> {
    for (;;) {
      const { revision } = this;
      try {
        const result = await attempt();
        if (result === undefined) await this.complete();
        if (result !== undefined || this.revision === revision) return result;
      } catch (error) {
        if (!(error instanceof StaleIndex)) throw error;
      }
    }
  }

  /** Makes sure that every capture is in an index, under our key. */
  readonly complete = lazy(async () => {
    const indexes = await this.#indexes();
    const uncovered = new Set(this.#unchecked);
    for (const index of indexes.filter(({ isComplete }) => !isComplete)) {
      for (const [file, listing] of await this.#listingsIn(index))
        if (uncovered.has(file) && (await covers(listing, file, !this.#hasIndexedEnd.has(file))))
          uncovered.delete(file);
    }
    this.#indexAgain([...uncovered]);
    await this.#indexes();
    // What has other keys has been indexed here by now.
    for (const index of indexes) index.isComplete ||= !index.isTrusted;
  });

  async *#findIn(index: SearchableIndex, prefix: string, start = prefix): AsyncGenerator<Located> {
    try {
      for await (const entry of entriesWith(index.lines, prefix, start)) {
        const file = index.fileOf(entry.filename);
        const built = file && this.#built.get(file);
        if (file && (!built || built === index))
          yield {
            entry: { ...entry, url: withoutBrackets(entry.url), filename: file.name },
            file,
            knowsMethods: built === index,
          };
      }
    } catch (error) {
      // A broken index finds nothing, and the miss then has its files indexed.
      if (index.isTrusted || (error as WarcError).code !== "bad-index") throw error;
    }
  }

  /** Whether the index has plain URLs for keys, as some of ArchiveWeb.page's do. */
  async #hasUrlKeys(index: SearchableIndex): Promise<boolean> {
    if (!this.#urlKeys.has(index)) {
      const hasAny = async (prefix: string) => {
        for await (const _ of this.#findIn(index, prefix)) return true;
        return false;
      };
      this.#urlKeys.set(index, (await hasAny("https://")) || (await hasAny("http://")));
    }
    return this.#urlKeys.get(index) as boolean;
  }

  async #listingsIn(index: SearchableIndex): Promise<Map<CatalogFile, Listing>> {
    const listings = new Map<CatalogFile, Listing>();
    try {
      for await (const lines of index.isTrusted ? [] : checkSorted(asCdxj(index.lines.from(""), index.lines.legend))) {
        for (const line of lines) {
          const entry = parseIndexLine(line);
          const file = index.fileOf(entry.filename);
          if (!file) continue;
          if (!listings.has(file)) listings.set(file, new Listing());
          listings.get(file)?.add(entry, line.includes(' {"url": "'));
        }
      }
    } catch (error) {
      if (isSourceFailure(error)) throw error;
      listings.clear();
    }
    return listings;
  }

  /** Takes up the given indexes, and indexes the files and the ends of files that they lack. */
  async #open(given: GivenIndex[]): Promise<SearchableIndex[]> {
    const { indexes, ends, unchecked } = await adoptIndexes(given, this.#numbers, this.#options.spool);
    this.#unchecked = unchecked;
    const starts: [CatalogFile, number][] = [];
    for (const file of this.files) {
      const end = ends.get(file) ?? 0;
      if (end === 0 || end + SEPARATOR.length < (await file.source.size()))
        starts.push([file, await this.#soundStart(file, end)]);
    }
    for (const [file] of starts) this.#hasIndexedEnd.add(file);
    return starts.length ? [...indexes, await this.#build(starts)] : indexes;
  }

  /** `offset` if records can be read from there. If not, the index that said so is stale, and all must be read. */
  async #soundStart({ source, isOpen }: CatalogFile, offset: number): Promise<number> {
    try {
      if (offset > 0 && !isOpen) for await (const _ of readFrom(source, offset)) break;
      return offset;
    } catch (error) {
      if (isSourceFailure(error)) throw error;
      return 0;
    }
  }

  /** Replaces the entries for these files with ones made from the files themselves. */
  #indexAgain(files: CatalogFile[]): void {
    const fresh = files.filter((file) => !this.#built.has(file));
    if (!fresh.length) return;
    for (const file of fresh) this.#built.set(file, undefined);
    this.revision++;
    const before = this.#indexes;
    this.#indexes = lazy(async () => [...(await before()), await this.#build(fresh.map((file) => [file, 0]))]);
  }

  async #build(starts: [CatalogFile, number][]): Promise<SearchableIndex> {
    const catalog = this;
    async function* lines() {
      for (const [number, [file, offset]] of starts.entries()) {
        try {
          yield* indexLines(catalog.records(file, offset), { filename: `${number}`, postAppend: true });
        } catch (error) {
          if ((error as WarcError).code !== "bad-index") throw error;
          leaveOut(shownName(file), error, catalog.#options, await file.source.size());
        }
      }
    }
    const sorted = await spooledIndex(lines(), this.#options.spool);
    const index: SearchableIndex = { lines: sorted, fileOf: (number) => starts[Number(number)][0], isComplete: true };
    // A reading that starts inside a file misses the requests before that point.
    for (const [file, offset] of starts) if (offset === 0) this.#built.set(file, index);
    return index;
  }
}
