import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord, joinSegments, limits, readRecordAt, readWarc, verifyRecord } from "warc-streams";
import { encodeZstdFrame as zstd } from "../../src/platform/zstd.ts";
import {
  bytes,
  codes,
  collect,
  fails,
  gzip,
  inChunks,
  MiB,
  nameOf,
  read,
  readAll,
  record,
  response,
  sameBytes,
  sleep,
  text,
  written,
} from "../support/archives.ts";

const plain = (part) => part;
const digestOf = (body) => createRecord({ type: "metadata", body }).headers.get("warc-block-digest");

/** Reads `middle` between two neighbours, which must come out whole at the right offsets however the input is split. */
async function among(middle, pack = plain) {
  const parts = [await pack(record("a")), middle, await pack(record("c"))];
  const file = bytes(...parts);
  const results = [await read(file, { recover: true }), await read(inChunks(file, 1), { recover: true })];
  const summary = ({ records, damage }) => [
    records.map((one) => [nameOf(one), one.offset, one.length, codes(one)]),
    damage.map(({ offset, length }) => [offset, length]),
  ];
  assert.equal(summary(results[1]), summary(results[0]));
  const { records, damage } = results[0];
  assert.equal(
    [records[0].offset, records.at(-1).offset, await records.at(-1).body.text()],
    [0, file.length - parts[2].length, "body of c"],
  );
  assert.equal((await read(file)).error?.code, damage[0]?.error.code);
  const found = records.length === 3 ? records[1] : undefined;
  if (!found)
    assert.equal(
      damage.map(({ offset, length }) => [offset, length]),
      [[parts[0].length, middle.length]],
    );
  // What follows a whole record is noted on the next.
  const warnings = found && [...codes(found), ...codes(records[2]).map((code) => `next: ${code}`)];
  for (const one of records.filter(({ offset }) => offset !== undefined))
    sameBytes(await (await readRecordAt(file, one.offset, one.length)).block.bytes(), await one.block.bytes());
  return { found, damage, outcome: found ? [await found.body.text(), ...warnings] : damage[0].error.code };
}

const outcome = async (middle, pack?) => (await among(middle, pack)).outcome;

test("a missing, short or long separator is a warning", async () => {
  for (const separator of ["", "\r\n", "\n\n", "\r\n\r\n\r\n", "\r\n\r\n\0\0\0"]) {
    const inPlainFile = separator.length > 4 ? "next: stray-bytes" : "separator";
    assert.equal(await outcome(record("b", "x", { separator })), ["x", inPlainFile]);
    assert.equal(await outcome(gzip(record("b", "x", { separator })), gzip), ["x", "separator"]);
  }
});

test("stray bytes are a warning, unless they could be the remains of a record", async () => {
  assert.equal(await outcome(bytes(record("b", "x"), "junk\n")), ["x", "next: stray-bytes"]);
  assert.equal(await outcome(bytes(gzip(record("b", "x")), "junk"), gzip), ["x", "next: stray-bytes"]);
  assert.equal(await outcome(bytes(gzip(record("b", "x")), new Uint8Array(500)), gzip), ["x", "next: stray-bytes"]);
  for (const [last, rest] of [
    [gzip(record("a")), new Uint8Array(512)],
    [record("a"), "junk\n"],
  ]) {
    const warnings = [];
    await readAll(bytes(last, rest), { onWarning: ({ message }, offset) => warnings.push([message, offset]) });
    assert.equal(warnings, [[`there are ${rest.length} stray bytes after the last record`, last.length]]);
  }
  assert.equal(codes((await readAll(bytes("\xef\xbb\xbf", record("a"))))[0]), ["stray-bytes"]);
  assert.is(await outcome(bytes("X", record("b").subarray(1))), "stray-bytes");
  assert.is(await outcome(bytes("junk".repeat(1000))), "stray-bytes");
});

