import { deflate, deflateRaw } from "pako";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { limits } from "../../src/index.ts";
import { encodeBrotli } from "../../src/platform/brotli.ts";
import { encodeZstdFrame } from "../../src/platform/zstd.ts";
import {
  bytes,
  codes,
  collect,
  fails,
  gzip,
  inChunks,
  MiB,
  nameOf,
  noise,
  PAGE,
  readAll,
  record,
  response,
  sameBytes,
  text,
  written,
} from "../support/archives.ts";

/** Reads `middle` between two neighbours, which must come out whole, and checks that a copy is identical. */
async function among(middle) {
  const parts = [record("a"), middle, record("c")];
  const records = await readAll(bytes(...parts));
  assert.equal(
    [nameOf(records[0]), await records[2].body.text(), records[2].offset],
    ["a", "body of c", parts[0].length + middle.length],
  );
  sameBytes(await written(records, { compression: "none" }), bytes(...parts));
  return records[1];
}

async function bodyOf(headers, body, options?) {
  const found = await among(response("b", headers, body, options));
  const whole = await found.body.bytes();
  sameBytes(bytes(...(await collect(found.body.stream()))), whole);
  return [text(whole), ...codes(found)];
}

const head = (block) => among(record("b", block, { type: "response" }));
const CHUNKED = "Transfer-Encoding: chunked\r\n";

test("a request's head is parsed", async () => {
  const { http, body } = await among(record("b", "POST /a b?c HTTP/1.1\r\nHost: x\r\n\r\nq=1", { type: "request" }));
  assert.equal(
    [http.method, http.target, http.status, http.headers.get("HOST"), await body.text()],
    ["POST", "/a b?c", undefined, "x", "q=1"],
  );
});

test("interim responses are passed over", async () => {
  const found = await head(
    "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early\r\nLink: x\r\n\r\nHTTP/1.1 201 Made\r\n\r\nok",
  );
  assert.equal(
    [found.http.status, found.http.headers.size, await found.body.text(), codes(found)],
    [201, 0, "ok", ["interim-response"]],
  );
});

test("sloppy start lines are parsed, with a warning", async () => {
  for (const line of [
    "HTTP/1.1 404",
    "HTTP/2 404",
    "http/1.0  404  Gone",
    "HTTP 404 x",
    "\r\nHTTP/1.1 404 x",
    "HTTP/1.1 404Gone",
  ]) {
    const found = await head(`${line}\r\nA: b\r\n\r\nok`);
    assert.equal([found.http.status, await found.body.text(), codes(found)], [404, "ok", ["http-head"]], line);
  }
  assert.equal(codes(await head("HTTP/1.1 200 \r\n\r\n")), []);
});

test("a head ends at its first empty line, inside the block, and its good lines survive", async () => {
  const found = await head("HTTP/1.1 200 OK\nA: 1\r\nnonsense\n: x\nB : 2\n  more\n\nbody\r\n\r\nrest");
  assert.equal(
    [...found.http.headers],
    [
      ["A", "1"],
      ["B", "2 more"],
    ],
  );
  assert.equal([found.http.headers.get("b"), await found.body.text()], ["2 more", "body\r\n\r\nrest"]);
  assert.equal(codes(found), ["bare-lf", "folded-line", "malformed-line"]);
  const open = await head("HTTP/1.1 200 OK\r\nA: 1\r\n");
  assert.equal([open.http.headers.get("a"), await open.body.text(), codes(open)], ["1", "", ["http-head"]]);
});

test("header bytes are read as UTF-8 or Latin-1", async () => {
  const { http } = await head(
    "HTTP/1.1 200 OK\r\nA: caf\xe9\r\nB: caf\xc3\xa9\r\nSet-Cookie: 1\r\nSet-Cookie: 2\r\n\r\n",
  );
  assert.equal(
    [http.headers.get("a"), http.headers.get("b"), http.headers.getAll("set-cookie")],
    ["café", "café", ["1", "2"]],
  );
});

test("a block with no head is all body", async () => {
  const found = await head("<html>\r\n\r\nhi");
  assert.equal([found.http, await found.body.text(), codes(found)], [undefined, "<html>\r\n\r\nhi", ["no-http-head"]]);
  assert.is((await among(record("b", "HTTP/1.1 200 OK\r\n\r\n"))).http, undefined);
});

test("the block wins over the head's length", async () => {
  assert.equal(await bodyOf("Content-Length: 2\r\n", "hello"), ["hello", "http-length"]);
  assert.equal(await bodyOf("Content-Length: 99\r\n", "hello"), ["hello", "http-length"]);
});

test("chunks give their content only", async () => {
  assert.equal(await bodyOf(CHUNKED, "5\r\nhello\r\n6\r\n world\r\n0\r\n\r\n"), ["hello world"]);
  assert.equal(await bodyOf(CHUNKED, "0\r\n\r\n"), [""]);
  for (const body of [
    "5;a=b\r\nhello\r\n0\r\n\r\n",
    "5\r\nhello\r\n0\r\nX: 1\r\n\r\n",
    " 05 \nhello\n0\n\n",
    "5\r\nhello\r\n",
  ]) {
    assert.equal(await bodyOf(CHUNKED, body), ["hello", "sloppy-chunks"]);
  }
});

