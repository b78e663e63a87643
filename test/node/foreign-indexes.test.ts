import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeZip } from "client-zip";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord, dedupeRecords, replayFetch } from "warc-streams";
import { openArchive } from "warc-streams/node";
import { CDXIndexer } from "warcio";
import { bytes, collect, gzip, MiB, noise, record, streamOf, written } from "../support/archives.ts";
import { directoryWith, warcsIn } from "../support/command.ts";
import { crawl, exchange, urlOf } from "../support/crawl.ts";

const REQUESTS = [
  ...[
    "/",
    "/docs/",
    "/A/B",
    "/a//b",
    "/%7Eu/%2F",
    "/css?f=a:b@1;2",
    "/q?b=2&a=1&a-b=3",
    "/q?x=a%20b+c",
    "/q?",
    "/%C3%A9",
    "/?PHPSESSID=0123456789abcdef0123456789abcdef",
  ].map((path) => [`https://www.a.test${path}`]),
  ["http://a.test:8080/x/"],
  ["http://[::1]:8080/x"],
  ["file:///screenshot.png"],
  ["urn:pageinfo:https://a.test/"],
  ...[
    ["application/json", '{"a":"","b":1.0,"c":null}'],
    ["application/x-www-form-urlencoded", "a=b+c&d=%26"],
    ["text/plain", "not JSON"],
    ["application/octet-stream", "\x01\x02"],
  ].map(([type, body]) => ["https://a.test/api/", { method: "POST", headers: { "content-type": type }, body }]),
  ["https://a.test/api/", { method: "DELETE" }],
  ["https://a.test/api/"],
];
/** Every third body repeats the one before, and becomes a revisit that names only its digest. */
const bodyOf = (n) => `body ${n % 3 === 2 ? n - 1 : n}`;
const records = REQUESTS.flatMap(([url, { body, ...http } = {}], n) => {
  const answer = createRecord({ type: "response", url, http: {}, body: bodyOf(n), digest: "sha256" });
  return [answer, createRecord({ type: "request", url, http, body, headers: { "WARC-Concurrent-To": answer.id } })];
});
const unnamed = { "WARC-Refers-To": null, "WARC-Refers-To-Target-URI": null, "WARC-Refers-To-Date": null };
const warc = await written(
  (await collect(streamOf(records).pipeThrough(dedupeRecords()))).map((one) => one.with({ headers: unnamed })),
);

const indexer = new CDXIndexer({ format: "cdxj" });
const entries = await collect(indexer.iterIndex([{ filename: "d.warc.gz", reader: streamOf([warc]) }]));
const lines = entries.map((entry) => indexer.serialize(entry)).sort();
const INDEXES = {
  whole: lines,
  "keyed by URL": lines.map((line) => line.replace(/^\S+/, () => JSON.parse(line.slice(line.indexOf("{"))).url)).sort(),
  partial: lines.filter((_, n) => n % 2),
  "not sorted": lines.toReversed(),
  empty: [],
  broken: ["not an index\n"],
};

async function waczWith(index) {
  const files = { "archive/d.warc.gz": warc, "indexes/index.cdx": index, "datapackage.json": "{}" };
  return bytes(...(await collect(makeZip(Object.entries(files).map(([name, input]) => ({ name, input }))))));
}

for (const [kind, chosen] of Object.entries(INDEXES)) {
  test(`all that a bare WARC answers is answered with warcio's index: ${kind}`, async () => {
    const index = chosen.join("");
    const openers = [
      () => openArchive(warc),
      () => openArchive(directoryWith({ "d.warc.gz": warc, "d.warc.gz.cdxj": index })),
      () => openArchive(directoryWith({ "d.warc.gz": warc, "index.cdxj": index })),
      () => openArchive(warc, { index: bytes(index) }),
      async () => openArchive(await waczWith(index)),
    ];
    for (const open of openers) {
      // Each request gets an archive of its own, since the first miss has the file indexed.
      for (const [n, request] of REQUESTS.entries())
        assert.is(await (await replayFetch(await open())(...request)).text(), bodyOf(n), `${open} ${request[0]}`);
      assert.is((await collect(await open())).length, REQUESTS.length);
      assert.is((await collect((await open()).lookup("https://www.a.test/docs/"))).length, 1);
      assert.is(await (await open()).get("https://a.test/absent"), undefined);
    }
  });
}

test("a hit under warcio's key reads only that part of the file", async () => {
  const padded = bytes(warc, gzip(record("large", noise(2 * MiB))));
  let read = 0;
  const source = {
    size: async () => padded.length,
    async *chunks(start, end = padded.length) {
      for (let at = start; at < Math.min(end, padded.length); at += 1000) {
        read += 1000;
        yield padded.subarray(at, Math.min(at + 1000, end));
      }
    },
  };
  const archive = await openArchive(source, { index: bytes(lines.join("")) });
  assert.is(await (await archive.get("https://www.a.test/docs/")).body.text(), bodyOf(1));
  assert.ok(read < 50_000, `${read}`);
});

test("an index of ours that has lost lines proves no miss", async () => {
  const names = Array.from({ length: 40 }, (_, n) => `${n}`);
  for (const keep of [(n) => n !== 17, (n) => n % 2, (n) => n < 20]) {
    const directory = directoryWith();
    await crawl(
      directory,
      {},
      names.map((name) => exchange(name, name)),
    );
    const path = join(directory, `${warcsIn(directory)[0]}.cdxj`);
    writeFileSync(
      path,
      readFileSync(path, "utf8")
        .split(/(?<=\n)/)
        .filter((_, n) => keep(n))
        .join(""),
    );
    const archive = await openArchive(directory);
    for (const name of names) assert.is(await (await archive.get(urlOf(name))).body.text(), name);
  }
});

test.run();