test("a wrong length is an error in a plain file, and the member's end settles it in a gzip one", async () => {
  for (const length of [3, 30, 99_999, 10 ** 12, -1, "many", "", null]) {
    const wrong = record("b", "0123456789", { length });
    assert.match(await outcome(wrong), /^(bad-length|truncated)$/, `${length}`);
    const { found, outcome: settled } = await among(gzip(wrong), gzip);
    assert.equal(settled, ["0123456789", "length-corrected"]);
    sameBytes(await written([found], { compression: "none" }), record("b", "0123456789"));
  }
});

test("the block digest tells a wrong length from an odd separator", async () => {
  const fields = `WARC-Block-Digest: ${digestOf("line\r\n")}\r\n`;
  for (const length of [4, 8, 10]) {
    assert.equal(await outcome(record("b", "line\r\n", { fields, length })), ["line\r\n", "length-corrected"]);
    assert.equal(await outcome(gzip(record("b", "line\r\n", { fields, length })), gzip), [
      "line\r\n",
      "length-corrected",
    ]);
  }
  assert.equal(await outcome(record("b", "line\r\n", { fields, separator: "junk" })), [
    "line\r\n",
    "stray-bytes",
    "separator",
  ]);
});

test("gzip extra, name and comment fields are skipped", async () => {
  const member = gzip(record("b", "x"));
  const dressed = bytes(
    member.subarray(0, 3),
    "\x1c",
    member.subarray(4, 10),
    "\x06\0sl\x02\0\x1f\x8b",
    "name\0comment\0",
    member.subarray(10),
  );
  assert.equal(await outcome(dressed, gzip), ["x"]);
});

test("records that share a member have no offset, and those with members of their own keep theirs", async () => {
  const shared = gzip(bytes(record("a"), record("b")));
  const split = bytes(gzip(record("c").subarray(0, 50)), gzip(record("c").subarray(50)));
  const records = await readAll(bytes(shared, split));
  assert.equal(
    records.map((one) => [one.offset, one.length, ...codes(one)]),
    [
      [undefined, undefined, "shared-member"],
      [undefined, undefined, "shared-member"],
      [shared.length, split.length],
    ],
  );
});

test("files of different kinds can be joined", async () => {
  const packs = [plain, gzip, gzip, zstd, plain, plain, zstd, gzip, plain];
  const parts = await Promise.all(packs.map((pack, index) => pack(record(index))));
  const file = bytes(...parts);
  for (const source of [file, inChunks(file, 7)]) {
    const records = await readAll(source);
    assert.equal(
      records.map((one) => [nameOf(one), one.offset, ...codes(one)]),
      parts.map((_, index) => [`${index}`, bytes(...parts.slice(0, index)).length]),
    );
  }
});

test("odd headers are read with a warning, and copied as they are", async () => {
  const usual = text(record("b", "x"));
  const cases = [
    [usual.replace(/URI: (\S+)/, "URI: <$1>"), "bracketed-uri"],
    [usual.replace("1.0", "0.18"), "old-version"],
    [usual.replace("WARC/", "warc/"), "old-version"],
    [usual.replace(/^[\s\S]*?\r\n\r\n/, (head) => head.replaceAll("\r", "")), "bare-lf"],
    [usual.replace("URI: ", "URI:\r\n\t"), "folded-line"],
    [usual.replace("Content-", "X: \xff\r\nContent-"), "not-utf8"],
    [usual.replace("Content-", "no colon\r\nContent-"), "malformed-line"],
    [usual.replace("WARC-Type: resource", "warc-TYPE:RESOURCE").replace("Content-Length", "content-length")],
    [usual.replace("Content-", "Format: WARC/1.0\r\nContent-")],
  ];
  for (const [odd, ...warnings] of cases) {
    const { found } = await among(bytes(odd));
    assert.equal(
      [found.type, found.url, await found.body.text(), codes(found)],
      ["resource", "http://example.com/b", "x", warnings],
    );
    assert.is(text(await written([found], { compression: "none" })), odd);
  }
});

test("what is not an archive gets a message that says what it looks like", async () => {
  const kinds = {
    HTML: "<!doctype html><h1>404</h1>",
    ZIP: "PK\x03\x04....",
    CDX: " CDX N b a",
    twice: gzip(gzip(record("a"))),
    "plain text": "hi",
    zeros: new Uint8Array(5000),
  };
  for (const [kind, file] of Object.entries(kinds))
    assert.match((await fails(readAll(bytes(file)), "not-archive")).message, kind);
  assert.equal([await readAll(bytes()), await readAll(gzip(""))], [[], []]);
});

