import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  createRecord,
  openArchive,
  readWarc,
  recordingFetch,
  recordsToCdxj,
  replayFetch,
  sortLines,
  verifyRecord,
} from "warc-streams";
import { createWacz } from "warc-streams/wacz";
import {
  bytes,
  collect,
  fails,
  gzip,
  inBrowser,
  memoryWriter,
  ORIGIN,
  PAGE,
  record,
  response,
  upload,
  written,
} from "../support/archives.ts";

const page = (url, body, date = "2020-01-01", http = {}, headers = {}) =>
  createRecord({ type: "response", url, date, http, headers, body });
const revisit = (url, headers, http?) =>
  createRecord({
    type: "revisit",
    url,
    date: "2024-01-01",
    http,
    headers: { "WARC-Profile": "x:identical", ...headers },
  });
const replayOf = async (records, choice?) => replayFetch(await openArchive(await written(records)), choice);
const textAt = async (fetch, ...request) => (await fetch(...request)).text();
const A = "http://a.com/";

async function scrape(fetch) {
  const form = new FormData();
  form.set("file", new Blob(["content"]), "name");
  const post = (body, method = "POST") => ({ method, body });
  const requests = [
    ["/page"],
    ["/Page"],
    ["/page", { method: "HEAD" }],
    ["/coded/gzip"],
    ["/coded/br"],
    ["/status/404"],
    ["/status/204"],
    ["/status/999"],
    ["/echo"],
    ["/echo", post("a")],
    ["/echo", post("A")],
    ["/echo", post("a", "PUT")],
    ["/echo", post(form)],
    ["/echo", post(`${"x".repeat(5000)}1`)],
    ["/echo", post(`${"x".repeat(5000)}2`)],
    ["/drop"],
  ];
  if (!inBrowser)
    requests.push(
      ["/redirect/302?to=/page"],
      ["/redirect/307?to=/echo", post("moved")],
      ["/redirect/301?to=/page", { redirect: "manual" }],
    );
  const seen = [];
  for (const [path, init] of requests) {
    const answer = await fetch(ORIGIN + path, init);
    seen.push([
      path,
      answer.status,
      answer.url,
      answer.redirected,
      answer.headers.get("x-route"),
      await answer.text().catch(() => "failed"),
    ]);
  }
  return seen;
}

test("a scraper sees in replay what it saw live, with any index or none", async () => {
  for (const compression of ["gzip", "none"]) {
    const { writer, finish } = memoryWriter({ compression });
    const live = await scrape(recordingFetch(writer));
    const file = await finish();
    const indexOf = async (postAppend) =>
      new Blob(await collect(readWarc(file).pipeThrough(recordsToCdxj({ postAppend })).pipeThrough(sortLines())));
    const wacz = bytes(...(await collect(createWacz([{ name: "a", source: file }]))));
    const archives = [
      openArchive(new Blob([file])),
      openArchive(file, { index: await indexOf(true) }),
      openArchive(file, { index: await indexOf(false) }),
      openArchive(await upload(wacz)),
    ];
    for (const archive of await Promise.all(archives)) {
      assert.equal(await scrape(replayFetch(archive)), live);
      await fails(replayFetch(archive)(`${ORIGIN}/echo`, { method: "POST", body: "other" }), "not-archived");
      await fails(replayFetch(archive)(`${ORIGIN}/page`, { method: "DELETE" }), "not-archived");
    }
  }
});

test("replay serves the exact URL only, unless it is told to be loose", async () => {
  const records = [
    page("https://www.a.com/Page", "upper"),
    page("http://a.com/x", "bare"),
    page("https://www.a.com/x", "www"),
    page("http://a.com/a b", "spaced"),
  ];
  const fetch = await replayOf(records);
  assert.equal(
    [
      await textAt(fetch, "http://A.com:80/x#y"),
      await textAt(fetch, "https://www.a.com/x"),
      await textAt(fetch, "http://a.com/a%20b"),
    ],
    ["bare", "www", "spaced"],
  );
  for (const miss of ["https://www.a.com/page", "http://a.com/Page", "http://a.com/x/"])
    await fails(fetch(miss), "not-archived");
  const loose = await replayOf(records, { loose: true });
  assert.is(await textAt(loose, "http://a.com/Page"), "upper");
  await fails(loose("http://a.com/page"), "not-archived");
});

test("replay serves the latest capture, or the nearest, to the millisecond", async () => {
  const dates = [
    "2022-01-01T00:00:00.900Z",
    "2020-01-01T00:00:00Z",
    "2022-01-01T00:00:00.100Z",
    "2021-01-01T00:00:00Z",
  ];
  const records = dates.map((date) => page(A, date, date));
  const served = [undefined, "2020-09", new Date(0), "2022-01-01T00:00:00.300Z"].map(async (at) =>
    textAt(await replayOf(records, { at }), A),
  );
  assert.equal(await Promise.all(served), [dates[0], dates[3], dates[1], dates[2]]);
  assert.is(await textAt(await replayOf([page(A, "first"), page(A, "second")]), A), "second");
});

