import { readFileSync, statSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { type Archive, openFiles, openArchive as openSources } from "../../archive/archive.ts";
import { leaveOut } from "../../archive/catalog.ts";
import { uncompressed } from "../../archive/cdx/read.ts";
import { checkSorted } from "../../archive/cdx/sort.ts";
import type { SortedLines } from "../../archive/cdx/sorted-lines.ts";
import { openSortedFile } from "../../archive/cdx/sorted-lines.ts";
import type { CatalogFile, GivenIndex } from "../../archive/file-index.ts";
import { asCdxj, fileFinder } from "../../archive/file-index.ts";
import type { OpenArchiveOptions } from "../../archive/open-catalog.ts";
import { WarcError } from "../../io/errors.ts";
import { lineBatches } from "../../io/sources/lines.ts";
import type { SeekableSource } from "../../io/sources/source.ts";
import { isWebAddress } from "../../io/sources/under-base.ts";
import { MiB } from "../../platform/bytes.ts";
import {
  archiveOfIndex,
  archivesAt,
  bothNames,
  currentName,
  filesUnder,
  INDEX,
  indexPathOf,
  OPEN,
  withoutOpen,
} from "../files/archive-paths.ts";
import { openFile, openMovingFile, toPath } from "../files/open-file.ts";
import { isLink } from "../files/system-calls.ts";

export interface LocalFile extends CatalogFile {
  path: string;
  modified: number;
}

/** An index up to this size is read in one call, which matters among thousands. */
const SMALL_INDEX = MiB;

/** The lines of an index file. A running writer may be in the middle of its last one, or may just have finished it. */
export async function* linesOfIndex(path: string, size: number): AsyncGenerator<string[]> {
  try {
    const isJournal = path.endsWith(OPEN);
    if (!isJournal && (size > SMALL_INDEX || path.endsWith(".gz"))) {
      yield* lineBatches(uncompressed((await openFile(path)).chunks(0)));
      return;
    }
    const lines = readFileSync(path, "utf8")
      .replace(/^\ufeff/, "")
      .split(/\r?\n/);
    yield isJournal ? lines.slice(0, -1) : lines;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
}

/** The index at `path`, for those of `files` that are no newer than it. */
function indexAt(path: string, files: LocalFile[], fileOf: GivenIndex["fileOf"]): GivenIndex | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  const current = stats ? files.filter(({ modified }) => path.endsWith(OPEN) || modified <= stats.mtimeMs) : [];
  if (!stats || !current.length) return undefined;
  return { files: new Set(current), fileOf, lines: () => asCdxj(linesOfIndex(path, stats.size)) };
}

async function sortedForm(path: string): Promise<SortedLines | undefined> {
  try {
    const source = await openFile(path);
    const sorted = await openSortedFile(source);
    for await (const _ of checkSorted(lineBatches(source.chunks(0))));
    return sorted;
  } catch (error) {
    if (error instanceof WarcError || (error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

async function findIndexes(directory: string | undefined, files: LocalFile[]): Promise<GivenIndex[]> {
  const own = new Map(
    files.flatMap((file) => [indexPathOf(file.path), `${file.path}.cdx`].map((path) => [path, file])),
  );
  const listed = directory ? filesUnder(directory) : [...own.keys()];
  const indexes: GivenIndex[] = [];
  // One index of many files is searched where it is, so it comes first.
  const fileOf = fileFinder(files);
  for (const path of listed.filter((one) => INDEX.test(one) && !own.has(one) && !archiveOfIndex(one))) {
    const index = indexAt(path, files, fileOf);
    if (index) indexes.push({ ...index, sorted: await sortedForm(path) });
  }
  for (const path of listed) {
    const file = own.get(path);
    const index =
      file &&
      indexAt(path, [file], (name = "") => (withoutOpen(basename(name)) === basename(file.name) ? file : undefined));
    if (index) indexes.push(index);
  }
  return indexes;
}

/** `isBusy` tells of a file that is being written, though its name does not say so. */
export function openLocalFiles(
  root: string,
  paths: string[],
  options: OpenArchiveOptions,
  isBusy?: (path: string) => boolean,
): Promise<Archive> {
  const directory = paths[0] === root ? undefined : root;
  const base = directory ?? dirname(root);
  const files = paths.flatMap((path): LocalFile[] => {
    try {
      const source = openMovingFile(bothNames(path));
      const name = withoutOpen(relative(base, path) || basename(path));
      return [
        {
          path,
          source,
          modified: source.modified,
          name,
          isOpen: path.endsWith(OPEN) || source.path.endsWith(OPEN) || isBusy?.(path) === true,
        },
      ];
    } catch (error) {
      // It has been deleted since the directory was listed.
      if (directory && (error as NodeJS.ErrnoException).code === "ENOENT" && !isLink(path)) return [];
      if (!directory) throw error;
      leaveOut(path, error, options);
      return [];
    }
  });
  return openFiles(files, options, (loose) => findIndexes(directory, loose as LocalFile[]));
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
  if (typeof location === "string" && isWebAddress(location)) return openSources(new URL(location), options);
  if (typeof location !== "string" && !(location instanceof URL && location.protocol === "file:"))
    return openSources(location, options);
  const given = toPath(location);
  const root = currentName(given);
  return openLocalFiles(root, archivesAt(root), options);
}
