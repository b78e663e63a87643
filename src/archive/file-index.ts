import type { SpoolOptions } from "../io/bodies/spool.ts";
import { spoolBytes } from "../io/bodies/spool.ts";
import type { WarcError } from "../io/errors.ts";
import { isSourceFailure } from "../io/errors.ts";
import { encodeLines } from "../io/sources/lines.ts";
import { formatCdxj, isEntryLine, isLegend, parseIndexLine } from "./cdx/entry.ts";
import { sortBatches } from "./cdx/sort.ts";
import type { SortedLines } from "./cdx/sorted-lines.ts";
import { openSortedFile } from "./cdx/sorted-lines.ts";
import type { ArchiveFile } from "./wacz/read.ts";

/** A named archive in a collection. */
export interface CatalogFile extends ArchiveFile {
  /** A writer may be in the middle of its last record. */
  readonly isOpen?: boolean;
  /** Where it is, if that says more than its name. */
  readonly path?: string;
  /** The WACZ that it is in, if any. */
  readonly container?: CatalogFile;
}

/** What to call a file in a message. */
export const shownName = ({ path, name }: Pick<CatalogFile, "path" | "name">) => path ?? name;

/** An index that came with some files. */
export interface GivenIndex {
  /** The files that it may be used for. */
  files: ReadonlySet<CatalogFile>;
  /** Which of them a `filename` means. */
  fileOf(filename: string | undefined): CatalogFile | undefined;
  /** All its lines as CDXJ, in any order. */
  lines(): AsyncIterable<string[]>;
  /** Set if it can be searched where it is. */
  sorted?: SortedLines;
  /** It is searched without first being read, and taken to reach the end of each of its files. */
  isUnread?: boolean;
  /** It is known to list every capture under our keys. */
  isComplete?: boolean;
  /** The caller vouches that it lists every capture, under whatever keys. */
  isTrusted?: boolean;
}

/** A sorted index, and the files that it is up to date for. */
export interface SearchableIndex {
  lines: SortedLines;
  fileOf(filename: string | undefined): CatalogFile | undefined;
  /** As for a `GivenIndex`. */
  isComplete?: boolean;
  isTrusted?: boolean;
}

const baseName = (name = "") => name.replace(/^.*[\\/]/, "");

/** Tells which of `files` an entry names: by its path or, where that is not in doubt, by its last part. */
export function fileFinder(files: CatalogFile[]): GivenIndex["fileOf"] {
  const named = new Map<string, CatalogFile | undefined>();
  for (const file of files) named.set(baseName(file.name), named.has(baseName(file.name)) ? undefined : file);
  for (const file of files) if (file.name !== baseName(file.name)) named.set(file.name, file);
  return (filename = "") => named.get(filename) ?? named.get(baseName(filename));
}

/** The entries of a CDXJ or CDX file, as CDXJ lines. Those that are CDXJ already are not parsed. */
export async function* asCdxj(batches: AsyncIterable<string[]>, knownLegend?: string): AsyncGenerator<string[]> {
  let legend = knownLegend;
  for await (const lines of batches) {
    const entries: string[] = [];
    for (const line of lines) {
      if (line.endsWith("}") && line[0] !== "!" && !legend) entries.push(line);
      else if (isLegend(line)) legend = line;
      else if (isEntryLine(line)) entries.push(formatCdxj(parseIndexLine(line, legend)));
    }
    yield entries;
  }
}

const USUAL_ENDING = /"length": ?"?(\d+)"?, ?"offset": ?"?(\d+)"?, ?"filename": ?"([^"\\]*)"/;

/** Where a CDXJ line says that its record ends, and in which file. Most lines need not be parsed for that. */
function endOfEntry(line: string): { end: number; filename?: string } {
  const [, length, offset, filename] = USUAL_ENDING.exec(line) ?? [];
  if (offset) return { end: Number(offset) + Number(length), filename };
  const entry = parseIndexLine(line);
  return { end: Number(entry.offset) + Number(entry.length), filename: entry.filename };
}

/** A line for a merged index, which names its file by number. Of two JSON members with one name, the later counts. */
function withFileNumber(line: string, number: number): string {
  return `${line.slice(0, -1)}, "filename": "${number}"}`;
}

export async function spooledIndex(lines: AsyncIterable<string[]>, spool?: SpoolOptions): Promise<SortedLines> {
  return openSortedFile(await spoolBytes(encodeLines(sortBatches(lines, { spool })), spool));
}

/** Up to this many indexes are searched where they are. More are merged into one, so that a lookup searches few. */
const SEPARATE_INDEXES = 4;

/**
 * Makes a few searchable indexes of any number. Each file gets the first that lists it. `ends` says where the last
 * listed record of each file ends, and `unchecked` names the files whose index cannot yet prove a miss.
 */
export async function adoptIndexes(given: GivenIndex[], numbers: Map<CatalogFile, number>, spool?: SpoolOptions) {
  const files = [...numbers.keys()];
  const isFew = given.filter(({ sorted }) => sorted).length <= SEPARATE_INDEXES;
  const owners = new Map<CatalogFile, GivenIndex["files"]>();
  const ends = new Map<CatalogFile, number>();
  const unchecked = new Set<CatalogFile>();
  const indexes: SearchableIndex[] = [];

  /** The lines of an index for the merged one. It is read in any case, for the ends. */
  async function* read(index: GivenIndex, isMerged: boolean): AsyncGenerator<string[]> {
    const sizes = new Map<CatalogFile, number>();
    for await (const lines of index.lines()) {
      const kept: string[] = [];
      for (const line of lines) {
        const { end, filename } = endOfEntry(line);
        const file = index.fileOf(filename);
        if (!file || !index.files.has(file) || (owners.get(file) ?? index.files) !== index.files) continue;
        owners.set(file, index.files);
        if (!sizes.has(file)) sizes.set(file, await file.source.size());
        // A running writer has gone on since the archive was opened.
        if (file.isOpen && end > Number(sizes.get(file))) continue;
        // With no length, the end is unknown, and is left to the check after a miss.
        ends.set(file, Math.max(ends.get(file) ?? 0, Number.isNaN(end) ? Infinity : end));
        if (isMerged) kept.push(withFileNumber(line, Number(numbers.get(file))));
      }
      yield kept;
    }
  }

  async function* mergedLines(): AsyncGenerator<string[]> {
    for (const index of given) {
      const { sorted, isComplete, isTrusted } = index;
      const isSeparate = sorted !== undefined && (isFew || isTrusted);
      const own = (file: CatalogFile | undefined) => (file && owners.get(file) === index.files ? file : undefined);
      if (isSeparate) indexes.push({ lines: sorted, fileOf: (name) => own(index.fileOf(name)), isComplete, isTrusted });
      try {
        if (!isSeparate || !index.isUnread) yield* read(index, !isSeparate);
        for (const file of index.isUnread ? index.files : []) {
          owners.set(file, index.files);
          ends.set(file, Infinity);
        }
      } catch (error) {
        // An index is only a shortcut: without one that can be read, the files themselves are.
        if (isSourceFailure(error) && (error as WarcError).code !== "source-changed") throw error;
        for (const file of index.files) if (own(file)) ends.delete(file);
      }
      if (!isComplete && !isTrusted) for (const file of index.files) if (own(file)) unchecked.add(file);
    }
  }

  const merged = await spooledIndex(mergedLines(), spool);
  if (indexes.length < given.length) indexes.push({ lines: merged, fileOf: (number) => files[Number(number)] });
  return { indexes, ends, unchecked: [...unchecked] };
}
