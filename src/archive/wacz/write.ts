import { makeZip } from "client-zip";
import { gzipEncoder } from "../../codec/members/gzip-encoder.ts";
import { compressionAt, WARC_MAGIC } from "../../codec/members/magic.ts";
import { readWarc } from "../../codec/read.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { formatDigest } from "../../codec/warc/digest.ts";
import { inBatches } from "../../io/async/batches.ts";
import { toStream } from "../../io/async/to-stream.ts";
import { firstBytes } from "../../io/bodies/body.ts";
import { Spool, type SpoolOptions, spoolBytes } from "../../io/bodies/spool.ts";
import { decodeText } from "../../io/bodies/text.ts";
import { inFile, quote, WarcError } from "../../io/errors.ts";
import { encodeLines, joinLines } from "../../io/sources/lines.ts";
import { openSource, type Source } from "../../io/sources/source.ts";
import { KiB, startsWith, utf8 } from "../../platform/bytes.ts";
import { createHash, hashOf } from "../../platform/hash.ts";
import { SOFTWARE } from "../../platform/version.ts";

import { indexLines } from "../cdx/indexer.ts";
import { uncompressed } from "../cdx/read.ts";
import { sortBatches } from "../cdx/sort.ts";
import type { ArchiveFile, WaczPage } from "./read.ts";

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
  /** The pages to list. Default: every HTML response with status 200. */
  pages?: WaczPage[];
  /** Where the index waits while it is sorted. */
  spool?: SpoolOptions;
}

/** An index of more lines is gzipped in blocks, so that a viewer need not load all of it. */
const PLAIN_INDEX_LINES = 20_000;
const BLOCK_LINES = 1024;
const TITLE_WITHIN = 32 * KiB;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " " };

type Content = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
const sha256 = (bytes: Uint8Array) => formatDigest("sha256", hashOf("sha256", bytes));

async function titleOf({ body }: WarcRecord): Promise<string | undefined> {
  // A page that cannot be decoded is still a page.
  const text = await decodeText((await body.start(TITLE_WITHIN)).bytes, { contentType: body.contentType() });
  const title = /<title[^<>]*>([^<]*)/i.exec(text)?.[1].replace(/\s+/g, " ").trim();
  return title?.replace(/&(?:#(\d{1,5})|(\w+));/g, (entity, code, name) =>
    code ? String.fromCodePoint(code) : Object.hasOwn(ENTITIES, name) ? ENTITIES[name] : entity,
  );
}

async function toArchiveFile(input: WaczInput, taken: ArchiveFile[], spool?: SpoolOptions): Promise<ArchiveFile> {
  const { chunks, access } = openSource(input.source);
  const source = access ?? (await spoolBytes(chunks, spool));
  const compression = await compressionAt(source);
  const isGzip = compression === "gzip";
  const { bytes } = await firstBytes(uncompressed(source.chunks(0)), WARC_MAGIC.length);
  if (compression === "zstd" || !startsWith(bytes, WARC_MAGIC)) {
    throw new WarcError(
      "invalid-argument",
      `${quote(input.name)} is not a plain or gzip WARC; \`warc-streams recompress\` converts ARC and zstd`,
    );
  }
  const stem = input.name.replace(/^.*[\\/]/, "").replace(/(\.warc)?(\.gz)?(\.open)?$/, "") || "data";
  const named = (count: number) => `${stem}${count > 1 ? `-${count}` : ""}.warc${isGzip ? ".gz" : ""}`;
  let count = 1;
  while (taken.some(({ name }) => name === named(count))) count++;
  return { name: named(count), source };
}

async function* indexFiles(sorted: AsyncIterable<string[]>, count: () => number): AsyncGenerator<[string, Content]> {
  const batches = sorted[Symbol.asyncIterator]();
  // Sorting reads all of its input before it gives anything, so the count is then known.
  const first = await batches.next();
  async function* all() {
    for (let next = first; !next.done; next = await batches.next()) yield* next.value;
  }
  if (count() <= PLAIN_INDEX_LINES) return yield ["indexes/index.cdxj", encodeLines(inBatches(all()))];

  const list = ['!meta 0 {"format": "cdxj-gzip-1.0", "filename": "index.cdx.gz"}'];
  async function* blocks() {
    let offset = 0;
    for await (const lines of inBatches(all(), BLOCK_LINES)) {
      const block = await (await gzipEncoder())({ bytes: utf8(joinLines(lines)), first: true, last: true });
      list.push(
        `${lines[0].split(" ", 2).join(" ")} ${JSON.stringify({ offset, length: block.length, digest: sha256(block) })}`,
      );
      offset += block.length;
      yield block;
    }
  }
  yield ["indexes/index.cdx.gz", blocks()];
  yield ["indexes/index.idx", [utf8(joinLines(list))]];
}

/** Each file must have been read before the next is asked for. */
async function* resources(inputs: Iterable<WaczInput>, options: WaczOptions): AsyncGenerator<[string, Content]> {
  const archives: ArchiveFile[] = [];
  for (const input of inputs) archives.push(await toArchiveFile(input, archives, options.spool));
  if (!archives.length) throw new WarcError("invalid-argument", "a WACZ needs at least one WARC");
  const pages = new Spool(options.spool);
  const addPage = (page: object) => pages.append(utf8(`${JSON.stringify(page)}\n`));
  let count = 0;

  async function* notingPages(records: AsyncIterable<WarcRecord>) {
    for await (const record of records) {
      const { http, url, date } = record;
      const isPage =
        http?.status === 200 && /^\s*(text\/html|application\/xhtml)/i.test(http.headers.get("content-type") ?? "");
      if (isPage && !options.pages) await addPage({ url, ts: date.toJSON(), title: await titleOf(record) });
      // ReplayWeb.page would show a note about a capture in the place of its page.
      if (record.type !== "metadata" || !record.headers.has("warc-concurrent-to")) yield record;
    }
  }
  async function* lines() {
    for (const { name, source } of archives) {
      try {
        for await (const batch of indexLines(notingPages(readWarc(source)), { filename: name, postAppend: true })) {
          count += batch.length;
          yield batch;
        }
      } catch (error) {
        throw error instanceof WarcError ? inFile(name, error) : error;
      }
    }
  }

  try {
    await addPage({ format: "json-pages-1.0", id: "pages", title: "All Pages" });
    for (const page of options.pages ?? []) await addPage(page);
    yield* indexFiles(sortBatches(lines(), options), () => count);
    yield ["pages/pages.jsonl", pages.chunks(0, pages.size)];
    for (const { name, source } of archives) yield [`archive/${name}`, source.chunks(0)];
  } finally {
    pages.release();
  }
}

async function* zipEntries(inputs: Iterable<WaczInput>, options: WaczOptions) {
  const listed: { name: string; path: string; hash: string; bytes: number }[] = [];
  async function* measured(path: string, content: Content) {
    const hash = createHash("sha256");
    let bytes = 0;
    for await (const chunk of content) {
      hash.update(chunk);
      bytes += chunk.length;
      yield chunk;
    }
    listed.push({ name: path.replace(/.*\//, ""), path, hash: formatDigest("sha256", hash.digest()), bytes });
  }
  for await (const [name, content] of resources(inputs, options))
    yield { name, input: toStream(measured(name, content)) };

  const { title, description } = options;
  const facts = {
    profile: "data-package",
    wacz_version: "1.1.1",
    title,
    description,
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
  return makeZip(zipEntries(inputs, options));
}