const ARC_BODY = "HTTP/1.0 200 OK\r\n\r\nhi";
const arc = (version, url, columns = "") => [
  bytes(`filedesc://x.arc 0.0.0.0 20010203040506 text/plain ${columns}14\n${version} 0 Test\nURL\n\n\n\n`),
  bytes(`${url} 10.0.0.1 20010203040506 text/html ${columns}${ARC_BODY.length}\n${ARC_BODY}\n`),
  bytes(`dns:a.com 0 200102030405 text/dns ${columns}3\nabc\n`),
];

test("ARC 1 and 2 are read as WARC records", async () => {
  for (const parts of [
    arc(1, "http://a.com/"),
    arc(2, "http://a.com/", "200 sum - 0 x.arc "),
    arc(1, "http://a.com/a b 1"),
  ]) {
    for (const pack of [plain, gzip]) {
      const file = bytes(...parts.map((part) => pack(part)));
      const records = await readAll(inChunks(file, 3));
      const [info, page, dns] = records;
      assert.equal(
        [info.type, info.headers.get("warc-filename"), page.type, page.http.status, await page.body.text()],
        ["warcinfo", "x.arc", "response", 200, "hi"],
      );
      assert.equal(
        [page.date.toISOString(), page.headers.get("warc-ip-address"), dns.headers.get("content-type")],
        ["2001-02-03T04:05:06.000Z", "10.0.0.1", "text/dns"],
      );
      assert.equal(
        [page.url, codes(page)],
        page.url.includes(" ") ? ["http://a.com/a b 1", ["arc-header"]] : ["http://a.com/", []],
      );
      assert.is((await readRecordAt(file, page.offset, page.length)).id, page.id);
      assert.equal(
        (await readAll(await written(records))).map(({ id }) => id),
        records.map(({ id }) => id),
      );
    }
  }
});

test("an ARC that lost its carriage returns is read, and one that was cut is not", async () => {
  const block = "HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nhi";
  const file = `${text(arc(1, "")[0])}http://a.com/ 0 20010203040506 text/html ${block.length}\n${block}\n`;
  const [, page] = await readAll(bytes(file.replaceAll("\r", "")));
  assert.equal([await page.body.text(), codes(page)[0]], ["hi", "length-corrected"]);
  for (let cut = 2; cut < 9; cut++) await fails(readAll(bytes(file.slice(0, -cut))), "truncated");
});

test("a damaged ARC record is reported, and the next is found", async () => {
  const [info, page, dns] = arc(1, "http://a.com/");
  for (const damaged of [bytes(text(page).replace(" 21\n", " 12\n")), bytes(text(page).replace("2001", "x"))]) {
    const { records, damage } = await read(bytes(info, damaged, dns), { recover: true });
    assert.equal(
      [records.map(({ url }) => url), damage.map(({ offset }) => offset)],
      [[undefined, "dns:a.com"], [info.length]],
    );
  }
  assert.is((await read(bytes("x", info.subarray(30), page, dns), { recover: true })).records.length, 2);
});

test("zstd: skippable frames, and a record in two frames", async () => {
  const whole = record("b", "x");
  const frames = bytes(await zstd(whole.subarray(0, -5)), await zstd(whole.subarray(-5)));
  const { found } = await among(bytes(frames, "\x50\x2a\x4d\x18\x03\0\0\0abc"), zstd);
  assert.equal([found.length, await found.body.text(), codes(found)], [frames.length, "x", []]);
});

