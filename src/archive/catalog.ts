import { type ParseOptions, readFrom } from "../codec/read.ts";
import { readRecordAt } from "../codec/read-at.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { timestampOf } from "../codec/warc/dates.ts";
import { canonicalDigest } from "../codec/warc/digest.ts";
import { spoolBytes } from "../io/bodies/spool.ts";
import { inFile, isSourceFailure, quote, WarcError } from "../io/errors.ts";
import { encodeLines } from "../io/sources/lines.ts";
import { lazy } from "../platform/lazy.ts";
import type { IndexEntry } from "./cdx/entry.ts";
import { indexLines, isIndexed } from "./cdx/indexer.ts";
import { entriesWith } from "./cdx/lookup.ts";
import { sortBatches } from "./cdx/sort.ts";
import { openSortedFile, type SortedLines } from "./cdx/sorted-lines.ts";
import type { ArchiveFile } from "./wacz/read.ts";

/** A file of an archive. */
export interface CatalogFile extends ArchiveFile {
  /** A writer may be in the middle of its last record. */
  readonly isOpen?: boolean;
}

/** A sorted index, and the files that it is up to date for. */
export interface UsableIndex {
  lines: SortedLines;
  /** The file that an entry is about, or undefined if the index is not to be used for that one. */
  fileOf(entry: IndexEntry): CatalogFile | undefined;
  /** Whether its keys for that file are known to tell other methods from GET. */
  knowsMethods?(file: CatalogFile): boolean;
}

/** The indexes that were found, and for each file they cover, where the records that they lack begin. */
export interface FoundIndexes {
  indexes: UsableIndex[];
  covered: Map<CatalogFile, number>;
}

/** An entry, with the file that it is about. */
export interface Located {
  entry: IndexEntry;
  file: CatalogFile;
  knowsMethods: boolean;
}

export type CatalogOptions = Pick<ParseOptions, "recover" | "onDamage" | "spool">;

/** An index has proved to be out of date, and is no longer used: the search must start again. */
class StaleIndex extends Error {}

/** The record that an entry describes, or undefined if something else is there. */
export async function recordFor(entry: IndexEntry, { source }: ArchiveFile): Promise<WarcRecord | undefined> {
  try {
    const record = await readRecordAt(source, entry.offset as number, entry.length);
    const [stated, stored] = [entry.digest, record.headers.get("warc-payload-digest")].map(canonicalDigest);
    const sameUrl = isIndexed(record) && record.url?.replaceAll(" ", "%20") === entry.url.replaceAll(" ", "%20");
    return sameUrl && entry.timestamp.startsWith(timestampOf(record)) && (!stated || !stored || stated === stored)
      ? record
      : undefined;
  } catch (error) {
    if (isSourceFailure(error)) throw error;
    return undefined;
  }
}

export async function spooledIndex(lines: AsyncIterable<string[]>, options: CatalogOptions): Promise<SortedLines> {
  return openSortedFile(await spoolBytes(encodeLines(sortBatches(lines, options)), options.spool));
}

/** The files of an archive and their indexes. What no index covers is indexed at the first search. */
export class Catalog {
  readonly files: CatalogFile[];
  /** Counts the indexes that were set aside. */
  revision = 0;
  readonly #options: CatalogOptions;
  #indexes: () => Promise<UsableIndex[]>;
  readonly #numbers: Map<CatalogFile, number>;
  readonly #built = new Set<CatalogFile>();

  constructor(files: CatalogFile[], findIndexes: () => Promise<FoundIndexes>, options: CatalogOptions) {
    this.files = files;
    this.#numbers = new Map(files.map((file, number) => [file, number]));
    this.#options = options;
    this.#indexes = lazy(async () => {
      const { indexes, covered } = await findIndexes();
      return [...indexes, await this.#build(files.map((file) => [file, covered.get(file) ?? 0]))];
    });
  }

  /** Compares entries by where their records lie. */
  readonly inFileOrder = (a: Located, b: Located): number =>
    Number(this.#numbers.get(a.file)) - Number(this.#numbers.get(b.file)) ||
    Number(a.entry.offset) - Number(b.entry.offset);

  /** A file's records, in order. */
  async *records(file: CatalogFile, offset = 0, filter?: ParseOptions["filter"]): AsyncGenerator<WarcRecord> {
    try {
      if (offset < (await file.source.size())) yield* readFrom(file.source, offset, { ...this.#options, filter });
    } catch (error) {
      if (!(error instanceof WarcError)) throw error;
      if (!(file.isOpen && error.code === "truncated")) throw inFile(file.name, error);
    }
  }

  /** The entries whose lines start with `prefix`, index by index. */
  async *find(prefix: string, start = prefix): AsyncGenerator<Located> {
    for (const { lines, fileOf, knowsMethods } of await this.#indexes()) {
      for await (const entry of entriesWith(lines, prefix, start)) {
        const file = fileOf(entry);
        if (file) yield { entry: { ...entry, filename: file.name }, file, knowsMethods: knowsMethods?.(file) ?? false };
      }
    }
  }

  /** Reads a record that `find` gave. Use it inside `search`. */
  async load({ entry, file }: Located): Promise<WarcRecord> {
    const record = await recordFor(entry, file);
    if (record) return record;
    if (this.#built.has(file))
      throw new WarcError("source-changed", `${quote(file.name)} has changed since it was indexed`, {
        offset: entry.offset,
      });
    this.revision++;
    const before = this.#indexes;
    this.#indexes = lazy(async () => {
      const others = (await before()).map((index) => ({
        ...index,
        fileOf: (one: IndexEntry) => (index.fileOf(one) === file ? undefined : index.fileOf(one)),
      }));
      return [...others, await this.#build([[file, 0]])];
    });
    throw new StaleIndex();
  }

  /** Runs a search, and runs it again if an index proves to be stale on the way. */
  async search<Result>(attempt: () => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof StaleIndex)) throw error;
      }
    }
  }

  async #build(starts: [CatalogFile, number][]): Promise<UsableIndex> {
    const catalog = this;
    async function* lines() {
      for (const [number, [file, offset]] of starts.entries()) {
        try {
          yield* indexLines(catalog.records(file, offset), { filename: `${number}`, postAppend: true });
        } catch (error) {
          throw (error as WarcError).code === "bad-index" ? inFile(file.name, error as WarcError) : error;
        }
      }
    }
    const sorted = await spooledIndex(lines(), this.#options);
    for (const [file, offset] of starts) if (offset === 0) this.#built.add(file);
    // A reading that starts inside a file misses the requests before that point.
    const knowsMethods = (file: CatalogFile) => this.#built.has(file);
    return { lines: sorted, fileOf: ({ filename }) => starts[Number(filename)][0], knowsMethods };
  }
}
