import { unzipSync, zipSync } from "fflate";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord, dedupeRecords, openArchive } from "warc-streams";
import { createWacz, openWacz } from "warc-streams/wacz";
import {
  bytes,
  collect,
  fails,
  inChunks,
  readAll,
  record,
  sameBytes,
  sleep,
  streamOf,
  text,
  written,
} from "../support/archives.ts";

const page = (url, body, date = "2020-01-01", http = {}, headers = {}) =>
  createRecord({ type: "response", url, date, http, headers, body });
const A = "http://a.com/";

test("a WACZ holds its WARCs as they are, with pages and true hashes", async () => {
  const html = page(A, "<title> Fish &amp; chips </title>", "2020-01-01", { headers: { "content-type": "text/html" } });
  const files = [await written([html]), await written([page(`${A}x`, "x")], { compression: "none" })];
  const zip = bytes(
    ...(await collect(
      createWacz(
        [
          { name: "dir/a.warc.gz", source: inChunks(files[0], 50) },
          { name: "a.warc.gz", source: files[0] },
          { name: "b", source: files[1] },
        ],
        { title: "T" },
      ),
    )),
  );
  const wacz = await openWacz(new Blob([zip]));
  assert.equal(
    wacz.archives.map(({ name }) => name),
    ["a.warc.gz", "a-2.warc.gz", "b.warc"],
  );
  sameBytes(bytes(...(await collect(wacz.archives[2].source.chunks(0)))), files[1]);
  const { url, ts, title } = (await collect(wacz.pages()))[0];
  assert.equal([url, ts, title], [A, "2020-01-01T00:00:00.000Z", "Fish & chips"]);
  assert.equal([(await wacz.manifest()).title, await wacz.verify()], ["T", []]);
  assert.equal(await (await openWacz(bytes(text(zip).replace("WARC-Type", "WARC-Typo")))).verify(), ["archive/b.warc"]);
  await fails(openWacz(zip.subarray(0, -30)), "bad-wacz");
  await fails(
    collect(createWacz([{ name: "z", source: await written([html], { compression: "zstd" }) }])),
    "invalid-argument",
  );
  await fails(collect(createWacz([{ name: "cut", source: files[0].subarray(0, -1) }])), "truncated");
});

test("a large WACZ has its index in blocks", async () => {
  const file = bytes(...Array.from({ length: 20_500 }, (_, index) => record(index)));
  const zip = bytes(...(await collect(createWacz([{ name: "a", source: file }]))));
  assert.ok((await openWacz(zip)).entries.some(({ path }) => path === "indexes/index.idx"));
  const archive = await openArchive(zip);
  for (const index of [0, 10_918, 9999])
    assert.is(await (await archive.get(`http://example.com/${index}`)).body.text(), `body of ${index}`);
  assert.equal(
    [
      (await collect(archive.lookup("example.com", { match: "host" }))).length,
      (await readAll(archive.files[0].source)).length,
    ],
    [20_500, 20_500],
  );
});

const HTML = { headers: { "content-type": "text/html" } };
const packed = async (records, options?, names = ["a.warc.gz"]) => {
  const source = await written(records);
  return bytes(
    ...(await collect(
      createWacz(
        names.map((name) => ({ name, source })),
        options,
      ),
    )),
  );
};
const pagesOf = async (zip) => collect((await openWacz(zip)).pages());

test("names, pages and the index are in the forms that py-wacz and pywb take", async () => {
  const head = createRecord({ type: "request", url: `${A}head`, http: { method: "HEAD" } });
  const records = [
    page(A, "<title>Caf&eacute;</title>", undefined, HTML),
    page(`${A}untitled`, "x", undefined, HTML),
    head,
    page(head.url, "", undefined, HTML),
  ];
  const zip = await packed(records, {}, ["CC-MAIN-1.warc.gz", "cc-main-1.warc.gz", "a\nb $x%.warc.gz"]);
  const wacz = await openWacz(zip);
  assert.equal(
    (await wacz.manifest()).resources.map(({ name }) => name),
    ["index.cdx.gz", "index.idx", "pages.jsonl", "cc-main-1.warc.gz", "cc-main-1-2.warc.gz", "a_b__x_.warc.gz"],
  );
  const pages = await pagesOf(zip);
  assert.equal(
    [pages.slice(0, 2).map(({ title }) => title), new Set(pages.map(({ id }) => id)).size, await wacz.verify()],
    [["Café", undefined], 6, []],
  );
});