test("a body that only claims to be chunked or compressed comes whole", async () => {
  for (const body of ["<html>", "face\r\nof the page", "0\r\n1\r\n2\r\n", "1\n2\n3\n4\n5\n6\nseven\n", "0"]) {
    assert.equal(await bodyOf(CHUNKED, body), [body, "not-chunked"]);
  }
  for (const coding of ["gzip", "br", "deflate", "zstd"]) {
    assert.equal(await bodyOf(`Content-Encoding: ${coding}\r\n`, PAGE), [PAGE, "not-encoded"]);
  }
  assert.equal(await bodyOf(`${CHUNKED}Content-Encoding: gzip\r\n`, gzip("hi")), ["hi", "not-chunked"]);
});

test("cut or broken chunks fail, unless the record says that it is truncated", async () => {
  await fails(bodyOf(CHUNKED, "2\r\nhe\r\n9\r\nllo"), "bad-chunk");
  await fails(bodyOf(CHUNKED, "2\r\nhe\r\nzz\r\nllo"), "bad-chunk");
  assert.equal(await bodyOf(CHUNKED, "9\r\nhello", { fields: "WARC-Truncated: length\r\n" }), ["hello"]);
});

const brotli = async (data) => bytes(...(await collect(encodeBrotli(inChunks(data, MiB)))));
const page = bytes(PAGE);
const coded = async () => [
  ["gzip", gzip(page)],
  ["X-GZIP", bytes(gzip(page.subarray(0, 9)), gzip(page.subarray(9)))],
  ["deflate", deflate(page)],
  ["deflate", deflateRaw(page)],
  ["br", await brotli(page)],
  ["zstd", await encodeZstdFrame(page)],
  ["gzip, br", await brotli(gzip(page))],
];

test("every coding is decoded, last first, chunked or not", async () => {
  for (const [coding, body] of [...(await coded()), ["identity", page]]) {
    assert.equal(await bodyOf(`Content-Encoding: ${coding}\r\n`, body), [PAGE], coding);
    const chunks = bytes(
      "1\r\n",
      body.subarray(0, 1),
      `\r\n${(body.length - 1).toString(16)}\r\n`,
      body.subarray(1),
      "\r\n0\r\n\r\n",
    );
    assert.equal(await bodyOf(`Content-Encoding: ${coding}\r\n${CHUNKED}`, chunks), [PAGE], coding);
  }
});

test("large bodies are decoded", async () => {
  const content = bytes(noise(200_000), new Uint8Array(9 * MiB));
  const bodies = {
    gzip: gzip(content, 1),
    deflate: deflate(content, { level: 1 }),
    br: await brotli(content),
    zstd: await encodeZstdFrame(content),
  };
  for (const [coding, body] of Object.entries(bodies)) {
    const [found] = await readAll(response("b", `Content-Encoding: ${coding}\r\n`, body));
    sameBytes(await found.body.bytes(), content, coding);
    await fails(found.body.bytes({ maxSize: MiB }), "limit");
  }
});

test("a cut body or an unknown coding fails on that body alone, and its stored bytes stay readable", async () => {
  for (const [coding, body] of [...(await coded()), ["compress", page]]) {
    const found = await among(response("b", `Content-Encoding: ${coding}\r\n`, body.subarray(0, -3)));
    const error = await fails(found.body.bytes(), coding === "compress" ? "unknown-coding" : "bad-coding");
    assert.is(error.offset, found.offset);
    sameBytes(await found.encodedBody.bytes(), body.subarray(0, -3));
  }
});

test("a part of a compressed body is left as it is", async () => {
  const part = gzip(page).subarray(0, 20);
  assert.equal(await bodyOf("Content-Encoding: gzip\r\n", part, { line: "HTTP/1.1 206 Partial" }), [text(part)]);
});

test("text() honours the declared charset", async () => {
  const textOf = async (type, body, options?) =>
    (await among(response("b", `Content-Type: ${type}\r\n`, body))).body.text(options);
  assert.is(await textOf('text/html; charset="GBK"', "\xd6\xd0\xce\xc4"), "中文");
  assert.is(await textOf("text/html", "<meta charset=gb2312>\xd6\xd0"), "<meta charset=gb2312>中");
  assert.is(await textOf("text/plain; charset=iso-8859-1", "\x80 caf\xe9"), "€ café");
  assert.is(await textOf("text/plain", "\xef\xbb\xbfcaf\xc3\xa9"), "café");
  await fails(textOf("text/plain; charset=klingon", "x"), "unknown-charset");
  assert.is(await textOf("text/plain; charset=klingon", "x", { charset: "utf-8" }), "x");
});

test("too many codings, or a head past the limits, fail on that body", async () => {
  const stacked = Array.from({ length: limits.codings + 1 }).reduce((body) => gzip(body), page);
  await fails(bodyOf(`Content-Encoding: ${"gzip,".repeat(limits.codings + 1)}\r\n`, stacked), "limit");
  await fails(bodyOf(`A: ${"x".repeat(limits.headerSize)}\r\n`, "hi"), "limit");
  await fails(bodyOf("A: b\r\n".repeat(limits.fieldCount + 5), "hi"), "limit");
});

test.run();
