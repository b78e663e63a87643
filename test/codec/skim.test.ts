import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord } from "warc-streams";
import {
  bytes,
  fails,
  gzip,
  inChunks,
  MiB,
  nameOf,
  noise,
  PAGE,
  read,
  readAll,
  record,
  response,
  sameBytes,
  text,
  written,
} from "../support/archives.ts";

const SKIM = { skim: true };
const page = (name, size) =>
  response(name, "Content-Type: text/html\r\n", PAGE.repeat(Math.ceil(size / PAGE.length)).slice(0, size));
/** After these, no earlier member's stretch reaches the end of the file. */
const tail = gzip(record("tail", noise(120_000)));
const word = (value) => Uint8Array.of(value, value >> 8, value >> 16, value >> 24);

async function described(records) {
  const lines = [];
  for (const one of records) {
    const { url, offset, length, http, block, warnings } = one;
    const body = await one.body.bytes().then(text, ({ code }) => code);
    lines.push(JSON.stringify([url, offset, length, http?.status, block.size, warnings, body]));
  }
  return lines;
}

/** A source that can seek, and that uses one buffer when it is read from its start, as the viewer's does. */
const reusing = (file) => ({
  size: async () => file.length,
  async *chunks(start, end) {
    if (start || end !== undefined) return yield file.subarray(start, end);
    const buffer = new Uint8Array(50_000);
    for await (const chunk of inChunks(file, buffer.length)) {
      buffer.set(chunk);
      yield buffer.subarray(0, chunk.length);
    }
  },
});

async function assertSameAsFull(file, options = {}) {
  const [full, ...skimmed] = await Promise.all([
    read(file, options),
    read(file, { ...options, ...SKIM }),
    read(reusing(file), { ...options, ...SKIM, rereadBodies: true }),
    read(inChunks(file, 7001), { ...options, ...SKIM }),
    read(reusing(file), { ...options, rereadBodies: true }),
    read(inChunks(file, 7001), { ...options, rereadBodies: true }),
  ]);
  for (const one of skimmed) {
    assert.equal([one.records.map(nameOf), one.error?.message], [full.records.map(nameOf), full.error?.message]);
    assert.ok((await described(one.records)).join() === (await described(full.records)).join());
  }
}

test("skimmed records are the same values, whatever their kind", async () => {
  const long = "x".repeat(9000);
  const members = [
    page("small", 100),
    page("usual", 20_000),
    page("same-size", 20_000),
    record("resource", noise(30_000)),
    response("long-head", `X: ${long}\r\n`, long),
    response("chunked", "Transfer-Encoding: chunked\r\n", `2328\r\n${long}\r\n0\r\n\r\n`),
    response("not-chunked", "Transfer-Encoding: chunked\r\n", long),
    response("coded", "Content-Encoding: gzip\r\n", gzip(noise(9000))),
    response("interim", "", `HTTP/1.1 200 OK\r\n\r\n${long}`, { line: "HTTP/1.1 100 Continue" }),
    bytes(page("shared", 9001), page("shared-too", 9002)),
    bytes(page("extra-line", 9003), "\r\n"),
    page("after-quirk", 9004),
    page("wide", 600_000),
  ].map((content) => gzip(content));
  const split = page("split", 9005);
  await assertSameAsFull(
    bytes(
      ...members,
      gzip(split.subarray(0, 5000)),
      gzip(split.subarray(5000)),
      "\0\0",
      gzip(page("after-padding", 9006)),
      gzip(record("end", noise(700_000))),
    ),
  );
});

test("damage in a body is raised when that body is read, and only then", async () => {
  const damaged = gzip(record("damaged", noise(90_000)), 0);
  damaged[85_000] ^= 1;
  const file = bytes(gzip(page("a", 9000)), damaged, tail);
  const records = await readAll(file, SKIM);
  assert.equal(records.map(nameOf), ["a", "damaged", "tail"]);
  assert.is((await fails(records[1].body.bytes(), "bad-gzip")).offset, records[1].offset);
  assert.is((await read(file)).error.code, "bad-gzip");
});

