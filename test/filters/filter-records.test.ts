import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord, openArchive, readWarc } from "warc-streams";
import {
  alwaysKeep,
  byDate,
  byMime,
  bySize,
  byStatus,
  byType,
  exclude,
  Filter,
  filterRecords,
  similarUrls,
  uniqueUrls,
} from "warc-streams/filters";
import {
  bytes,
  collect,
  fails,
  MiB,
  noise,
  readAll,
  record,
  sameBytes,
  streamOf,
  written,
} from "../support/archives.ts";

const id = (name) => `<urn:x:${name}>`;
const nameOf = (one) => one.id.slice(7, -1);
const make = (type, name, path, init = {}) =>
  createRecord({ type, id: id(name), url: `http://example.com/${path}`, date: "2020-06-15T12:00:00Z", ...init });
const linked = (name, field = "WARC-Concurrent-To") => (name ? { [field]: id(name) } : {});
const request = (name, path, to?, init = {}) => make("request", name, path, { http: {}, headers: linked(to), ...init });
const response = (name, path, status = 200, to?, init = {}) =>
  make("response", name, path, { http: { status }, body: name, headers: linked(to), ...init });
const metadata = (name, path, to?, field?) =>
  make("metadata", name, path, { fields: { a: "b" }, headers: linked(to, field) });
const filtered = (rules, records, options?) => collect(streamOf(records).pipeThrough(filterRecords(rules, options)));
const kept = async (rules, records, options?) => (await filtered(rules, records, options)).map(nameOf).join(" ");

const LAYOUTS = {
  Wget: (n, status) => [request(`q${n}`, "p"), response(`r${n}`, "p", status, `q${n}`)],
  warcio: (n, status) => [response(`r${n}`, "p", status), request(`q${n}`, "p", `r${n}`)],
  "Common Crawl": (n, status) => [
    request(`q${n}`, "p"),
    response(`r${n}`, "p", status, `q${n}`),
    metadata(`m${n}`, "p", `r${n}`),
  ],
  "metadata first": (n, status) => [
    metadata(`m${n}`, "other", `r${n}`, "WARC-Refers-To"),
    request(`q${n}`, "p"),
    response(`r${n}`, "p", status, `q${n}`),
  ],
  unlinked: (n, status) => [response(`r${n}`, "p", status), request(`q${n}`, "p"), metadata(`m${n}`, "p")],
};
for (const [layout, capture] of Object.entries(LAYOUTS)) {
  test(`a capture goes or stays whole: ${layout}`, async () => {
    const info = make("warcinfo", "info", "", { url: undefined, fields: { a: "b" } });
    const [first, second, third] = [capture(1, 404), capture(2, 200), capture(3, 500)];
    const drops = [];
    const output = await filtered([byStatus("2xx")], [info, ...first, ...second, ...third], {
      onDrop: ({ reason }) => drops.push(reason),
    });
    assert.equal(output.map(nameOf), [info, ...second].map(nameOf));
    assert.equal(drops, ["status 404", "status 500"]);
    assert.is(await kept([uniqueUrls()], [...second, ...second]), second.map(nameOf).join(" "));
  });
}

test("interleaved captures are told apart, and keep their order", async () => {
  const records = [
    request("q1", "a"),
    request("q2", "b"),
    request("q3", "c"),
    response("r3", "c", 200, "q3"),
    response("r2", "b", 404, "q2"),
    response("r1", "a", 200, "q1"),
    metadata("m2", "b", "q2"),
    metadata("m1", "a", "r1"),
  ];
  assert.is(await kept([byStatus(200)], records), "q1 q3 r3 r1 m1");
});

test("a request far ahead of its response is not lost", async () => {
  const filler = Array.from({ length: 1100 }, (_, n) => response(`f${n}`, n, 404));
  assert.is(await kept([byStatus(200)], [request("q", "a"), ...filler, response("r", "a", 200, "q")]), "r q");
});