test("replayed headers agree with the body", async () => {
  const packed = gzip(PAGE);
  const fetch = replayFetch(
    await openArchive(
      bytes(
        response(
          "z",
          `Content-Encoding: gzip\r\nContent-Length: ${packed.length}\r\nSet-Cookie: a\r\nBad Name: x\r\n`,
          packed,
        ),
        response("lie", "Content-Length: 1\r\n", "four"),
        record("file", "{}", { fields: "Content-Type: application/json\r\n" }),
      ),
    ),
  );
  const [zipped, lie, file] = await Promise.all(
    ["z", "lie", "file"].map((name) => fetch(`http://example.com/${name}`)),
  );
  assert.equal(
    [zipped.headers.has("content-encoding"), zipped.headers.has("content-length"), await zipped.text()],
    [false, false, PAGE],
  );
  assert.equal(
    [lie.headers.get("content-length"), file.status, file.headers.get("content-type")],
    ["4", 200, "application/json"],
  );
});

test("a 304 or a 206 answers only the request that asked for it", async () => {
  const ranged = createRecord({ type: "request", url: A, http: { headers: { range: "bytes=0-1" } } });
  const fetch = await replayOf([
    page(A, "whole"),
    page(A, "", "2021-01-01", { status: 304 }, { "WARC-Concurrent-To": "<x:y>" }),
    ranged,
    page(A, "wh", "2022-01-01", { status: 206 }),
  ]);
  const statuses = [{}, { "if-none-match": "x" }, { range: "bytes=0-1" }, { range: "bytes=2-3" }].map(
    async (headers) => (await fetch(A, { headers })).status,
  );
  assert.equal(await Promise.all(statuses), [200, 304, 206, 200]);
});

test("revisits resolve across files, by whatever they have", async () => {
  const original = createRecord({
    type: "response",
    url: A,
    date: "2020-01-01",
    http: { headers: { "Content-Encoding": "gzip", "X-When": "then" } },
    encodedBody: gzip("payload"),
  });
  const digest = { "WARC-Payload-Digest": original.headers.get("warc-payload-digest") };
  const revisits = [
    revisit(
      "http://b.com/",
      { ...digest, "WARC-Refers-To-Target-URI": A, "WARC-Refers-To-Date": "2020-01-01T00:00:00Z" },
      { status: 203, headers: { "X-When": "now" } },
    ),
    revisit("http://c.com/", digest),
    revisit("http://d.com/", { "WARC-Refers-To": original.id }),
    revisit(A, {}, { status: 304 }),
  ];
  const archive = await openArchive([
    await written(revisits),
    await written([page(A, "older", "2019-01-01"), original]),
  ]);
  const captures = (await collect(archive)).slice(0, 4);
  for (const [index, one] of captures.entries()) {
    assert.equal(
      [one.type, one.url, one.id, await one.body.text(), (await verifyRecord(one)).ok],
      ["response", revisits[index].url, revisits[index].id, "payload", true],
    );
  }
  assert.equal(
    captures.map(({ http }) => `${http.status} ${http.headers.get("x-when")}`),
    ["203 now", "200 then", "200 then", "200 then"],
  );
  assert.is(await textAt(replayFetch(archive), A), "payload");
  assert.is(await (await archive.read((await collect(archive.lookup("b.com")))[0])).body.text(), "payload");

  for (const one of revisits.slice(0, 3)) {
    const orphaned = await openArchive(await written([page(A, "other"), one]));
    await fails(collect(orphaned), "missing-original");
    await fails(replayFetch(orphaned)(one.url), "missing-original");
  }
});

test("an index that is wrong is set aside", async () => {
  const [before, after] = [
    await written([page(A, "old"), page(`${A}b`, "b")]),
    await written([page(`${A}b`, "b, longer"), page(A, "new")]),
  ];
  const index = new Blob(await collect(readWarc(before).pipeThrough(recordsToCdxj())));
  assert.is(await textAt(replayFetch(await openArchive(after, { index })), A), "new");
});

test("damage fails a lookup, unless it is to be passed over", async () => {
  const file = bytes(gzip(record("a")), gzip(record("b")).subarray(0, 50));
  await fails((await openArchive(file)).get("http://example.com/a"), "truncated");
  assert.ok(await (await openArchive(file, { recover: true, onDamage() {} })).get("http://example.com/a"));
});

test.run();
