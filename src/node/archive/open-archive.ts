import { existsSync, statSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import {
  type Archive,
  fileFinder,
  type OpenArchiveOptions,
  openFiles,
  openArchive as openSources,
} from "../../archive/archive.ts";
import {
  type CatalogFile,
  type FoundIndexes,
  recordFor,
  spooledIndex,
  type UsableIndex,
} from "../../archive/catalog.ts";
import { formatCdxj, type IndexEntry } from "../../archive/cdx/entry.ts";
import { entryBatches } from "../../archive/cdx/read.ts";
import { checkSorted } from "../../archive/cdx/sort.ts";
import { openSortedFile } from "../../archive/cdx/sorted-lines.ts";
import { spoolBytes } from "../../io/bodies/spool.ts";
import { WarcError } from "../../io/errors.ts";
import { lineBatches } from "../../io/sources/lines.ts";
import { type RandomAccess, readRange, type SeekableSource, sliceSource } from "../../io/sources/source.ts";
import { LF } from "../../platform/bytes.ts";
import { archivesAt, filesUnder, indexPathOf, OPEN, withoutOpen } from "../files/archive-paths.ts";
import { openFile, openMovingFile, toPath } from "../files/open-file.ts";

interface LocalFile extends CatalogFile {
  path: string;
  modified: number;
}

/** A running writer may be in the middle of its index's last line. */
async function wholeLines(source: RandomAccess): Promise<RandomAccess> {
  const size = await source.size();
  const tail = await readRange(source, Math.max(size - 2 ** 20, 0), size);
  return sliceSource(source, 0, size - tail.length + tail.lastIndexOf(LF) + 1);
}

async function sortedForm(source: RandomAccess, options: OpenArchiveOptions) {
  try {
    for await (const _ of checkSorted(lineBatches(source.chunks(0))));
    return await openSortedFile(source);
  } catch (error) {
    if ((error as WarcError).code !== "bad-index") throw error;
  }
  async function* lines() {
    for await (const entries of entryBatches(source.chunks(0))) yield entries.map(formatCdxj);
  }
  return spooledIndex(lines(), options);
}

/**
 * Takes an index for those of `files` that it is current for: it is no older than the file, and its last entry for
 * the file is true. What follows that entry is left to be indexed.
 */
async function adopt(
  path: string,
  files: LocalFile[],
  found: FoundIndexes,
  options: OpenArchiveOptions,
): Promise<void> {
  const { mtimeMs } = statSync(path);
  const isJournal = path.endsWith(OPEN);
  const named = fileFinder(files);
  const isCandidate = (file: LocalFile) => !found.covered.has(file) && (isJournal || file.modified <= mtimeMs);
  if (!files.some(isCandidate)) return;
  const opened = await openFile(path);
  // A journal is read into a spool at once, since its writer will replace it.
  const source = isJournal ? await spoolBytes((await wholeLines(opened)).chunks(0), options.spool) : opened;
  const sizes = new Map<CatalogFile, number>();
  for (const file of files.filter(isCandidate)) sizes.set(file, await file.source.size());
  const within = (entry: IndexEntry) => {
    const file = named(entry);
    return file &&
      sizes.has(file) &&
      (!isJournal || Number(entry.offset) + Number(entry.length) <= Number(sizes.get(file)))
      ? file
      : undefined;
  };

  const last = new Map<CatalogFile, IndexEntry>();
  for await (const entries of entryBatches(source.chunks(0))) {
    for (const entry of entries) {
      const file = within(entry);
      if (file && Number(entry.offset) >= (last.get(file)?.offset ?? 0)) last.set(file, entry);
    }
  }
  const ends = new Map<CatalogFile | undefined, number>();
  for (const [file, entry] of last) {
    const { offset, length } = (await recordFor(entry, file)) ?? {};
    if (offset !== undefined && length !== undefined) ends.set(file, offset + length);
  }
  if (!ends.size) return;
  const fileOf: UsableIndex["fileOf"] = (entry) => (ends.has(within(entry)) ? within(entry) : undefined);
  found.indexes.push({ lines: await sortedForm(source, options), fileOf });
  for (const [file, end] of ends) found.covered.set(file as CatalogFile, end);
}

async function findIndexes(root: string, files: LocalFile[], options: OpenArchiveOptions): Promise<FoundIndexes> {
  const found: FoundIndexes = { indexes: [], covered: new Map() };
  const own = new Map(
    files.flatMap((file) => [indexPathOf(file.path), `${file.path}.cdx`].map((path) => [path, [file]])),
  );
  // One index of many files is quicker to search than one for each.
  const shared = statSync(root).isDirectory()
    ? filesUnder(root).filter((path) => /\.cdxj?(\.gz)?$/.test(path) && !own.has(path))
    : [];
  for (const path of [...shared, ...[...own.keys()].filter((path) => existsSync(path))]) {
    // An index is only a shortcut: without one that can be read, the files themselves are.
    await adopt(path, own.get(path) ?? files, found, options).catch((error) => {
      if (!(error instanceof WarcError) && error.code !== "ENOENT") throw error;
    });
  }
  return found;
}

export function openLocalFiles(root: string, paths: string[], options: OpenArchiveOptions): Promise<Archive> {
  const base = statSync(root).isDirectory() ? root : dirname(root);
  const files = paths.map((path): LocalFile => {
    const source = openMovingFile([...new Set([path, withoutOpen(path)])]);
    const modified = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Number.POSITIVE_INFINITY;
    return {
      path,
      source,
      modified,
      name: withoutOpen(relative(base, path) || basename(path)),
      isOpen: path.endsWith(OPEN),
    };
  });
  return openFiles(files, options, (loose) => findIndexes(root, loose as LocalFile[], options));
}

/**
 * Opens a WARC, an ARC, a WACZ or a directory of them, also while a crawl is writing there. CDXJ and CDX files beside
 * them are used where they are current; the rest is indexed at the first lookup. Nothing is written to the directory.
 *
 * ```ts
 * const fetch = replayFetch(await openArchive("archives"));
 * ```
 */
export async function openArchive(
  location: string | SeekableSource | SeekableSource[],
  options: OpenArchiveOptions = {},
): Promise<Archive> {
  if (typeof location === "string" && /^https?:\/\//i.test(location)) return openSources(new URL(location), options);
  if (typeof location !== "string" && !(location instanceof URL && location.protocol === "file:"))
    return openSources(location, options);
  const given = toPath(location);
  const root = !existsSync(given) && existsSync(given + OPEN) ? given + OPEN : given;
  return openLocalFiles(root, archivesAt(root), options);
}