test("segments follow their first, in any order", async () => {
  const first = (name, status) => response(name, name, status, undefined, { headers: { "WARC-Segment-Number": 1 } });
  const last = (name) =>
    make("continuation", `${name}2`, name, {
      body: "rest",
      headers: { "WARC-Segment-Number": 2, "WARC-Segment-Origin-ID": id(name), "WARC-Segment-Total-Length": 9 },
    });
  const records = [last("c"), first("a", 200), first("b", 404), last("b"), last("a"), first("c", 200)];
  assert.is(await kept([byStatus(200), uniqueUrls()], records), "c2 a a2 c");
});

test("kept records are the bytes that were read", async () => {
  const odd = record("odd", "HTTP/1.1 200 OK\nContent-Length: 99\n\n\xff", {
    type: "response",
    fields: "x-odd:  \xe9\r\n",
  });
  const output = await collect(readWarc(bytes(record("gone"), odd)).pipeThrough(filterRecords([exclude("/gone")])));
  sameBytes(await written(output, { compression: "none" }), odd);
});

test("stored POSTs with other bodies, and other parts of a file, are no duplicates", async () => {
  const post = (n, body) => [
    response(`r${n}`, "api"),
    request(`q${n}`, "api", `r${n}`, { http: { method: "POST" }, body }),
  ];
  assert.is(
    await kept([uniqueUrls()], [...post(1, "a"), ...post(2, "b"), ...post(3, "a"), response("get", "api")]),
    "r1 q1 r2 q2 get",
  );
  const part = (name, range) =>
    response(name, "f", 206, undefined, { http: { status: 206, headers: { "Content-Range": range } } });
  assert.is(
    await kept([uniqueUrls()], [part("a", "bytes 0-0/2"), part("b", "bytes 1-1/2"), part("c", "bytes 0-0/2")]),
    "a b",
  );
});

test("a redirect or an error does not use up the URL of a page", async () => {
  const records = [
    response("a", "p?utm_id=1", 301),
    response("b", "p", 503),
    response("c", "p"),
    response("d", "p"),
    response("e", "p", 404),
  ];
  assert.is(await kept([uniqueUrls()], records), "a c");
});

test("a URL that was checked before its fetch is not counted again, but a redirect's target is", async () => {
  const filter = new Filter([uniqueUrls(), similarUrls(2), byStatus("2xx")]);
  const checkedUrl = "http://example.com/1#top";
  assert.is(await filter.checkUrl(checkedUrl), undefined);
  assert.is((await filter.checkCapture([response("r", "1", 503)], { checkedUrl }))?.rule, "status");
  assert.is(await filter.checkCapture([request("q", "1"), response("r", "1")], { checkedUrl }), undefined);
  assert.is(await filter.checkCapture([response("r", "2")], { checkedUrl }), undefined);
  assert.is((await filter.checkUrl("http://example.com/2"))?.rule, "unique-urls");
  assert.is((await filter.checkUrl("http://example.com/3"))?.rule, "similar-urls");
});

test("responses go by status, MIME type, record type, size and date", async () => {
  const typed = (name, status, type, size, date) =>
    make("response", name, name, { http: { status, headers: { "Content-Type": type } }, body: "x".repeat(size), date });
  const records = [
    typed("a", 200, "Text/HTML; charset=utf-8", 10, "2019-12-31T23:59:59Z"),
    typed("b", 403, "image/png", 100, "2020-01-01T00:00:00Z"),
    typed("c", 404, "application/json", 1000, "2020-12-31T23:59:59Z"),
    make("resource", "d", "d", { body: "x", headers: { "Content-Type": "text/plain" }, date: "2021-01-01T00:00:00Z" }),
  ];
  const cases = [
    [[byStatus("2xx,403")], "a b d"],
    [[byStatus("40x")], "b c"],
    [[byMime("text/html, image/*")], "a b"],
    [[byType("resource")], "d"],
    [[bySize({ min: 10, max: 100 })], "a b"],
    [[byDate({ from: "2020", to: "2020" })], "b c"],
    [[byDate({ to: new Date("2020-01-01") })], "a b"],
    [[byStatus(500), alwaysKeep("/c")], "c"],
    [[], "a b c d"],
  ];
  for (const [rules, names] of cases) assert.is(await kept(rules, records), names);
  assert.is(await kept([byType("response")], LAYOUTS["Common Crawl"](1, 200)), "q1 r1 m1");
  const mistakes = [
    () => byStatus("ok"),
    () => byMime("html"),
    () => byType("page"),
    () => bySize({ min: 2, max: 1 }),
    () => byDate({ from: "2021", to: "2020" }),
  ];
  for (const mistake of mistakes) await fails(mistake, "invalid-argument");
});

