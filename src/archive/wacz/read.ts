import { spoolBytes } from "../../io/bodies/spool.ts";
import { isSourceFailure, quote } from "../../io/errors.ts";
import { cachedSource } from "../../io/sources/cached-source.ts";
import { type RandomAccess, readRange, type SeekableSource, toRandomAccess } from "../../io/sources/source.ts";
import { startsWith } from "../../platform/bytes.ts";
import { openBlocks } from "../cdx/blocks.ts";
import { uncompressed } from "../cdx/read.ts";
import { openSortedFile, type SortedLines } from "../cdx/sorted-lines.ts";
import type { WaczProblem } from "./manifest.ts";
import { linesOfEntry, parseJson, problemsIn, readJson } from "./manifest.ts";
import { broken, LOCAL_HEADER, readZip, type ZipEntry } from "./zip.ts";

/** A line of `pages/pages.jsonl`. */
export interface WaczPage {
  /** The page's URL. */
  url: string;
  /** When it was captured, in RFC 3339. */
  ts: string;
  /** Its title. */
  title?: string;
  /** Tells it from the other pages. */
  id?: string;
}

/** A named archive that can be read by offset. */
export interface ArchiveFile {
  /** The name that indexes know it by. */
  readonly name: string;
  /** Its bytes. */
  readonly source: RandomAccess;
}

/** An open WACZ. Only its directory has been read. */
export interface Wacz {
  /** Every file in it. */
  readonly entries: ZipEntry[];
  /** The WARCs, those of any WACZs inside it included, as sources for `readWarc` and `readRecordAt`. */
  readonly archives: ArchiveFile[];
  /** `datapackage.json`. */
  manifest(): Promise<Record<string, unknown>>;
  /** The listed pages. */
  pages(): AsyncGenerator<WaczPage>;
  /** Reads every file, and says which are missing, altered or not listed in the manifest. */
  problems(): Promise<WaczProblem[]>;
  /** The paths of those files. */
  verify(): Promise<string[]>;
  /** @internal Itself or, for a collection, the WACZs in it. */
  readonly packages: WaczPackage[];
}

/** Archives with indexes of their own. */
export type WaczPackage = Pick<Wacz, "entries" | "archives">;

export const PAGES = "pages/pages.jsonl";

/** The path of one of a WACZ's `archives`, as if the WACZ were a folder. */
export function nameInWacz(wacz: string, name: string): string {
  return wacz ? `${wacz}/${name.replace(/^(.*\.wacz\/)?/i, "$&archive/")}` : name;
}

/** Whether the source starts as a ZIP file does. */
export async function isWacz(source: SeekableSource): Promise<boolean> {
  return startsWith(await readRange(toRandomAccess(source), 0, LOCAL_HEADER.length), LOCAL_HEADER);
}

/**
 * Opens a WACZ of any size, from bytes, a `Blob`, a URL or `await openFile(path)`.
 *
 * ```ts
 * for (const { source } of (await openWacz(file)).archives) for await (const { url } of readWarc(source)) console.log(url);
 * ```
 */
export function openWacz(source: SeekableSource): Promise<Wacz> {
  return openPackage(toRandomAccess(source));
}

/** `folder` is the path of a WACZ inside another, with a slash. */
async function openPackage(source: RandomAccess, folder = ""): Promise<Wacz> {
  const entries = await readZip(source);
  const own: ArchiveFile[] = [];
  const inner: Wacz[] = [];
  for (const { path, open } of entries) {
    if (!folder && /\.wacz$/i.test(path)) inner.push(await openPackage(await open(), `${path}/`));
    else if (/^archive\/.*[^/]$/s.test(path))
      own.push({ name: folder + path.slice("archive/".length), source: await open() });
  }
  if (!own.length && !inner.length)
    throw broken(`${folder ? quote(folder.slice(0, -1)) : "it"} is a ZIP file with nothing in archive/`);

  async function problems(): Promise<WaczProblem[]> {
    const found = (await problemsIn(entries)).map(({ path, reason }) => ({ path: folder + path, reason }));
    for (const one of inner) found.push(...(await one.problems()));
    return found;
  }
  return {
    entries,
    archives: [...own, ...inner.flatMap(({ archives }) => archives)],
    packages: [...(own.length ? [{ entries, archives: own }] : []), ...inner.flatMap(({ packages }) => packages)],
    manifest: () => readJson(entries),
    async *pages() {
      for await (const line of linesOfEntry(entries.find(({ path }) => path === PAGES))) {
        const page = parseJson(line, PAGES);
        if (page?.url) yield page;
      }
      for (const one of inner) yield* one.pages();
    },
    problems,
    verify: async () => [...new Set((await problems()).map(({ path }) => path))],
  };
}

/** The indexes that a WACZ brings. */
export async function indexesOf({ entries }: WaczPackage): Promise<SortedLines[]> {
  const indexes: SortedLines[] = [];
  for (const { path, open } of entries) {
    const [, stem, isGzipped] = /^(indexes\/.*)\.cdxj?(\.gz)?$/.exec(path) ?? [];
    if (!stem) continue;
    const list = isGzipped && entries.find((entry) => entry.path === `${stem}.idx`);
    const source = await open();
    indexes.push(
      await (list
        ? openBlocks(cachedSource(await list.open()), async () => source)
        : openSortedFile(isGzipped ? await spoolBytes(uncompressed(source.chunks(0))) : source)),
    );
  }
  return indexes;
}

/** Whether this library made the WACZ, and its index still has the size that it was made with. */
export async function hasOwnIndex(wacz: WaczPackage): Promise<boolean> {
  const { software, resources } = Object(
    await readJson(wacz.entries).catch((error) => (isSourceFailure(error) ? Promise.reject(error) : {})),
  );
  if (!`${software}`.startsWith("warc-streams/") || !Array.isArray(resources)) return false;
  const sizes = new Map(resources.map((listed) => [listed?.path, listed?.bytes]));
  return wacz.entries.every(({ path, size }) => !/^(indexes|archive)\//.test(path) || sizes.get(path) === size);
}
