import { formatDigest, parseDigest } from "../../codec/warc/digest.ts";
import { spoolBytes } from "../../io/bodies/spool.ts";
import { isSourceFailure, messageOf, quote } from "../../io/errors.ts";
import { lineBatches } from "../../io/sources/lines.ts";
import { type RandomAccess, readRange, type SeekableSource, toRandomAccess } from "../../io/sources/source.ts";
import { startsWith } from "../../platform/bytes.ts";
import { createAnyHash } from "../../platform/hash-rare.ts";
import { uncompressed } from "../cdx/read.ts";
import { openSortedFile, type SortedLines } from "../cdx/sorted-lines.ts";
import { broken, LOCAL_HEADER, readZip, type ZipEntry } from "./zip.ts";

/** A line of `pages/pages.jsonl`. */
export interface WaczPage {
  /** The page's URL. */
  url: string;
  /** When it was captured, in RFC 3339. */
  ts: string;
  /** Its title. */
  title?: string;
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
  /** The WARCs, as sources for `readWarc` and `readRecordAt`. */
  readonly archives: ArchiveFile[];
  /** `datapackage.json`. */
  manifest(): Promise<Record<string, unknown>>;
  /** The listed pages. */
  pages(): AsyncGenerator<WaczPage>;
  /** Reads every file, and gives the paths of those that are missing or do not match the manifest's hash. */
  verify(): Promise<string[]>;
}

/** Whether the source starts as a ZIP file does. */
export async function isWacz(source: SeekableSource): Promise<boolean> {
  return startsWith(await readRange(toRandomAccess(source), 0, LOCAL_HEADER.length), LOCAL_HEADER);
}

function parseJson(text: string, path: string) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw broken(`${quote(path)} is not valid JSON: ${messageOf(error)}`);
  }
}

async function* linesOf(entry: ZipEntry | undefined): AsyncGenerator<string> {
  if (entry)
    for await (const lines of lineBatches((await entry.open()).chunks(0))) yield* lines.filter((line) => line.trim());
}

async function hasHash(entry: ZipEntry | undefined, stated: string): Promise<boolean> {
  const { algorithm, canonical } = parseDigest(stated);
  const hash = createAnyHash(algorithm);
  if (!entry || !hash) return false;
  for await (const chunk of (await entry.open()).chunks(0)) hash.update(chunk);
  return formatDigest(algorithm, hash.digest()) === canonical;
}

/**
 * Opens a WACZ of any size, from bytes, a `Blob`, a URL or `await openFile(path)`.
 *
 * ```ts
 * for (const { source } of (await openWacz(file)).archives) for await (const { url } of readWarc(source)) console.log(url);
 * ```
 */
export async function openWacz(source: SeekableSource): Promise<Wacz> {
  const entries = await readZip(toRandomAccess(source));
  const entry = (path: string) => entries.find((one) => one.path === path);
  const archives: ArchiveFile[] = [];
  for (const { path, open } of entries) {
    if (/^archive\/.*[^/]$/.test(path)) archives.push({ name: path.slice("archive/".length), source: await open() });
  }
  if (!archives.length) throw broken("it is a ZIP file with nothing in archive/");

  const json = async (path: string) => {
    let text = "";
    for await (const line of linesOf(entry(path))) text += line;
    return parseJson(text, path);
  };
  return {
    entries,
    archives,
    manifest: () => json("datapackage.json"),
    async *pages() {
      for await (const line of linesOf(entry("pages/pages.jsonl"))) {
        const page = parseJson(line, "pages/pages.jsonl");
        if (page?.url) yield page;
      }
    },
    async verify() {
      const listed = [...((await json("datapackage.json"))?.resources ?? [])];
      if (entry("datapackage-digest.json")) listed.push(await json("datapackage-digest.json"));
      const failed: string[] = [];
      for (const { path, hash } of listed) if (!(await hasHash(entry(path), `${hash}`))) failed.push(path);
      return failed;
    },
  };
}

/** An index in gzipped blocks, found through the list of their first lines. */
async function blockIndex(list: ZipEntry, blocks: RandomAccess): Promise<SortedLines> {
  const starts: { first: string; offset: number }[] = [];
  for await (const line of linesOf(list)) {
    const json = line.indexOf(" {");
    if (line[0] !== "!")
      starts.push({ first: line.slice(0, json), offset: Number(parseJson(line.slice(json), list.path).offset) });
  }
  return {
    async *from(target) {
      let at = Math.max(
        starts.findLastIndex(({ first }) => first < target),
        0,
      );
      for (; at < starts.length; at++)
        yield* lineBatches(uncompressed(blocks.chunks(starts[at].offset, starts[at + 1]?.offset)));
    },
  };
}

/** The indexes that a WACZ brings. */
export async function indexesOf({ entries }: Wacz): Promise<SortedLines[]> {
  const indexes: SortedLines[] = [];
  for (const { path, open } of entries) {
    const [, stem, isGzipped] = /^(indexes\/.*)\.cdxj?(\.gz)?$/.exec(path) ?? [];
    if (!stem) continue;
    const list = isGzipped && entries.find((entry) => entry.path === `${stem}.idx`);
    const source = await open();
    indexes.push(
      await (list
        ? blockIndex(list, source)
        : openSortedFile(isGzipped ? await spoolBytes(uncompressed(source.chunks(0))) : source)),
    );
  }
  return indexes;
}

/** Whether this library made the WACZ, and its index still has the size that it was made with. */
export async function hasOwnIndex(wacz: Wacz): Promise<boolean> {
  const { software, resources } = Object(
    await wacz.manifest().catch((error) => (isSourceFailure(error) ? Promise.reject(error) : {})),
  );
  if (!`${software}`.startsWith("warc-streams/") || !Array.isArray(resources)) return false;
  const sizes = new Map(resources.map((listed) => [listed?.path, listed?.bytes]));
  return wacz.entries.every(({ path, size }) => !/^(indexes|archive)\//.test(path) || sizes.get(path) === size);
}
