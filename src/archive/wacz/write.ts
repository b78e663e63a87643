import { makeZip } from "client-zip";
import { isResponse, methodOf } from "../../captures/capture.ts";
import { withGroups } from "../../captures/stages.ts";
import { compressionAt, WARC_MAGIC } from "../../codec/members/magic.ts";
import { readWarc } from "../../codec/read.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import type { DateInit } from "../../codec/warc/dates.ts";
import { formatDigest } from "../../codec/warc/digest.ts";
import { Flattened } from "../../io/async/batches.ts";
import { abortable, ignore, iterateStream } from "../../io/async/iterate.ts";
import { toStream } from "../../io/async/to-stream.ts";
import { firstBytes } from "../../io/bodies/body.ts";
import { type SpoolOptions, spoolBytes } from "../../io/bodies/spool.ts";
import { inFile, isSourceFailure, quote, WarcError } from "../../io/errors.ts";
import { openSource, type Source } from "../../io/sources/source.ts";
import { startsWith, utf8 } from "../../platform/bytes.ts";
import { createHash, hashOf } from "../../platform/hash.ts";
import { lazy } from "../../platform/lazy.ts";
import { SOFTWARE } from "../../platform/version.ts";
import { openFiles } from "../archive.ts";
import { writeBlocks } from "../cdx/blocks.ts";
import { indexLines } from "../cdx/indexer.ts";
import { uncompressed } from "../cdx/read.ts";
import { sortBatches } from "../cdx/sort.ts";
import type { CatalogFile } from "../file-index.ts";
import type { PageChoice } from "./pages.ts";
import { PageList } from "./pages.ts";
import type { ArchiveFile } from "./read.ts";
import { PAGES } from "./read.ts";

/** A WARC to pack: plain, or with one gzip member for each record. */
export interface WaczInput {
  /** Its file name. The right ending is added if it is missing. */
  name: string;
  /** Its bytes. A source that cannot seek is spooled first. */
  source: Source;
}

/** Options for `createWacz`. */
export interface WaczOptions {
  /** The collection's title. */
  title?: string;
  /** A longer description. */
  description?: string;
  /** The page to open first. */
  mainPage?: {
    /** Its URL, which the archives must have. */
    url: string;
    /** Its time. Default: that of its first capture. */
    ts?: DateInit;
  };
  /** The pages to list. Default: every HTML page that a GET got with status 200. */
  pages?: PageChoice[];
  /** Where the index waits while it is sorted. */
  spool?: SpoolOptions;
}

/** `signal` aborts once nobody reads the WACZ any more. */
type Packing = WaczOptions & { signal: AbortSignal };

/** The index is gzipped in blocks of this many lines, so that a viewer need not load all of it. */
const BLOCK_LINES = 1024;

type Content = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
const sha256 = (bytes: Uint8Array) => formatDigest("sha256", hashOf("sha256", bytes));