// Made by `zstd --train --maxdict=300` on some records, then `zstd -D` on records a and b.
const DICTIONARY = bytes(
  atob(
    "N6Qw7PQHF1IeEOBrdP/////u/FUFI6WUUm65Hx6pURJKIiIiIkICowIAAAAtgKkdAAAABGAACwMVBQEAAIOPBQGAgYKPhIESFgMAAAAAAABACAIAEAho8AIAAAAApLMUBgiMBgAAAAAAAAAAAAAAAAEAAAAEAAAACAAAAGFtcGxlLmNvbS80MA0KQ29udGVudC1MZW5ndGg6IDEwDQoNCmJvZHkgb2YgNDANCg0KLVR5cGU6IHJlc291cmNlDQpXQVJDLVJlY29yZC1JRDogPHVybjp4OjE0NT4NCldBUkNwbGUuY29tLzE0OQ0KQ29udGVudC1MZW5ndGg6IDExDQoNCmJvZHkgb2YgMTQ5DQoNCnJnZXQtVVJJOiBodHRwOi8vZXhhbXBsZS5j",
  ),
);
const FRAMES = [
  "KLUv/Sf0BxdSpD0CALMCCr5fBC2CB6IghSL4wMgeskVwYAgHCuEAMcQ8YJNwhSKggANFIB0oHggI/CYaAYiZnfbf199MjdFAEI8SBabvh54A7BsJWlXv8w==",
  "KLUv/Sf0BxdSpD0CALMCCr5vBDWCB6IghSL4wMgeskVwYAgHCuEAMcQ8YJNwhSKggANGIB0oHggI/CYaAYiZnfbf199MjdFAEI8SBabvh54A7BsJ1zk1VA==",
].map((frame) => bytes(atob(frame)));

test("zstd: a raw or compressed dictionary, also by offset", async () => {
  for (const stored of [DICTIONARY, await zstd(DICTIONARY)]) {
    const file = bytes(
      "\x5d\x2a\x4d\x18",
      Uint8Array.of(stored.length & 255, stored.length >> 8, 0, 0),
      stored,
      ...FRAMES,
    );
    const records = await readAll(inChunks(file, 5));
    assert.equal(
      records.map(({ offset }) => offset),
      [8 + stored.length, 8 + stored.length + FRAMES[0].length],
    );
    for (const one of records)
      assert.is(await (await readRecordAt(file, one.offset, one.length)).body.text(), `body of ${nameOf(one)}`);
  }
  await fails(readAll(FRAMES[0]), "bad-zstd");
});

test("segments are joined, and a missing one is an error", async () => {
  const whole = createRecord({ type: "resource", url: "x:y", body: "one two three" });
  const origin = "WARC-Segment-Origin-ID: <urn:x:s>\r\n";
  const segments = [
    record("s", "HTTP/1.1 200 OK\r\n\r\none ", {
      type: "response",
      fields: `WARC-Segment-Number: 1\r\nWARC-Payload-Digest: ${whole.headers.get("warc-payload-digest")}\r\n`,
    }),
    record("s2", "two ", { type: "continuation", fields: `WARC-Segment-Number: 2\r\n${origin}` }),
    record("s3", "three", {
      type: "continuation",
      fields: `WARC-Segment-Number: 3\r\n${origin}WARC-Segment-Total-Length: 32\r\n`,
    }),
  ];
  const join = (...parts) => collect(readWarc(bytes(...parts)).pipeThrough(joinSegments()));
  const [other, joined] = await join(segments[0], record("a"), segments[1], segments[2]);
  assert.equal(
    [nameOf(other), joined.type, await joined.body.text(), codes(joined)],
    ["a", "response", "one two three", []],
  );
  assert.is((await verifyRecord(joined)).payload.result, "passed");
  await fails(join(segments[0], segments[2]), "bad-segment");
  await fails(join(segments[0], segments[1]), "bad-segment");
});

test("a huge header line, too many fields and a huge zstd window are refused early", async () => {
  let given = 0;
  async function* endlessLine() {
    yield bytes("WARC/1.0\r\nX: ");
    for (; given < 50; given++) yield new Uint8Array(MiB).fill(120);
  }
  await fails(readAll(endlessLine()), "limit");
  assert.ok(given < 4);
  await fails(readAll(record("a", "", { fields: "A: b\r\n".repeat(limits.fieldCount) })), "limit");
  await fails(readAll(bytes("\x28\xb5\x2f\xfd\x00\xa0\x01\0\0")), "limit");
});

