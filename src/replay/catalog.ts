import { formatCdxj, type IndexEntry } from "../cdx/entry.ts";
import { indexEntries, isIndexed, timestampOf } from "../cdx/indexer.ts";
import { entriesWith } from "../cdx/lookup.ts";
import { sortBatches } from "../cdx/sort.ts";
import { openSortedFile, type SortedLines } from "../cdx/sorted-lines.ts";
import { lazy } from "../platform/lazy.ts";
import { type ParseOptions, readFrom } from "../read.ts";
import { readRecordAt } from "../read-at.ts";
import type { WarcRecord } from "../record/record.ts";
import { inFile, quote, WarcError } from "../streams/errors.ts";
import { encodeLines, inBatches } from "../streams/lines.ts";
import { spoolBytes } from "../streams/spool.ts";
import type { ArchiveFile } from "../wacz/read.ts";
import { canonicalDigest } from "../warc/digest.ts";

/** A file of an archive. */
export interface CatalogFile extends ArchiveFile {
  /** A writer may be in the middle of its last record. */
  readonly isOpen?: boolean;
}

/** An index, and the files that it is believed for. */
export interface Shelf {
  lines: SortedLines;
  /** The file that an entry is about, or undefined if the index is not to be used for that one. */
  fileOf(entry: IndexEntry): CatalogFile | undefined;
  /** Whether its keys are known to tell other methods from GET. */
  knowsMethods?: boolean;
}

/** The indexes that were found, and for each file they cover, where the records that they lack begin. */
export interface FoundIndexes {
  shelves: Shelf[];
  covered: Map<CatalogFile, number>;
}

/** An entry, with the file that it is about. */
export interface Located {
  entry: IndexEntry;
  file: CatalogFile;
  knowsMethods: boolean;
}

export type CatalogOptions = Pick<ParseOptions, "recover" | "onDamage" | "spool">;

/** An index has been caught out, and set aside: the search must start again. */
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
    if (error instanceof WarcError && !error.code.startsWith("source-") && error.code !== "range-unsupported")
      return undefined;
    throw error;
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
  #shelves: () => Promise<Shelf[]>;
  readonly #built = new Set<CatalogFile>();

  constructor(files: CatalogFile[], findIndexes: () => Promise<FoundIndexes>, options: CatalogOptions) {
    this.files = files;
    this.#options = options;
    this.#shelves = lazy(async () => {
      const { shelves, covered } = await findIndexes();
      return [...shelves, await this.#build(files.map((file) => [file, covered.get(file) ?? 0]))];
    });
  }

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
    for (const { lines, fileOf, knowsMethods = false } of await this.#shelves()) {
      for await (const entry of entriesWith(lines, prefix, start)) {
        const file = fileOf(entry);
        if (file) yield { entry: { ...entry, filename: file.name }, file, knowsMethods };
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
    const before = this.#shelves;
    this.#shelves = lazy(async () => {
      const others = (await before()).map((shelf) => ({
        ...shelf,
        fileOf: (one: IndexEntry) => (shelf.fileOf(one) === file ? undefined : shelf.fileOf(one)),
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

  async #build(starts: [CatalogFile, number][]): Promise<Shelf> {
    const catalog = this;
    async function* lines() {
      for (const [number, [file, offset]] of starts.entries()) {
        const entries = indexEntries(catalog.records(file, offset), { filename: `${number}`, postAppend: true });
        try {
          for await (const batch of inBatches(entries)) yield batch.map(formatCdxj);
        } catch (error) {
          throw (error as WarcError).code === "bad-index" ? inFile(file.name, error as WarcError) : error;
        }
      }
    }
    const sorted = await spooledIndex(lines(), this.#options);
    for (const [file, offset] of starts) if (offset === 0) this.#built.add(file);
    return { lines: sorted, fileOf: ({ filename }) => starts[Number(filename)][0], knowsMethods: true };
  }
}
