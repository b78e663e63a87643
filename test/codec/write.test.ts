import { ungzip } from "pako";
import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  createRecord,
  dedupeRecords,
  readRecordAt,
  readWarc,
  verifyRecord,
  WarcRecord,
  WarcWriter,
} from "warc-streams";
import {
  bytes,
  collect,
  fails,
  gzip,
  inChunks,
  MiB,
  memoryWriter,
  nameOf,
  noise,
  read,
  readAll,
  record,
  response,
  sameBytes,
  sleep,
  streamOf,
  text,
  written,
} from "../support/archives.ts";

const url = "http://example.com/a";
const make = (init) => createRecord({ type: "response", url, http: {}, ...init });
const headOf = (one) => Object.fromEntries(one.http.headers);

async function roundTrip(one) {
  const [back] = await readAll(await written([one]));
  const { block, payload, problems } = await verifyRecord(back);
  assert.equal([block.result, payload.result === "failed", problems], ["passed", false, []]);
  return back;
}

test("a record is written in the standard form", async () => {
  const one = make({
    id: "urn:x:1",
    date: new Date(0),
    http: { status: 200, headers: { "Content-Type": "text/plain" } },
    body: "hello world",
  });
  assert.equal(text(ungzip(await written([one]))).split("\r\n"), [
    "WARC/1.1",
    "WARC-Type: response",
    "WARC-Record-ID: <urn:x:1>",
    "WARC-Date: 1970-01-01T00:00:00.000Z",
    `WARC-Target-URI: ${url}`,
    "Content-Type: application/http; msgtype=response",
    `WARC-Block-Digest: ${one.headers.get("warc-block-digest")}`,
    "WARC-Payload-Digest: sha1:FKXGYNOJJ7H3IFO35FPUBC445EPOQRXN",
    "Content-Length: 76",
    "",
    "HTTP/1.1 200 OK",
    "Content-Type: text/plain",
    "Content-Length: 11",
    "",
    "hello world",
    "",
    "",
  ]);
  const digest = make({ digest: "sha256", body: "abc" }).headers.get("warc-payload-digest");
  assert.is(digest, "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
});

test("all eight types can be made", async () => {
  const inits = [
    { type: "warcinfo", fields: { software: "café" } },
    { type: "request", url, http: { method: "POST" }, body: "q" },
    { type: "response", url, http: {}, body: "r" },
    { type: "resource", url, body: "r" },
    { type: "metadata", fields: [["via", url]] },
    { type: "revisit", url, http: { status: 304 } },
    { type: "conversion", url, body: "c" },
    {
      type: "continuation",
      url,
      headers: { "WARC-Segment-Number": 2, "WARC-Segment-Origin-ID": "<urn:x:1>" },
      body: "c",
    },
  ];
  const records = await Promise.all(inits.map((init) => roundTrip(createRecord(init))));
  assert.equal(
    records.map(({ type }) => type),
    inits.map(({ type }) => type),
  );
  assert.equal([(await records[0].fields()).get("Software"), records[1].http.target], ["café", "/a"]);
});

test("a missing field, or a line break in any field, is refused", async () => {
  const refused = [
    { url: undefined },
    { type: undefined },
    { type: "revisit" },
    { type: "continuation", http: undefined },
    { type: "resource" },
    { date: new Date(Number.NaN) },
    { url: `${url}\r\nX: 1` },
    { headers: { X: "a\nb" } },
    { headers: { "X\r": "a" } },
    { http: { headers: { X: "a\rb" } } },
    { http: { statusText: "OK\r\nX: 1" } },
    { http: { status: 42 } },
    { type: "request", http: { method: "GET /" } },
  ];
  for (const init of refused) await fails(() => make(init), "invalid-field");
  await fails(() => make({}).with({ headers: { "WARC-Target-URI": null } }), "invalid-field");
  await fails(() => make({ body: { a: 1 } }), "invalid-argument");
});

test("a head never misdescribes its body", async () => {
  const headers = { "content-encoding": "gzip", "Transfer-Encoding": "chunked", "Content-Length": "99" };
  assert.equal(headOf(await roundTrip(make({ http: { headers }, body: "plain" }))), {
    "X-Crawler-content-encoding": "gzip",
    "X-Crawler-Transfer-Encoding": "chunked",
    "X-Crawler-Content-Length": "99",
    "Content-Length": "5",
  });
  const encoded = await roundTrip(
    make({ http: { headers: { "Content-Encoding": "gzip" } }, encodedBody: gzip("plain") }),
  );
  assert.equal(
    [await encoded.body.text(), encoded.http.headers.get("content-length")],
    ["plain", `${gzip("plain").length}`],
  );
});

test("HEAD, 304, revisit and truncated records keep the server's length", () => {
  const headers = { "Content-Length": "99" };
  const kept = [
    make({ http: { method: "HEAD", headers } }),
    make({ http: { status: 304, headers } }),
    make({ type: "revisit", headers: { "WARC-Payload-Digest": "sha1:X" }, http: { headers } }),
    make({ headers: { "WARC-Truncated": "time" }, http: { headers }, body: "part" }),
  ];
  for (const one of kept) assert.equal(headOf(one), headers);
});

test("bodies of every kind and of unknown length are written", async () => {
  const content = noise(3000);
  for (const body of [
    content,
    content.buffer,
    new Blob([content]),
    streamOf(inChunks(content, 7)),
    inChunks(content, 999),
    make({ body: content }).body,
  ]) {
    const one = make({ body });
    assert.is(one.http.status, 200);
    sameBytes(await (await roundTrip(one)).body.bytes(), content);
    sameBytes(await one.body.bytes(), content);
  }
  const mine = content.slice();
  const one = make({ body: mine });
  mine.fill(0);
  sameBytes(await one.body.bytes(), content);
});

test("a large body is one member, in every compression", async () => {
  const content = bytes(new Uint8Array(17 * MiB), noise(5000));
  const one = make({ body: inChunks(content, 100_000) });
  for (const compression of ["gzip", "zstd", "none"]) {
    const { writer, finish } = memoryWriter({ compression, level: 1 });
    const [, place] = await writer.writeAll([make({}), one, make({})]);
    const [, back] = await readAll(await finish());
    assert.equal({ offset: back.offset, length: back.length }, place);
    assert.is((await verifyRecord(back)).payload.result, "passed");
    sameBytes(await back.block.slice(-5000).bytes(), noise(5000));
  }
});

test("random bytes are stored, and anything else is compressed", async () => {
  const counter = new Uint8Array(200_000).map((_, at) => at % 251);
  const bodies = [
    noise(5000),
    noise(3 * MiB),
    counter,
    bytes(...Array(50).fill(noise(4000))),
    bytes(noise(5000), new Uint8Array(200_000), noise(5000, 2)),
  ];
  for (const [index, body] of bodies.entries()) {
    const file = await written([make({ body })]);
    sameBytes(ungzip(file).subarray(-4 - body.length, -4), body);
    assert.ok(file.length < (index < 2 ? body.length * 1.001 + 500 : body.length / 10), `${index}: ${file.length}`);
  }
});

test("with() corrects the head, length and digests, and leaves the rest as stored", async () => {
  const [original] = await readAll(
    response("a", "X-Odd:  caf\xe9\r\nContent-Encoding: gzip\r\nX-Old: 1\r\n", gzip("old"), { fields: "X-A: 1\r\n" }),
  );
  const rewritten = await roundTrip(original.with({ body: "new" }));
  assert.equal(
    [await rewritten.body.text(), rewritten.id, rewritten.http.headers.has("content-encoding")],
    ["new", original.id, false],
  );
  assert.match(text(rewritten.http.headers.bytes()), "X-Odd:  caf\xe9\r\n");

  const moved = await roundTrip(original.with({ http: { status: 404, headers: { "X-Old": null, "X-New": "2" } } }));
  assert.equal(
    [moved.http.statusText, moved.http.headers.has("x-old"), moved.http.headers.get("x-new"), await moved.body.text()],
    ["Not Found", false, "2", "old"],
  );
  const bare = await roundTrip(original.with({ http: { headers: [["Only", "1"]] } }));
  assert.equal([bare.http.headers.has("x-odd"), await bare.body.text()], [false, "old"]);

  const tagged = original.with({ headers: { "X-A": null, "X-B": ["1", "2"], "Content-Length": 1 } });
  assert.equal(
    [tagged.headers.has("x-a"), tagged.headers.getAll("x-b"), tagged.offset],
    [false, ["1", "2"], undefined],
  );
  sameBytes(await (await readAll(await written([tagged])))[0].block.bytes(), await original.block.bytes());
  assert.equal([await original.body.text(), original.headers.get("x-a")], ["old", "1"]);

  const streamed = make({ body: streamOf([bytes("late")]) }).with({ http: { status: 201 } });
  assert.equal([streamed.http.status, await (await roundTrip(streamed)).body.text()], [201, "late"]);
});

test("a string that replaces a page in another charset reads back as itself", async () => {
  for (const [type, start] of [
    ["text/html; charset=GBK", ""],
    ["text/html", "<meta charset=gbk>"],
  ]) {
    const [page] = await readAll(response("a", `Content-Type: ${type}\r\n`, `${start}\xd6\xd0`));
    assert.is(await (await roundTrip(page.with({ body: `${await page.body.text()}!` }))).body.text(), `${start}中!`);
  }
});

test("concurrent writes keep their order, report true places, and keep groups together", async () => {
  const { writer, finish } = memoryWriter({ startOffset: 10 });
  async function* slow(index) {
    await sleep(index % 7);
    yield bytes(`${index}`);
  }
  const named = (name, body) => make({ url: `http://example.com/${name}`, body });
  const places = await Promise.all(
    Array.from({ length: 300 }, (_, index) =>
      writer.writeAll([named(`${index}a`, slow(index)), named(`${index}b`, noise(index * 20))]),
    ),
  );
  const file = bytes(new Uint8Array(10), await finish());
  assert.equal(
    (await read(file.subarray(10))).names,
    places.flatMap((_, index) => [`${index}a`, `${index}b`]),
  );
  for (const [index, [, { offset, length }]] of places.entries())
    assert.is(nameOf(await readRecordAt(file, offset, length)), `${index}b`);
});

test("a body that fails rejects its own write alone", async () => {
  const { writer, finish } = memoryWriter();
  async function* broken() {
    yield bytes("a");
    throw new Error("no more");
  }
  assert.is((await fails(writer.writeAll([make({}), make({ body: broken() })]))).message, "no more");
  await fails(writer.write({}), "invalid-argument");
  await writer.write(make({ body: "fine" }));
  assert.is((await readAll(await finish())).length, 1);
  await fails(writer.write(make({})), "closed");
});

test("a destination that fails rejects that write, later ones and close", async () => {
  const writer = new WarcWriter(new WritableStream({ write: () => Promise.reject(new Error("full")) }));
  for (const attempt of [() => writer.write(make({})), () => writer.write(make({})), () => writer.close()]) {
    assert.is((await fails(attempt)).message, "full");
  }
});

test("writable keeps every record before an error, and leaves the writer open", async () => {
  const { writer, finish } = memoryWriter();
  const good = Array.from({ length: 100 }, (_, index) => gzip(record(index)));
  await fails(readWarc(bytes(...good, good[0].subarray(0, 30))).pipeTo(writer.writable), "truncated");
  await readWarc(good[0]).pipeTo(writer.writable);
  await writer.write(make({}));
  assert.is((await readAll(await finish())).length, 102);
});

test("a field that would break the standard is put right, or refused", async () => {
  const make = (init) => createRecord({ type: "resource", url: "a:b", ...init });
  const refused = [
    { type: "warcinfo" },
    { url: "example.com" },
    { url: "" },
    { url: "http://[::1" },
    { id: "42" },
    { id: "urn:a b" },
    { date: "2023-02-30T00:00:00Z" },
    { date: "2023-04-31" },
    { date: "Thu, 30 Feb 2023 10:00:00 GMT" },
    { date: "01/02/2023" },
    { headers: { "WARC-Concurrent-To": "7" } },
    { headers: { "WARC-IP-Address": "example.com" } },
    { headers: { "WARC-Filename": "a.warc" } },
    { headers: { "WARC-Date": "yesterday" } },
    { headers: { "WARC-Truncated": ["time", "length"] } },
  ];
  for (const init of refused) await fails(() => make(init), "invalid-field");
  await fails(() => make().with({ headers: { "WARC-Target-URI": "example.com" } }), "invalid-field");

  const corrected = [
    [{ url: "<https://e.test/é a>" }, "WARC-Target-URI", "https://e.test/é%20a"],
    ...[
      "2024-01-05 10:00:00 UTC",
      "2024-01-05 11:00:00+01",
      "Fri, 05 Jan 2024 05:00:00 EST",
      "2024/01/05 11:00 +0100",
    ].map((date) => [{ date }, "WARC-Date", "2024-01-05T10:00:00.000Z"]),
    [{ date: "2024-01-01T24:00:00Z" }, "WARC-Date", "2024-01-02T00:00:00.000Z"],
    [{ id: "urn:x:1" }, "WARC-Record-ID", "<urn:x:1>"],
    [{ date: "2023-02-03T10:00:00" }, "WARC-Date", "2023-02-03T10:00:00.000Z"],
    [{ date: "2023-02-03 10:00+09:00" }, "WARC-Date", "2023-02-03T01:00:00.000Z"],
    [{ date: "Thu, 29 Feb 2024 10:00:00 GMT" }, "WARC-Date", "2024-02-29T10:00:00.000Z"],
    [{ headers: { "WARC-Date": "2023-02-03T10:00:00" } }, "WARC-Date", "2023-02-03T10:00:00.000Z"],
    [{ headers: { "WARC-Concurrent-To": "urn:x:1" } }, "WARC-Concurrent-To", "<urn:x:1>"],
  ];
  for (const [init, field, value] of corrected) {
    for (const made of [make(init), ...(init.headers ? [make().with(init)] : [])])
      assert.equal([made.headers.get(field), (await verifyRecord(made)).problems], [value, []]);
  }
});

test("a revisit of an identical payload says that its block is only the head", async () => {
  const page = () => createRecord({ type: "response", url: "https://e.test/", http: {}, body: "same" });
  const [original, deduped] = await collect(streamOf([page(), page()]).pipeThrough(dedupeRecords()));
  const headers = { "WARC-Payload-Digest": original.headers.get("warc-payload-digest") };
  const made = [{ http: {} }, {}, { http: { status: 304 } }].map((init) =>
    createRecord({ type: "revisit", url: original.url, headers, ...init }),
  );
  assert.equal(
    [deduped, ...made].map((one) => one.headers.get("warc-truncated")),
    ["length", "length", undefined, undefined],
  );
});

test("new WarcRecord() points to createRecord", async () => {
  assert.match((await fails(() => new WarcRecord(), "invalid-argument")).message, "createRecord");
});

test.run();