const original = response("original", "old", 200, "q");
const digest = { "WARC-Payload-Digest": original.headers.get("WARC-Payload-Digest") };
const place = { "WARC-Refers-To-Target-URI": original.url, "WARC-Refers-To-Date": original.headers.get("WARC-Date") };
const revisit = (name, path, headers, status = 200) =>
  make("revisit", name, path, { http: { status }, headers, date: "2021-01-01T00:00:00Z" });
const REVISITS = {
  ID: revisit("revisit", "new", { ...digest, ...linked("original", "WARC-Refers-To") }),
  "URL, date and digest": revisit("revisit", "new", { ...digest, ...place }),
  "URL and date": revisit("revisit", "new", place, 304),
  digest: revisit("revisit", "new", digest),
  "nothing but its URL": revisit("revisit", "old", {}, 304),
};
for (const [clue, one] of Object.entries(REVISITS)) {
  test(`a kept revisit brings back its original, earlier or later, by ${clue}`, async () => {
    const dropped = [response("junk", "junk"), request("q", "old"), original];
    for (const records of [
      [...dropped, one],
      [one, ...dropped],
    ]) {
      const restored = [];
      const output = await filtered([byType("revisit")], records, { onRestore: ({ url }) => restored.push(url) });
      assert.equal([output.map(nameOf), restored], [["revisit", "q", "original"], [original.url]]);
      sameBytes(await written([output[2]]), await written([original]));
      const archive = await openArchive(await written(output));
      assert.is(await (await archive.resolve(one)).body.text(), "original");
    }
  });
}

test("originals come back through chains, and only when they are needed", async () => {
  const chained = revisit("chained", "last", linked("revisit", "WARC-Refers-To"), 304);
  assert.is(await kept([exclude("/old", "/new")], [original, REVISITS.ID, chained]), "chained original revisit");
  assert.is(await kept([exclude("/old", "/new")], [original, REVISITS.ID]), "");
  const copy = response("copy", "copy", 200, undefined, { body: "original" });
  assert.is(await kept([exclude("/old")], [original, copy, REVISITS.digest]), "copy revisit");
  assert.is(await kept([exclude("/old")], [original, REVISITS.ID], { keepOriginals: false }), "revisit");
  assert.is(await kept([exclude("/old")], [original, REVISITS.ID], { dryRun: true }), "original revisit");
});

test("a large original comes back from the spool", async () => {
  const body = noise(17 * MiB);
  const large = await response("original", "old", 200, undefined, { body }).complete();
  const again = revisit("revisit", "new", { "WARC-Payload-Digest": large.headers.get("WARC-Payload-Digest") });
  const [, restored] = await filtered([exclude("/old")], [large, again]);
  sameBytes(await restored.body.bytes(), body);
});

test("damage comes after the records before it, and after their originals", async () => {
  const data = await written([original, REVISITS.ID, response("cut", "cut")], { compression: "none" });
  assert.is((await readAll(data)).length, 3);
  const names = [];
  const sink = new WritableStream({ write: (one) => void names.push(nameOf(one)) });
  await fails(
    readWarc(data.subarray(0, -6))
      .pipeThrough(filterRecords([exclude("/old")]))
      .pipeTo(sink),
    "truncated",
  );
  assert.equal(names, ["revisit", "original"]);
});

test("a whole exchange is passed on without waiting for more", async () => {
  const reader = streamOf(LAYOUTS.Wget(1, 200), { close: false })
    .pipeThrough(filterRecords([uniqueUrls()]))
    .getReader();
  assert.equal([(await reader.read()).value, (await reader.read()).value].map(nameOf), ["q1", "r1"]);
  await reader.cancel();
});

test.run();
