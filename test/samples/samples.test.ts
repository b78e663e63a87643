// Files written by other software, with what Python warcio and cdxj-indexer make of them. They live outside the project.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readIndex } from "warc-streams";
import { openArchive, openFile } from "warc-streams/node";
import { collect, read, readAll, sameBytes, written } from "../support/archives.ts";
import { warcStreams } from "../support/command.ts";

const SAMPLES = resolve(process.env.WARC_SAMPLES ?? "../shared/samples");
const archives = readdirSync(SAMPLES, { recursive: true }).filter((name) => /\.(w?arc|gz)$/.test(name));
const open = (name) => openFile(`${SAMPLES}/${name}`);
const run = (args) => warcStreams(SAMPLES, args);

for (const name of archives.filter((name) => existsSync(`${SAMPLES}/${name}.records.jsonl`))) {
  test(`${name} has the records that Python warcio reads, and copies exactly`, async () => {
    const expected = readFileSync(`${SAMPLES}/${name}.records.jsonl`, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const records = await readAll(await open(name));
    const copies = await readAll(await written(records));
    assert.is(records.length, expected.length);
    for (const [index, { offset, length, type, url, http, body, headers, block }] of records.entries()) {
      const content = await body.bytes();
      const facts = {
        offset,
        length,
        type,
        url,
        status: http?.status,
        bodySize: content.length,
        bodySha256: createHash("sha256").update(content).digest("hex"),
      };
      assert.equal(Object.fromEntries(Object.keys(expected[index]).map((key) => [key, facts[key]])), expected[index]);
      sameBytes(copies[index].headers.bytes(), headers.bytes());
      sameBytes(await copies[index].block.bytes(), await block.bytes());
    }
  });
}

for (const name of archives.filter((name) => existsSync(`${SAMPLES}/${name}.cdxj`))) {
  test(`cdx prints the index beside ${name}`, async () => {
    assert.is((await run(["cdx", name])).out, readFileSync(`${SAMPLES}/${name}.cdxj`, "utf8"));
  });
}

test("members that do not follow records give every record, no false offset, and a pointer to recompress", async () => {
  for (const [name, count] of [
    ["warcio/example-bad-non-chunked.warc.gz", 6],
    ["warcio/example-wrong-chunks.warc.gz", 2],
  ]) {
    assert.equal(
      (await readAll(await open(name))).map(({ offset }) => offset),
      Array(count).fill(undefined),
    );
    const { code, err } = await run(["cdx", name]);
    assert.equal([code, /recompress/.test(err)], [1, true]);
  }
});

test("check names the record whose length is wrong, and recovery returns the others", async () => {
  for (const [name, offsets] of [
    ["warcio/example-trunc.warc", [0, 488, 2566]],
    ["warcio.js/example-bad-length.warc", [0, 488, 2566, 3370, 4316]],
  ]) {
    const { code, lines } = await run(["check", name]);
    assert.equal([code, lines[0].split(" ", 3).join(" ")], [1, `${name}:1197: error: bad-length:`]);
    assert.equal(
      (await read(await open(name), { recover: true })).records.map(({ offset }) => offset),
      offsets,
    );
  }
});

test("an ARC with spaces in a URL is read, and the spaces are escaped in an index", async () => {
  assert.is((await readAll(await open("warcio/example-space-in-url.arc"))).length, 2);
  const { out } = await run("cdx warcio/example-space-in-url.arc");
  assert.equal(out.match(/examples%20from%20the%20live%20web/gi).length, 2);
});

test("check reports the one wrong payload digest", async () => {
  const { code, lines } = await run("check warcio/example-digest.warc");
  assert.equal([code, lines.length, lines[0].includes(":0: error: payload-digest")], [1, 1, true]);
});

test("WAT, WET and warc-fields blocks are read", async () => {
  const [info, wat] = await readAll(await open("commoncrawl/whirlwind.warc.wat.gz"));
  assert.ok((await info.fields()).size > 2 && (await wat.body.json()).Envelope);
  assert.match(await (await readAll(await open("commoncrawl/whirlwind.warc.wet.gz")))[1].body.text(), "Escopete");
});

test("Heritrix's revisits resolve across files, and a classic CDX is read", async () => {
  const captures = await collect(await openArchive(`${SAMPLES}/iipc`));
  const sizes = await Promise.all(captures.slice(0, 5).map(async ({ body }) => (await body.bytes()).length));
  assert.equal(sizes, [68639, 68639, 68639, 75331, 75331]);
  assert.is((await collect(readIndex(await open("iipc/hello-world.warc.cdx"))))[0].offset, 1260);
});

test("skimmed listings equal full ones", async () => {
  for (const name of archives.filter((name) => name.endsWith(".gz"))) {
    for (const command of [
      ["ls", "--json"],
      ["cdx", "--post-append"],
    ]) {
      const [full, skimmed] = await Promise.all([[], ["--skim"]].map((flags) => run([...command, ...flags, name])));
      assert.equal([skimmed.out, skimmed.err], [full.out, full.err], name);
    }
  }
});

test.run();
