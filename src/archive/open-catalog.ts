import type { Damage } from "../codec/warc/recover.ts";
import type { SpoolOptions } from "../io/bodies/spool.ts";
import { isSourceFailure, WarcError } from "../io/errors.ts";
import type { SeekableSource } from "../io/sources/source.ts";
import { toRandomAccess } from "../io/sources/source.ts";
import { MiB } from "../platform/bytes.ts";
import { addTo } from "../platform/maps.ts";
import { Catalog, leaveOut } from "./catalog.ts";
import type { SortedLines } from "./cdx/sorted-lines.ts";
import { openSortedFile } from "./cdx/sorted-lines.ts";
import type { CatalogFile, GivenIndex } from "./file-index.ts";
import { asCdxj, fileFinder, shownName } from "./file-index.ts";
import type { ArchiveFile, Wacz, WaczPackage } from "./wacz/read.ts";
import { hasOwnIndex, indexesOf, isWacz, nameInWacz, openWacz } from "./wacz/read.ts";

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

/** `fileFor` gives the catalog's file for one of the WACZ's. */
async function indexesInWacz(wacz: WaczPackage, fileFor: Map<ArchiveFile, CatalogFile>): Promise<GivenIndex[]> {
  const { archives } = wacz;
  const find = archives.length === 1 ? () => archives[0] : fileFinder(archives);
  const shared = {
    files: new Set(archives.map((archive) => fileFor.get(archive) as CatalogFile)),
    fileOf: (name: string | undefined) => fileFor.get(find(name) as ArchiveFile),
  };
  try {
    const isComplete = await hasOwnIndex(wacz);
    return (await indexesOf(wacz)).map((sorted) => ({ ...unreadIndex(sorted), ...shared, isComplete }));
  } catch (error) {
    if (isSourceFailure(error)) throw error;
    return [];
  }
}

async function contentsOfWacz(
  file: CatalogFile,
  options: OpenArchiveOptions,
): Promise<Pick<Wacz, "archives" | "packages">> {
  try {
    return await openWacz(file.source);
  } catch (error) {
    if (!(error instanceof WarcError) || isSourceFailure(error)) throw error;
    leaveOut(shownName(file), error, options, await file.source.size());
    return { archives: [], packages: [] };
  }
}

/** Opens files and WACZs. `findIndexes` looks for indexes of the files that bring none. */
export async function openCatalog(
  given: CatalogFile[],
  options: OpenArchiveOptions,
  findIndexes?: (files: CatalogFile[]) => Promise<GivenIndex[]>,
): Promise<Catalog> {
  const found: { file: CatalogFile; container?: CatalogFile }[] = [];
  const packages: WaczPackage[] = [];
  for (const file of given) {
    // Among thousands of files, those with the name of a WARC are not opened just to make sure.
    const mayBeWacz = given.length === 1 || !/\.w?arc(\.gz|\.zstd?)?$/i.test(file.name);
    const wacz = mayBeWacz && (await isWacz(file.source)) && (await contentsOfWacz(file, options));
    if (wacz) packages.push(...wacz.packages);
    found.push(...(wacz ? wacz.archives.map((inner) => ({ file: inner, container: file })) : [{ file }]));
  }

  const namesakes = new Map<string, CatalogFile[]>();
  for (const { file } of found) addTo(namesakes, file.name, file);
  function unpacked(file: ArchiveFile, container: CatalogFile): CatalogFile {
    // Some tools give the WARC in every WACZ the same name, and an entry must tell which one it means.
    const name = Number(namesakes.get(file.name)?.length) > 1 ? nameInWacz(container.name, file.name) : file.name;
    return { ...file, name, path: nameInWacz(shownName(container), file.name), container };
  }
  const fileFor = new Map(found.map(({ file, container }) => [file, container ? unpacked(file, container) : file]));
  const files = [...fileFor.values()];

  async function allIndexes(): Promise<GivenIndex[]> {
    const loose = files.filter(({ container }) => !container);
    const indexes = options.index ? [await callersIndex(options.index, loose)] : ((await findIndexes?.(loose)) ?? []);
    for (const wacz of packages) indexes.push(...(await indexesInWacz(wacz, fileFor)));
    return indexes;
  }
  return new Catalog(files, allIndexes, options);
}