test("a revisited page has the title of its original, from any of the WARCs", async () => {
  const copies = [A, `${A}copy`].map((url) => page(url, `<title>Home</title>${"x".repeat(2000)}`, undefined, HTML));
  const [original, revisit] = await collect(streamOf(copies).pipeThrough(dedupeRecords()));
  assert.is(revisit.type, "revisit");
  const titlesOf = async (...files) => {
    const inputs = await Promise.all(files.map(async (one) => ({ name: "a", source: await written([one]) })));
    return (await pagesOf(bytes(...(await collect(createWacz(inputs)))))).map(({ title }) => title);
  };
  assert.equal(await titlesOf(original, revisit), ["Home", "Home"]);
  assert.equal(await titlesOf(revisit, original), ["Home", "Home"]);
  assert.equal(await titlesOf(revisit), [undefined]);
});

test("the main page comes first, and chosen pages get their times from the archive", async () => {
  const records = [
    page(`${A}x`, "<title>X</title>", "2020-01-01", HTML),
    page(A, "1", "2021-01-01", HTML),
    page(A, "2", "2022-01-01", HTML),
  ];
  const zip = await packed(records, { mainPage: { url: "http://a.com", ts: "2022" }, pages: [{ url: `${A}x#top` }] });
  const { mainPageUrl, mainPageDate } = await (await openWacz(zip)).manifest();
  assert.equal([mainPageUrl, mainPageDate], [A, "2022-01-01T00:00:00.000Z"]);
  assert.equal(
    (await pagesOf(zip)).map(({ url, ts, title }) => [url, ts.slice(0, 4), title]),
    [
      [A, "2022", undefined],
      [`${A}x#top`, "2020", "X"],
    ],
  );
  for (const options of [{ mainPage: { url: A, ts: "2019" } }, { pages: [{ url: `${A}absent` }] }])
    await fails(packed(records, options), "not-archived");
});

test("each file that is not as the manifest says is a problem, also in WACZ 1.0", async () => {
  const files = unzipSync(await packed([page(A, "x")]));
  const faultsIn = async (changes) =>
    (
      await openWacz(zipSync(Object.fromEntries(Object.entries({ ...files, ...changes }).filter(([, file]) => file))))
    ).verify();
  const archive = "archive/a.warc.gz";
  assert.equal(await faultsIn({ [archive]: await written([page(A, "y")]) }), [archive]);
  assert.equal(await faultsIn({ "archive/more.warc": record("a"), "pages/pages.jsonl": undefined }), [
    "pages/pages.jsonl",
    "archive/more.warc",
  ]);
  for (const manifest of [undefined, bytes("{"), bytes(files["datapackage.json"], " ")])
    assert.equal(await faultsIn({ "datapackage.json": manifest }), ["datapackage.json"]);
  const resources = JSON.parse(text(files["datapackage.json"])).resources.map(({ path, hash, bytes }) => ({
    path,
    hashing: "sha256",
    stats: { hash: hash.slice(7), bytes },
  }));
  const old = { "datapackage.json": bytes(JSON.stringify({ resources })), "datapackage-digest.json": undefined };
  assert.equal(
    [await faultsIn(old), await faultsIn({ ...old, [archive]: files[archive].toReversed() })],
    [[], [archive]],
  );
});

test("a WACZ of WACZs has the captures and pages of each", async () => {
  const inner = (name) => packed([page(A + name, name, undefined, HTML)]);
  const zip = zipSync(
    { "1.wacz": await inner("one"), "2.wacz": await inner("two"), "datapackage.json": bytes("{}") },
    { level: 0 },
  );
  const archive = await openArchive(zip);
  for (const name of ["one", "two"]) assert.is(await (await archive.get(A + name)).body.text(), name);
  assert.equal(
    [archive.files.map(({ name }) => name), (await pagesOf(zip)).length],
    [["1.wacz/a.warc.gz", "2.wacz/a.warc.gz"], 2],
  );
});

test("a WACZ can be cancelled, also while its source is silent", async () => {
  let cancel: (reason: unknown) => void;
  const cancelled = new Promise((resolve) => (cancel = resolve));
  const reader = createWacz([{ name: "a", source: streamOf([record("a")], { close: false, cancel }) }]).getReader();
  const read = reader.read();
  await sleep(20);
  await reader.cancel("enough");
  assert.equal([(await read).done, await cancelled.then(() => true)], [true, true]);
});

test.run();
