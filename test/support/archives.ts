// Archives put together by hand, so that the reader is not tested against the writer alone.
import { gzip as pakoGzip } from "pako";
import * as assert from "uvu/assert";
import { readWarc, WarcError, WarcWriter } from "warc-streams";
import { concat, fromByteString, toByteString } from "../../src/platform/bytes.ts";

export const ORIGIN = globalThis.process?.env.TEST_ORIGIN ?? globalThis.location?.origin;
export const inBrowser = "document" in globalThis;
export const PAGE = "<p>Hello, archive.</p>\n".repeat(200);
export const MiB = 1 << 20;

/** Strings count as one byte for each character. */
export const bytes = (...parts) =>
  concat(parts.map((part) => (typeof part === "string" ? fromByteString(part) : part)));
export const text = toByteString;
export const gzip = (data, level = 6) => pakoGzip(bytes(data), { level });
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function seeded(seed) {
  let state = seed * 2654435761 + 1;
  return (below = 256) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

export function noise(size, seed = 1) {
  const random = seeded(seed);
  return new Uint8Array(size).map(() => random());
}

export function record(
  name,
  block = `body of ${name}`,
  { type = "resource", fields = "", length, separator = "\r\n\r\n" } = {},
) {
  const head = `WARC/1.0\r\nWARC-Type: ${type}\r\nWARC-Record-ID: <urn:x:${name}>\r\nWARC-Date: 2020-01-02T03:04:05Z\r\n`;
  const stated = length === null ? "" : `Content-Length: ${length ?? block.length}\r\n`;
  return bytes(`${head}WARC-Target-URI: http://example.com/${name}\r\n${fields}${stated}\r\n`, block, separator);
}

export function response(name, headers, body, { line = "HTTP/1.1 200 OK", ...options } = {}) {
  return record(name, bytes(`${line}\r\n${headers}\r\n`, body), { type: "response", ...options });
}

export const nameOf = ({ url }) => url?.split("/").pop();

export async function collect(items) {
  const all = [];
  if (items.getReader) {
    const reader = items.getReader();
    for (let next = await reader.read(); !next.done; next = await reader.read()) all.push(next.value);
  } else for await (const item of items) all.push(item);
  return all;
}

/** All that a reading gives: records, their names, lost ranges, and the error that ended it. */
export async function read(source, options = {}) {
  const result = { records: [], names: [], damage: [], error: undefined };
  try {
    for await (const record of readWarc(source, { onDamage: (damage) => result.damage.push(damage), ...options })) {
      result.records.push(record);
      result.names.push(nameOf(record));
    }
  } catch (error) {
    if (!(error instanceof WarcError)) throw error;
    result.error = error;
  }
  return result;
}

export const readAll = (source, options?) => collect(readWarc(source, options));
export const codes = (record) => record.warnings.map(({ code }) => code);

export async function* inChunks(data, size) {
  for (let at = 0; at < data.length; at += size) yield data.slice(at, at + size);
}

export function streamOf(items, { close = true, cancel = undefined } = {}) {
  const iterator = items[Symbol.asyncIterator]?.() ?? items[Symbol.iterator]();
  const pull = async (controller) => {
    const { done, value } = await iterator.next();
    if (!done) controller.enqueue(value);
    else if (close) controller.close();
    else await new Promise(() => {});
  };
  return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
}

export function memoryWriter(options?) {
  const parts = [];
  const writer = new WarcWriter(new WritableStream({ write: (part) => void parts.push(part) }), options);
  const finish = async (closeOptions?) => {
    await writer.close(closeOptions);
    return concat(parts);
  };
  return { writer, parts, finish };
}

export async function written(records, options?) {
  const { writer, finish } = memoryWriter(options);
  await writer.writeAll(records);
  return finish();
}

/** Gives the error that `work` fails with, after checking its code. */
export async function fails(work, code?) {
  const error = await (async () => (typeof work === "function" ? work() : work))().then(
    () => undefined,
    (error) => error,
  );
  assert.ok(error, `expected a failure ${code ?? ""}`);
  if (code) assert.is(error.code, code, `${error.code}: ${error.stack}`);
  return error;
}

export function sameBytes(actual, expected, message = "") {
  const differs = actual.length !== expected.length || actual.some((byte, at) => byte !== expected[at]);
  assert.not.ok(differs, `${message} bytes differ: ${actual.length} against ${expected.length}`);
}

/** Puts a file on the test server, and gives its URL. */
export async function upload(data, name = `${Math.random()}`) {
  const url = new URL(`/file/${name}`, ORIGIN);
  await (await fetch(url, { method: "PUT", body: data })).arrayBuffer();
  return url;
}
