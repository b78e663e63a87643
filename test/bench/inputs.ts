// The benchmark's inputs, built once into .cache/bench.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { createRecord, dechunk, readWarc, recordsToHttp, WarcWriter } from "../../src/index.ts";
import { createFile, openFile } from "../../src/node/index.ts";
import { htmlFilesIn, MANUALS, recordWithWget } from "../support/wget.ts";

export const CACHE = resolve(".cache/bench");
mkdirSync(CACHE, { recursive: true });

export async function cached(name: string, make: (path: string) => Promise<unknown>) {
  const path = `${CACHE}/${name}`;
  if (!existsSync(path)) {
    console.error(`building ${name}`);
    rmSync(`${path}.part`, { force: true, recursive: true });
    await make(`${path}.part`);
    renameSync(`${path}.part`, path);
  }
  return path;
}

export function archive(name: string, records: () => AsyncIterable<unknown>, options = {}) {
  return cached(name, async (path) => {
    const writer = new WarcWriter(createFile(path), options);
    await ReadableStream.from(records()).pipeTo(writer.writable);
    await writer.close();
  });
}

function pages() {
  return cached("pages.warc.gz", async (path) => renameSync(await recordWithWget(htmlFilesIn(MANUALS), path), path));
}

async function* pageRecords(options?) {
  yield* readWarc(await openFile(await pages()), options);
}

const responses = () => pageRecords({ filter: ({ type }) => type === "response" });
const response = (url, body, headers = {}) =>
  createRecord({ type: "response", url, http: { headers }, encodedBody: body });

/** Each gives the path of its file. */
export const inputs = {
  pages,
  "400-byte records": () =>
    archive("tiny.warc.gz", async function* () {
      for (let index = 0; index < 200_000; index++) yield response(`http://example.com/${index}`, `{"n":${index}}`);
    }),
  "gzip, chunked bodies": () =>
    archive("coded.warc.gz", async function* () {
      for await (const { url, body } of responses()) {
        const packed = gzipSync(await body.bytes());
        const parts = Array.from({ length: Math.ceil(packed.length / 4096) }, (_, at) =>
          packed.subarray(at * 4096, at * 4096 + 4096),
        );
        const chunks = [...parts, Buffer.of()].flatMap((part) => [
          Buffer.from(`${part.length.toString(16)}\r\n`),
          part,
          Buffer.from("\r\n"),
        ]);
        yield response(url, Buffer.concat(chunks), {
          "Content-Type": "text/html",
          "Content-Encoding": "gzip",
          "Transfer-Encoding": "chunked",
        });
      }
    }),
  media: () =>
    archive("media.warc.gz", async function* () {
      for (let index = 0; index < 600; index++)
        yield response(`http://example.com/${index}.jpg`, randomBytes(20_000 + (index % 40) * 15_000));
    }),
  "one huge record": () =>
    archive("huge.warc.gz", async function* () {
      async function* allPages() {
        for await (const { body } of responses()) yield await body.bytes();
      }
      yield response("http://example.com/all", allPages());
    }),
  "plain .warc": () => archive("pages.warc", pageRecords, { compression: "none" }),
  ".warc.zst": () => archive("pages.warc.zst", pageRecords, { compression: "zstd" }),
  "5 kB file": () =>
    archive("small.warc.gz", async function* () {
      for (let index = 0; index < 4; index++)
        yield response(`http://example.com/${index}`, randomBytes(900).toString("hex"));
    }),
};

/** The responses of an archive, up to about `limit` bytes, in the form that the write jobs and the server load. */
export async function packPages(path: string, limit = Infinity) {
  const pages = [];
  const bodies = [];
  let size = 0;
  const stream = readWarc(await openFile(path), { filter: ({ type }) => type === "response" });
  for await (const { url, http, body } of stream.pipeThrough(recordsToHttp()).pipeThrough(dechunk())) {
    const headers = [...(http?.headers ?? [])].filter(([name]) => !/^transfer-encoding$/i.test(name));
    bodies.push(await body.bytes({ maxSize: Infinity }));
    pages.push({ url, headers: Object.fromEntries(headers), size: bodies.at(-1).length });
    size += bodies.at(-1).length + 1000;
    if (size > limit) break;
  }
  await writeFile(`${CACHE}/pages.packed`, [`${JSON.stringify(pages)}\n`, ...bodies]);
  return `${CACHE}/pages.packed`;
}

/** The places of some responses, spread over the file. */
export async function placesIn(path: string, count: number) {
  const places = [];
  for await (const { offset, length } of readWarc(await openFile(path), { filter: ({ type }) => type === "response" }))
    places.push([offset, length]);
  return Array.from({ length: Math.min(count, places.length) }, (_, index) => places[(index * 7919) % places.length]);
}

export const repeated = (path: string, times: number) =>
  cached(`${times}x-${basename(path)}`, (to) => writeFile(to, Array(times).fill(readFileSync(path))));

/** At least that many bytes of a file, as it is or repeated. */
export const atLeastOf = (path: string, size: number) => repeated(path, Math.ceil(size / statSync(path).size));

/** Pages of 100 kB and more, as Common Crawl has them: several real ones joined. */
export const largePages = () =>
  archive("large-pages.warc.gz", async function* () {
    let parts = [];
    for await (const { url, body } of responses()) {
      parts.push(await body.bytes());
      if (parts.reduce((sum, { length }) => sum + length, 0) < 100_000) continue;
      yield createRecord({ type: "request", url, http: {} });
      yield response(url, Buffer.concat(parts), { "Content-Type": "text/html" });
      parts = [];
    }
  });
