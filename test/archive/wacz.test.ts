import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord, openArchive } from "warc-streams";
import { createWacz, openWacz } from "warc-streams/wacz";
import { bytes, collect, fails, inChunks, readAll, record, sameBytes, text, written } from "../support/archives.ts";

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
  assert.equal((await collect(wacz.pages()))[0], { url: A, ts: "2020-01-01T00:00:00.000Z", title: "Fish & chips" });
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

test.run();