test("a lying gzip trailer is damage", async () => {
  for (const size of ["\xff\xff\xff\x7f", "\0\0\x70\0", "\x01\0\0\0", "\0\0\0\0"]) {
    assert.is(await outcome(bytes(gzip(record("b")).subarray(0, -4), size), gzip), "bad-gzip");
  }
});

test("with no digest, the HTTP message's own framing settles a length that is slightly off", async () => {
  const messages = [
    ["Content-Length: 4\r\n", "body", "body"],
    ["Content-Length: 6\r\n", "line\r\n", "line\r\n"],
    ["Transfer-Encoding: chunked\r\n", "4\r\nbody\r\n0\r\n\r\n", "body"],
  ];
  for (const [headers, stored, body] of messages) {
    const size = `HTTP/1.1 200 OK\r\n${headers}\r\n${stored}`.length;
    for (const excess of [1, 2, 3, 4, 5, 40]) {
      const wrong = response("b", headers, stored, { length: size + excess });
      assert.equal(await outcome(gzip(wrong), gzip), [body, "length-corrected"], `${excess} ${stored}`);
      assert.is(await (await readAll(gzip(wrong)))[0].body.text(), body);
      if (excess <= 4) assert.equal(await outcome(wrong), [body, "length-corrected"]);
    }
  }
  const shortSeparator = response("b", "Content-Length: 6\r\n", "line\r\n", { separator: "\r\n" });
  assert.equal(await outcome(gzip(shortSeparator), gzip), ["line\r\n", "separator"]);
});

test("a plain ARC with no line feed between its records reads by offset too", async () => {
  const entry = (url, block) => `${url} 192.0.2.1 20040102030405 text/plain ${block.length}\n${block}`;
  const pages = ["one\n", "two", "three"].map((name, n) =>
    entry(`http://a.test/${n}`, `HTTP/1.0 200 OK\r\n\r\n${name}`),
  );
  const file = bytes(entry("filedesc://t.arc", "1 0 Test\n"), ...pages);
  const records = await readAll(file);
  assert.is(records.length, 4);
  for (const { offset, length, id, block } of records) {
    const again = await readRecordAt(file, offset, length);
    assert.equal([again.id, await again.block.text()], [id, await block.text()]);
  }
});

test("a file that was converted as text gets a message that says so", async () => {
  const file = text(bytes(record("a", "one\r\ntwo\r\n".repeat(20)), record("b")));
  const converted = [
    [file.replaceAll("\n", "\r\n"), /CR CR LF.*converted as text/],
    [file.replaceAll("\r\n", "\r"), /bare CR.*converted as text/],
    [file.replaceAll("\r\n", "\n"), /bare LF.*converted as text/],
    [`\xff\xfe${file.replace(/./gs, "$&\0")}`, /converted to UTF-16/],
    [text(gzip(file)).replace("\x8b", "\xef\xbf\xbd"), /gzip that was converted as text/],
  ];
  for (const [data, cause] of converted) assert.match((await read(bytes(data))).error.message, cause);
});

test("the same bytes give the same records and warnings, wherever their source pauses", async () => {
  const digest = { fields: `WARC-Block-Digest: ${digestOf("x")}\r\n` };
  const files = [
    [record("a"), "\r\n\0\0", record("b", "x", digest), "junk\n", record("c"), "\r\n"],
    [gzip(record("a")), "\0\0\0", gzip(record("b")), "junk", gzip(record("c")), "\0"],
    [record("a", "head\r\n\r\nbody", { length: 4, ...digest }).subarray(0, -8), "body\r\n\r\n", record("b")],
  ];
  async function* slowly(parts) {
    for (const part of parts) {
      yield bytes(part);
      await sleep(50);
    }
  }
  async function summary(source) {
    const trailing = [];
    const { records, error } = await read(source, { onWarning: (...given) => trailing.push(given) });
    return [records.map(({ offset, length, warnings }) => [offset, length, warnings]), trailing, error?.message];
  }
  for (const parts of files) assert.equal(await summary(slowly(parts)), await summary(bytes(...parts)));
});

test.run();