/** A manifest's names may have only these characters. */
const resourceName = (path: string) =>
  path
    .replace(/.*\//, "")
    .toLowerCase()
    .replace(/[^a-z\d._-]/g, "_");

/** Undefined for an empty file, which has no records. */
async function toArchiveFile(
  input: WaczInput,
  taken: ArchiveFile[],
  { spool, signal }: Packing,
): Promise<CatalogFile | undefined> {
  const { chunks, access } = openSource(input.source);
  const stoppable = abortable(chunks, signal);
  const source = access ?? (await spoolBytes(stoppable, spool).finally(stoppable.return));
  const compression = await compressionAt(source);
  const isGzip = compression === "gzip";
  const { bytes } = await firstBytes(uncompressed(source.chunks(0)), WARC_MAGIC.length);
  if (!bytes.length) return undefined;
  if (compression === "zstd" || !startsWith(bytes, WARC_MAGIC)) {
    throw new WarcError(
      "invalid-argument",
      `${quote(input.name)} is not a plain or gzip WARC; \`warc-streams recompress\` converts ARC and zstd`,
    );
  }
  const given = input.name.replace(/^.*[\\/]/s, "").replace(/(\.warc)?(\.gz)?(\.open)?$/, "");
  // Tools unpack it on any system, and read its paths as URLs.
  const stem = given.replace(/^\.|[^\w.-]/g, "_").slice(0, 200) || "data";
  const named = (count: number) => `${stem}${count > 1 ? `-${count}` : ""}.warc${isGzip ? ".gz" : ""}`;
  let count = 1;
  while (taken.some(({ name }) => resourceName(name) === resourceName(named(count)))) count++;
  return { name: named(count), path: input.name, source };
}

/** Resolves revisits among these files, which are indexed for it at the first one. One with no original stays. */
function revisitResolver(files: CatalogFile[], { spool, signal }: Packing) {
  const stoppable = files.map(({ name, source }) => ({
    name,
    source: {
      size: () => source.size(),
      chunks: (start: number, end?: number) => abortable(source.chunks(start, end), signal),
    },
  }));
  // Damage is left to the packing, which names it when it gets there.
  const archive = lazy(() => openFiles(stoppable, { spool, recover: true, onDamage: ignore }));
  return async (record: WarcRecord): Promise<WarcRecord> => {
    if (record.type !== "revisit") return record;
    return (await archive()).resolve(record).catch((error) => {
      if (isSourceFailure(error)) throw error;
      return record;
    });
  };
}

/** Each file must have been read before the next is asked for. */
async function* resources(
  inputs: Iterable<WaczInput>,
  pages: PageList,
  options: Packing,
): AsyncGenerator<[string, Content]> {
  const archives: CatalogFile[] = [];
  for (const input of inputs) {
    const archive = await toArchiveFile(input, archives, options);
    if (archive) archives.push(archive);
  }
  if (!archives.length) throw new WarcError("invalid-argument", "a WACZ needs at least one WARC that is not empty");

  const withBody = revisitResolver(archives, options);
  async function* notingPages(records: AsyncIterable<WarcRecord>) {
    for await (const { record, group } of withGroups(records, isResponse)) {
      if (isResponse(record) && methodOf(group.request?.record) === "GET") await pages.note(record, withBody);
      // ReplayWeb.page would show a note about a capture in the place of its page.
      if (record.type !== "metadata" || !record.headers.has("warc-concurrent-to")) yield record;
    }
  }
  async function* lines() {
    for (const { name, path, source } of archives) {
      try {
        yield* indexLines(notingPages(readWarc(source, { signal: options.signal })), {
          filename: name,
          postAppend: true,
        });
      } catch (error) {
        throw error instanceof WarcError ? inFile(path || name, error) : error;
      }
    }
  }
  const summary: Uint8Array[] = [];
  async function* blocks() {
    const sorted = new Flattened(sortBatches(lines(), options));
    for await (const block of writeBlocks(sorted, { filename: "index.cdx.gz", size: BLOCK_LINES, hasDigests: true })) {
      summary.push(utf8(block.summary));
      yield block.bytes;
    }
  }

  try {
    yield ["indexes/index.cdx.gz", blocks()];
    yield ["indexes/index.idx", summary];
    yield [PAGES, pages.chunks()];
    for (const { name, source } of archives) yield [`archive/${name}`, source.chunks(0)];
  } finally {
    pages.release();
  }
}

async function* zipEntries(inputs: Iterable<WaczInput>, options: Packing) {
  const listed: { name: string; path: string; hash: string; bytes: number }[] = [];
  async function* measured(path: string, content: Content) {
    const hash = createHash("sha256");
    let bytes = 0;
    for await (const chunk of content) {
      hash.update(chunk);
      bytes += chunk.length;
      yield chunk;
    }
    listed.push({ name: resourceName(path), path, hash: formatDigest("sha256", hash.digest()), bytes });
  }
  const pages = new PageList(options);
  for await (const [name, content] of resources(inputs, pages, options))
    yield { name, input: toStream(measured(name, content)) };

  const { title, description } = options;
  const facts = {
    profile: "data-package",
    wacz_version: "1.1.1",
    title,
    description,
    // The standard has the first spelling, and py-wacz the second.
    ...(pages.main && { mainPageUrl: pages.main.url, mainPageURL: pages.main.url, mainPageDate: pages.main.ts }),
    created: new Date(),
    software: SOFTWARE,
  };
  const manifest = utf8(JSON.stringify({ ...facts, resources: listed }, null, 2));
  yield { name: "datapackage.json", input: manifest };
  yield {
    name: "datapackage-digest.json",
    input: JSON.stringify({ path: "datapackage.json", hash: sha256(manifest) }),
  };
}

/**
 * Packs WARCs, with an index and a list of pages, into a WACZ 1.1.1 of any size. Damage in a WARC is an error.
 *
 * ```ts
 * await createWacz([{ name: "crawl.warc.gz", source: file }]).pipeTo(createFile("crawl.wacz"));
 * ```
 */
export function createWacz(inputs: Iterable<WaczInput>, options: WaczOptions = {}): ReadableStream<Uint8Array> {
  const stop = new AbortController();
  // The ZIP library's own stream cancels only after the entry in hand, and then rejects.
  const zip = iterateStream(makeZip(zipEntries(inputs, { ...options, signal: stop.signal })));
  return toStream(zip, { onEnd: (reason) => stop.abort(reason) });
}