test("a payload that imitates members, with the right sizes, forges no record", async () => {
  const forged = gzip(page("forged", 9000));
  const carrier = (size) =>
    record("carrier", bytes(noise(6000), word(0), word(size), forged, forged, noise(30_000, 2)));
  const member = gzip(carrier(carrier(0).length), 0);
  for (const file of [
    bytes(member, tail),
    member,
    bytes(member, "\0\0\0", tail),
    bytes(member, "junk", tail),
    member.subarray(0, 20_000),
  ]) {
    await assertSameAsFull(file);
    await assertSameAsFull(file, { recover: true, onDamage() {} });
  }
});

test("a very large member is passed over where the source can seek, and its body still reads", async () => {
  const body = noise(9 * MiB);
  const large = gzip(response("large", "", body), 0);
  const file = bytes(large, gzip(page("next", 9000)), tail);
  for (const source of [file, inChunks(file, MiB)]) {
    const records = await readAll(source, SKIM);
    assert.equal(
      records.map(({ offset }) => offset),
      [0, large.length, file.length - tail.length],
    );
    sameBytes(await records[0].body.bytes(), body);
  }
  file[5 * MiB] ^= 1;
  await fails((await readAll(file, SKIM))[0].body.bytes(), "bad-gzip");
});

test("skimming goes with filter and range", async () => {
  const file = bytes(
    ...Array.from({ length: 40 }, (_, index) => gzip(record(`r${index}`, noise(9000 + index, index + 1)))),
  );
  const filter = ({ url }) => url.endsWith("7");
  const halves = await Promise.all(
    [{ end: 170_000 }, { start: 170_000 }].map((range) => readAll(file, { ...SKIM, filter, range })),
  );
  assert.equal(
    halves.map((records) => records.map(nameOf)),
    [
      ["r7", "r17"],
      ["r27", "r37"],
    ],
  );
});

test("a listing of any other kind of file is a full reading", async () => {
  const made = (name, size) => createRecord({ type: "resource", url: `http://example.com/${name}`, body: noise(size) });
  const records = [made("a", 70_000), made("b", 900), made("c", 300_000), made("d", 60_000)];
  const [plain, ...others] = await Promise.all(
    ["none", "gzip", "zstd"].map((compression) => written(records, { compression })),
  );
  for (const file of [plain, gzip(plain), ...others]) await assertSameAsFull(file);
  await assertSameAsFull(bytes(plain.subarray(0, 100_000), plain), { recover: true });
});

const DIGESTED = { fields: "WARC-Payload-Digest: sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ\r\n" };
const digestedPage = (name, size, headers = "") => response(name, headers, noise(size), DIGESTED);

test("records that have digests are the same values when only their heads are kept", async () => {
  const members = [
    digestedPage("usual", 20_000),
    digestedPage("long-head", 20_001, `X: ${"x".repeat(3000)}\r\n`),
    digestedPage("not-chunked", 20_002, "Transfer-Encoding: chunked\r\n"),
    bytes(digestedPage("shared", 9001), digestedPage("shared-too", 9002)),
    bytes(digestedPage("extra-lines", 9003), "\r\n\r\n"),
    digestedPage("no-separator", 9004).subarray(0, -4),
    record("resource", noise(30_000), DIGESTED),
  ].map((content) => gzip(content));
  // So many members of no use to a listing make the reader give up on leaving bodies behind.
  for (const times of [1, 8]) await assertSameAsFull(bytes(...Array(times).fill(members).flat(), tail));
});

test("rereadBodies alone keeps no body, and still finds damage in one", async () => {
  const file = bytes(gzip(digestedPage("a", 50_000), 0), gzip(digestedPage("b", 50_001), 0), tail);
  const [, second] = await readAll(file, { rereadBodies: true });
  sameBytes(await second.body.bytes(), noise(50_001));
  file[second.offset + 40_000] ^= 1;
  await fails(second.body.bytes(), "bad-gzip");
  const { records, error } = await read(file, { rereadBodies: true });
  assert.equal([records.map(nameOf), error.code, error.offset], [["a"], "bad-gzip", second.offset]);
});

test.run();
