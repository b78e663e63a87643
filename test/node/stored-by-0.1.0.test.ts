import { bytes, codes, collect, fails, gzip, inChunks, MiB, memoryWriter, nameOf, noise, ORIGIN, PAGE, read, readAll, record, response, sameBytes, seeded, sleep, streamOf, text, upload, written } from "../support/archives.ts";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { cpSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { createRecord, dedupeRecords, openIndex, readWarc, replayFetch, verifyRecord } from "warc-streams";
import { BloomFilter } from "warc-streams/filters";
import { createArchive, openArchive, openFile } from "warc-streams/node";
import { openWacz } from "warc-streams/wacz";
import { directoryWith, recordsIn, warcsIn } from "../support/command.ts";

// The files were written by release 0.1.0, and must never be made again.
const root = directoryWith();
cpSync("test/node/stored-by-0.1.0", root, { recursive: true });
const at = (...names) => join(root, ...names);
const warc = at("crawl", warcsIn(at("crawl"))[0]);
// A checkout keeps no times, and an index older than its file would not be used.
for (const path of [warc, at("one.warc.zst"), at("wire.warc")]) utimesSync(path, 1, 1);

const SITE = "http://example.com";
const TITLE = "<title>A page</title>";
const repeat = () => createRecord({ type: "response", url: `${SITE}/new`, http: {}, body: TITLE });

test("its archives, indexes and WACZ replay", async () => {
  const archives = [
    ...["crawl", "one.warc.zst", "wire.warc", "crawl.wacz"].map((name) => openArchive(at(name))),
    ...["crawl.cdxj", "crawl.cdx"].map(async (name) => openArchive(warc, { index: await openFile(at(name)) })),
  ];
  const requests = [
    ["/page", {}, TITLE],
    ["/copy", {}, TITLE],
    ["/moved", {}, TITLE],
    ["/packed", {}, "packed text"],
    ["/api", {}, "answer to GET"],
    ["/api", { method: "POST", body: '{"q":1}', headers: { "content-type": "application/json" } }, 'answer to {"q":1}'],
    ["/api?api_key=k1", { method: "POST", body: new URLSearchParams({ user: "u", password: "p1" }) }, "answer to user=u&password=p1"],
  ];
  for (const archive of await Promise.all(archives)) {
    for (const [path, init, body] of requests) assert.is(await (await replayFetch(archive)(SITE + path, init)).text(), body);
    assert.is((await collect(archive)).length, 9);
  }
  for (const one of await recordsIn(at("crawl"))) assert.ok((await verifyRecord(one)).ok);
  assert.equal(await (await openWacz(await openFile(at("crawl.wacz")))).verify(), []);
  for (const name of ["crawl.cdxj", "crawl.cdx"])
    assert.is((await collect((await openIndex(await openFile(at(name)))).lookup(`${SITE}/page`))).length, 3);
});

test("its dedupe hints and its dedupe store still lead to their originals", async () => {
  const originalIn = async (path) => (await collect(readWarc(await openFile(path)))).find(({ type }) => type === "response").id;
  const archive = await createArchive(at("crawl"), { dedupe: true, prefix: "later" });
  await archive.write(repeat());
  await archive.close();
  assert.is((await recordsIn(at("crawl"))).at(-1).headers.get("warc-refers-to"), await originalIn(warc));

  const store = new Map(JSON.parse(readFileSync(at("dedupe-store.json"), "utf8")));
  const [revisit] = await collect(streamOf([repeat()]).pipeThrough(dedupeRecords({ store })));
  assert.is(revisit.headers.get("warc-refers-to"), await originalIn(at("one.warc.zst")));
});

test("its Bloom filter has the same URLs", () => {
  const filter = BloomFilter.load(readFileSync(at("seen.bloom")));
  assert.equal(Array.from({ length: 100 }, (_, n) => filter.has(`${SITE}/${n}`)), Array.from({ length: 100 }, (_, n) => n < 50));
});

test.run();
