import { deflate, deflateRaw } from "pako";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord, limits, verifyRecord } from "warc-streams";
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

test("too many codings, or a head past the limits, fail on that body", async () => {
  const stacked = Array.from({ length: limits.codings + 1 }).reduce((body) => gzip(body), page);
  await fails(bodyOf(`Content-Encoding: ${"gzip,".repeat(limits.codings + 1)}\r\n`, stacked), "limit");
  await fails(bodyOf(`A: ${"x".repeat(limits.headerSize)}\r\n`, "hi"), "limit");
  await fails(bodyOf("A: b\r\n".repeat(limits.fieldCount + 5), "hi"), "limit");
});

const digestOf = (body) => createRecord({ type: "metadata", body: bytes(body) }).headers.get("warc-block-digest");

test("a status of 0, no status, and a request line with no version still make a head", async () => {
  const lines = [
    ["response", "HTTP/1.1 0 No Content", { status: 0 }],
    ["response", "HTTP/1.1 0", { status: 0 }],
    ["response", "HTTP/1.1 undefined undefined", { status: 0 }],
    ["request", "GET /", { method: "GET", target: "/" }],
    ["request", "POST http://example.com/a?b", { method: "POST", target: "http://example.com/a?b" }],
  ];
  for (const [type, line, expected] of lines) {
    const fields = `WARC-Payload-Digest: ${digestOf("HTTP/ body")}\r\n`;
    const found = await among(response("b", "A: b\r\n", "HTTP/ body", { type, line, fields }));
    for (const [name, value] of Object.entries(expected)) assert.is(found.http[name], value, line);
    assert.equal(
      [await found.body.text(), codes(found), (await verifyRecord(found)).ok],
      ["HTTP/ body", ["http-head"], true],
    );
    assert.is(createRecord({ type, url: found.url, http: found.http }).http.headers.get("a"), "b");
  }
  assert.is((await among(record("b", "GET /well/soon\r\n\r\n", { type: "response" }))).http, undefined);
});

test("a spare CRLF before the body is dropped only where the length and the digest both show it", async () => {
  const withDigest = (body) => ({ fields: `WARC-Payload-Digest: ${digestOf(body)}\r\n` });
  const spare = await among(response("b", "Content-Length: 4\r\n", "\r\n%PDF", withDigest("%PDF")));
  assert.equal([await spare.body.text(), codes(spare), (await verifyRecord(spare)).ok], ["%PDF", ["spare-crlf"], true]);
  const edited = spare.with({ http: { headers: { A: "b" } } });
  assert.equal([await edited.body.text(), codes(edited), (await verifyRecord(edited)).ok], ["%PDF", [], true]);
  for (const [length, options] of [
    [4, withDigest("\r\n%PDF")],
    [4, {}],
    [6, withDigest("%PDF")],
  ])
    assert.is(
      await (await among(response("b", `Content-Length: ${length}\r\n`, "\r\n%PDF", options))).body.text(),
      "\r\n%PDF",
    );
});

test("a whole message whose compression was never finished gives its text, with a warning", async () => {
  const frame = await encodeZstdFrame(bytes(PAGE));
  // Clears the "last block" bit, which follows a header of seven bytes.
  const openFrame = bytes(frame.subarray(0, 7), Uint8Array.of(frame[7] & ~1), frame.subarray(8, -4));
  // One uncompressed meta-block, and no last one.
  const openBrotli = bytes(
    Uint8Array.of(((PAGE.length - 1) << 4) & 255, (PAGE.length - 1) >> 4, 16 | ((PAGE.length - 1) >> 12)),
    PAGE,
  );
  const bodies = [
    ["gzip", gzip(PAGE).subarray(0, -8)],
    ["gzip", gzip(PAGE).subarray(0, -3)],
    ["deflate", deflate(bytes(PAGE)).subarray(0, -4)],
    ["br", openBrotli],
    ["zstd", openFrame],
    ["zstd", frame.subarray(0, -4)],
  ];
  for (const [coding, body] of bodies) {
    const head = `Content-Encoding: ${coding}\r\n`;
    const chunk = bytes(`${body.length.toString(16)}\r\n`, body, "\r\n");
    const whole = [
      response("b", `${head}Content-Length: ${body.length}\r\n`, body),
      response("b", `${head}Transfer-Encoding: chunked\r\n`, bytes(chunk, "0\r\n\r\n")),
      response("b", `${head}X-Crawler-Transfer-Encoding: chunked\r\n`, body),
    ];
    for (const one of whole) {
      const found = await among(one);
      assert.equal([await found.body.text(), codes(found)], [PAGE, ["unfinished-coding"]], coding);
    }
    const cut = [
      response("b", `${head}Content-Length: ${body.length + 8}\r\n`, body),
      response("b", `${head}Transfer-Encoding: chunked\r\n`, chunk),
      response("b", `${head}Content-Length: ${body.length}\r\n`, body, { fields: "WARC-Truncated: length\r\n" }),
    ];
    for (const one of cut) await fails((await among(one)).body.text(), "bad-coding");
  }
});

test("stacked codings that expand to nothing are refused, and those that hold content are not", async () => {
  const repeated = (part, count) => bytes(...Array(count).fill(part));
  const layers = (count) => `Content-Encoding: ${Array(count).fill("gzip")}\r\n`;
  const emptyMembers = [1, 2, 3].reduce((body) => gzip(repeated(body, 3000)), gzip(""));
  const endlessPadding = gzip(bytes(gzip(gzip("x")), repeated(gzip(new Uint8Array(MiB)), 3000)));
  for (const [count, body] of [
    [4, emptyMembers],
    [3, endlessPadding],
  ]) {
    const found = await among(response("b", layers(count), body));
    await fails(found.body.text(), "limit");
    await fails(collect(found.body.stream()), "limit");
  }
  const content = noise(3 * MiB);
  sameBytes(await (await among(response("b", layers(3), gzip(gzip(gzip(content, 1), 1), 1)))).body.bytes(), content);
});

test("a length that is no number is shown as it was stated", async () => {
  for (const length of ["-1", "12, 12", "many"]) {
    const [warning] = (await among(response("b", `Content-Length: ${length}\r\n`, "body"))).warnings;
    assert.is(warning.message, `the HTTP head states the length "${length}", but the body has 4 bytes`);
  }
});

test.run();
