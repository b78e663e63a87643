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
  sleep,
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
  requests.push(["/redirect/302?to=/page"], ["/redirect/307?to=/echo", post("moved")]);
  if (!inBrowser) requests.push(["/redirect/301?to=/page", { redirect: "manual" }]);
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

test("on request, replay serves the latest capture, or the nearest, to the millisecond", async () => {
  const dates = [
    "2022-01-01T00:00:00.900Z",
    "2020-01-01T00:00:00Z",
    "2022-01-01T00:00:00.100Z",
    "2021-01-01T00:00:00Z",
  ];
  const records = dates.map((date) => page(A, date, date));
  const served = [undefined, "2020-09", new Date(0), "2022-01-01T00:00:00.300Z"].map(async (at) =>
    textAt(await replayOf(records, { at, order: "latest" }), A),
  );
  assert.equal(await Promise.all(served), [dates[0], dates[3], dates[1], dates[2]]);
  assert.is(await textAt(await replayOf([page(A, "first"), page(A, "second")], { order: "latest" }), A), "second");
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

let clock = Date.UTC(2020, 0, 1);
/** A request and its answer, as another program would store them. */
function exchange(url, asked, answer, http = {}) {
  clock += 1000;
  const date = new Date(clock);
  const { method, headers, body } = asked;
  const request = createRecord({ type: "request", url, date, http: { method, headers }, body });
  return [request, page(url, answer, date, http, { "WARC-Concurrent-To": request.id })];
}
async function answers(fetch, ...requests) {
  const all = [];
  for (const init of requests) all.push(await textAt(fetch, init.url ?? A, init).catch(({ code }) => code));
  return all.join(" ");
}

test("answers come in recorded order, and then the last again; a HEAD uses none up", async () => {
  const archive = await openArchive(
    await written(["queued", "running", "done"].flatMap((state) => exchange(A, {}, state))),
  );
  const [fetch, another] = [replayFetch(archive), replayFetch(archive)];
  assert.is(await answers(fetch, { method: "HEAD" }, {}, {}, {}, {}), " queued running done done");
  assert.equal(await Promise.all([1, 2, 3].map(() => textAt(another, A))), ["queued", "running", "done"]);
  assert.is(await (await archive.get(A)).body.text(), "done");
});

test("they come from the latest run: a file, or the files that name one crawl", async () => {
  const fileOf = async (name, isPartOf, ...states) =>
    new File(
      [
        await written([
          createRecord({ type: "warcinfo", fields: { isPartOf } }),
          ...states.flatMap((state) => exchange(A, {}, state)),
        ]),
      ],
      name,
    );
  const cases = [
    [await fileOf("a.warc.gz", null, "1"), await fileOf("b.warc.gz", null, "2", "3"), "2 3 3"],
    [await fileOf("a.warc.gz", "x", "1"), await fileOf("b.warc.gz", "x", "2", "3"), "1 2 3"],
    [await fileOf("a.warc.gz", "x", "1"), await fileOf("b.warc.gz", "y", "2"), "2 2 2"],
    [await fileOf("site-00000.warc.gz", null, "1"), await fileOf("site-00001.warc.gz", null, "2"), "1 2 2"],
  ];
  for (const [first, second, expected] of cases) {
    for (const files of [
      [first, second],
      [second, first],
    ])
      assert.is(await answers(replayFetch(await openArchive(files)), {}, {}, {}), expected);
  }
});

test("a writer's run outlasts merging its file with another's", async () => {
  const run = async (count) => {
    const { writer, finish } = memoryWriter();
    const fetch = recordingFetch(writer);
    const seen = await answers(fetch, ...Array(count).fill({ url: `${ORIGIN}/count` }));
    return [seen, await finish()];
  };
  const [[, older], [seen, newer]] = [await run(3), await sleep(5).then(() => run(2))];
  const fetch = replayFetch(await openArchive(bytes(newer, older)));
  assert.is(await answers(fetch, ...Array(2).fill({ url: `${ORIGIN}/count` })), seen);
});

test("headers that tell the captures apart count, and those that change with every request do not", async () => {
  const vary = { headers: { Vary: "Accept-Language" } };
  const language = (value) => ({ headers: { "accept-language": value } });
  const languages = await replayOf(["en", "de"].flatMap((one) => exchange(A, language(one), one, vary)));
  assert.is(await answers(languages, ...["de", "en", "en", "fr"].map(language)), "de en en not-archived");

  const cursor = (value, trace) => ({
    headers: { ...(value && { "x-cursor": value }), "x-own-trace": trace, "x-request-id": trace },
  });
  const pages = await replayOf(["", "b", "c"].flatMap((one, n) => exchange(A, cursor(one, `live${n}`), one || "a")));
  assert.is(await answers(pages, cursor("c", "1"), cursor("", "2"), cursor("b", "3")), "c a b");

  const dated = (second) => ({ headers: { date: `second ${second}`, "x-request-id": `${second}` } });
  assert.is(
    await answers(await replayOf([0, 1].flatMap((n) => exchange(A, dated(n), `${n}`))), dated(1), dated(0)),
    "0 1",
  );

  const runs = await Promise.all(["en", "de"].map((one) => written(exchange(A, language(one), one))));
  assert.is(
    await answers(replayFetch(await openArchive(runs)), ...["en", "de", "fr"].map(language), {}),
    "en de de de",
  );
});

test("a passing fault or a truncated capture gives way to a whole answer of its run", async () => {
  const faults = [408, 425, 429, 500, 503].flatMap((status) => exchange(A, {}, "fault", { status }));
  const cut = page(A, "cu", new Date(clock), {}, { "WARC-Truncated": "disconnect" });
  assert.is(
    await answers(
      await replayOf([cut, ...faults, ...exchange(A, {}, "good"), ...exchange(A, {}, "late", { status: 429 })]),
      {},
      {},
    ),
    "good good",
  );
  assert.is((await (await replayOf(faults))(A)).status, 408);
});

test("a redirect to its own URL leads to the page, in every order", async () => {
  const records = [...exchange(A, {}, "", { status: 302, headers: { Location: A } }), ...exchange(A, {}, "page")];
  for (const options of [{}, { order: "latest" }, { at: "2000" }])
    assert.is(await answers(await replayOf(records, options), {}, {}), "page page");
});

test("a 206 that holds the whole resource is found by its URL", async () => {
  const packed = gzip("whole");
  const headers = { "Content-Range": `bytes 0-${packed.length - 1}/${packed.length}`, "Content-Encoding": "gzip" };
  const [request] = exchange(A, { headers: { range: "bytes=0-" } }, "");
  const file = await written([
    request,
    createRecord({ type: "response", url: A, http: { status: 206, headers }, encodedBody: packed }),
  ]);
  const archive = await openArchive(file);
  for (const [init, status] of [
    [{}, 200],
    [{ headers: { range: "bytes=0-" } }, 206],
    [{ headers: { range: "bytes=3-" } }, 200],
  ]) {
    const answer = await replayFetch(archive)(A, init);
    assert.equal(
      [answer.status, answer.headers.has("content-range"), await answer.text()],
      [status, status === 206, "whole"],
    );
  }
  assert.is(await (await archive.get(A)).body.text(), "whole");
});

const json = (body) => ({ method: "POST", headers: { "content-type": "application/json" }, body });

test("loose passes over order and cache-busting values, and never over a meaningful one", async () => {
  const at = (query) => ({ url: `${A}s?${query}` });
  const records = [
    exchange(`${A}s?a=1&b=2&_=111`, {}, "jquery"),
    exchange(`${A}s?c=1&t=${clock + 1000}`, {}, "clock"),
    exchange(`${A}s?d=1&r=0.123456789012`, {}, "random"),
    exchange(`${A}s?t=1500000000000`, {}, "since"),
    exchange(`${A}s?id=1&id=2`, {}, "list"),
    exchange(A, json('{"id":12345678901234567890,"f":{"x":[1,2],"y":2}}'), "json"),
    exchange(`${A}f`, { method: "POST", body: "a=1&b=2" }, "form"),
  ].flat();
  const hits = [
    at("b=2&_=222&a=1"),
    at(`t=${Date.now()}&c=1`),
    at("d=1&r=0.98765432109876"),
    json('{ "f": {"y":2, "x":[1,2]}, "id":12345678901234567890 }'),
    { url: `${A}f`, method: "POST", body: new URLSearchParams("b=2&a=1") },
  ];
  const misses = [
    ...[
      "a=1&b=3&_=111",
      "a=1",
      "a=1&b=2&c=3",
      "t=1600000000000",
      `t=${Date.now()}`,
      "c=1&t=5",
      "id=2&id=1",
      "A=1&b=2",
    ].map(at),
    json('{"id":12345678901234567891,"f":{"x":[1,2],"y":2}}'),
    json('{"id":12345678901234567890,"f":{"x":[2,1],"y":2}}'),
  ];
  assert.is(await answers(await replayOf(records, { loose: true }), ...hits), "jquery clock random json form");
  assert.match(await answers(await replayOf(records, { loose: true }), ...misses), /^(not-archived ?)+$/);
  assert.match(await answers(await replayOf(records), ...hits), /^(not-archived ?)+$/);
});

test("ignoreParams, ignoreFields and match say what else may differ", async () => {
  const polls = Array.from({ length: 40 }, (_, n) => exchange(`${A}?job=1&nonce=${n}`, {}, `${n}`)).flat();
  const posts = [1, 2].flatMap((n) => exchange(A, json(`{"q":${n},"meta":{"sentAt":"then","id":${n}}}`), `q${n}`));
  const nonce = (job, value) => ({ url: `${A}?job=${job}&nonce=${value}` });
  const byParam = await replayOf([...polls, ...posts], { ignoreParams: ["nonce"] });
  assert.is(await answers(byParam, nonce(1, "x"), nonce(1, 1), nonce(1, "y"), nonce(2, 0)), "0 1 2 not-archived");

  const byField = await replayOf([...polls, ...posts], { ignoreFields: ["sentAt", "meta.id"] });
  assert.is(
    await answers(byField, ...[2, 1, 3].map((n) => json(`{"q":${n},"meta":{"sentAt":"now","id":9}}`))),
    "q2 q1 not-archived",
  );

  const match = async (request, { request: stored }) =>
    (await request.json()).q % 2 === (await stored.body.json()).q % 2;
  assert.is(
    await answers(await replayOf(posts, { match }), json('{"q":4}'), { ...json('{"q":5}'), url: `${A}other` }),
    "q2 q1",
  );
  await fails(async () => replayOf(posts, { ignoreParams: "nonce" }), "invalid-argument");
});

test("a miss names the nearest capture, and what differs", async () => {
  const fetch = await replayOf(
    [
      exchange(`${A}list?page=1&sort=up`, {}, ""),
      exchange(`${A}list?page=2&sort=down&x=1`, {}, ""),
      exchange(`${A}api`, json('{"query":"a","variables":{"id":1}}'), ""),
      exchange(`${A}api`, json('{"query":"b","variables":{"id":1}}'), ""),
    ].flat(),
  );
  const cases = [
    [`${A}list?page=3&sort=up`, {}, 'GET "http://a.com/list?page=1&sort=up", which differs in the parameter "page"'],
    [`${A}list?sort=up&page=1`, {}, "which differs in the order or spelling of its parameters"],
    [
      `${A}api`,
      json('{"query":"b","variables":{"id":2}}'),
      'POST "http://a.com/api", which differs in the field "variables.id"',
    ],
    [`${A}api`, {}, "which differs in the method"],
    ["https://a.com/list?page=1&sort=up", {}, "which differs in the scheme or host"],
    [`${A}lis`, {}, 'the nearest is GET "http://a.com/list?page=1&sort=up", which differs in the path'],
    ["http://b.com/", {}, "it has nothing from that host"],
  ];
  for (const [url, init, hint] of cases) assert.match((await fails(fetch(url, init), "not-archived")).message, hint);
});

test.run();
