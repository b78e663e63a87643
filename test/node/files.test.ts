import {
  appendFileSync,
  createReadStream,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  gzipMembersToBytes,
  readRecordAt,
  readWarc,
  recordingFetch,
  recordsToMembers,
  replayFetch,
  WarcWriter,
} from "../../src/index.ts";
import { createFile, openArchive, openFile } from "../../src/node/index.ts";
import { bytes, fails, gzip, inChunks, MiB, read, readAll, record, sleep } from "../support/archives.ts";
import { directoryWith, warcStreams } from "../support/command.ts";
import { startSite } from "../support/site.ts";

const withDescriptors = existsSync("/proc/self/fd") ? test : test.skip;
const descriptors = () => readdirSync("/proc/self/fd").length;
const archiveOf = (...names) => bytes(...names.map((name) => gzip(record(name))));
const large = record("large", new Uint8Array(17 * MiB));

test("a file and a Node stream are sources, and leaving the loop destroys the stream", async () => {
  const path = join(directoryWith({ "a.warc.gz": archiveOf("a", "b") }), "a.warc.gz");
  for (const source of [await openFile(path), createReadStream(path)])
    assert.equal((await read(source)).names, ["a", "b"]);
  const open = new PassThrough();
  open.write(archiveOf("a"));
  for await (const _ of readWarc(open)) break;
  assert.ok(open.destroyed);
  await fails(openFile(directoryWith()), "invalid-argument");
});

test("a file may grow, but any other change is an error", async () => {
  const path = join(directoryWith({ f: archiveOf("a") }), "f");
  const source = await openFile(path);
  appendFileSync(path, archiveOf("b"));
  assert.equal((await read(source)).names, ["a"]);
  writeFileSync(path, archiveOf("x", "y", "z"));
  await fails(readRecordAt(source, 0), "source-changed");
  rmSync(path);
  await fails(readAll(source), "source-changed");
});

withDescriptors("sources hold no descriptor, and spools give theirs back when released or collected", async () => {
  const directory = directoryWith({ f: archiveOf("a", "b") });
  await readAll(await openFile(join(directory, "f")));
  const before = descriptors();
  for (let count = 0; count < 50; count++) await readWarc(await openFile(join(directory, "f"))).next();
  (await readAll(inChunks(large, MiB), { spool: { directory } }))[0].release();
  assert.equal([descriptors() <= before, readdirSync(directory)], [true, ["f"]]);
  await (async () => void (await readAll(inChunks(large, MiB))))();
  for (let tries = 0; descriptors() > before && tries < 100; tries++) await sleep(20).then(globalThis.gc);
  assert.ok(descriptors() <= before);
});

test("a spool that cannot be made is a coded error", () =>
  fails(readAll(inChunks(large, MiB), { spool: { directory: "/no/such/place" }, recover: true }), "spool"));

test("createFile replaces nothing unasked, and keeps what came before an abort", async () => {
  const path = join(directoryWith(), "out");
  const cut = bytes(archiveOf("a", "b"), archiveOf("c").subarray(0, 30));
  await fails(
    readWarc(cut).pipeThrough(recordsToMembers()).pipeThrough(gzipMembersToBytes()).pipeTo(createFile(path)),
    "truncated",
  );
  assert.equal((await read(readFileSync(path))).names, ["a", "b"]);
  await fails(() => createFile(path), "EEXIST");
});

test("a scrape replays from a directory after its server has stopped", async () => {
  const site = await startSite();
  const directory = directoryWith();
  const scrape = async (fetch) => [
    await (await fetch(`${site.origin}/redirect/302?to=/count`)).text(),
    await (await fetch(`${site.origin}/echo`, { method: "POST", body: "x" })).text(),
  ];
  const writer = new WarcWriter(createFile(join(directory, "a.warc.gz")));
  const live = await scrape(recordingFetch(writer));
  await writer.close();
  site.close();
  await fails(scrape(fetch));
  assert.equal(await scrape(replayFetch(await openArchive(directory))), live);
});

const bodyAt = async (location, name) =>
  (await (await openArchive(location)).get(`http://example.com/${name}`))?.body.text();

test("an index beside the files is used: sorted or not, one for each or one for all, CDXJ or CDX", async () => {
  for (const args of ["a.warc.gz -o a.warc.gz.cdxj", "--sort . -o index.cdxj", "--sort --cdx11 . -o all.cdx"]) {
    const file = archiveOf("z", "damaged", "a");
    const directory = directoryWith({ "a.warc.gz": file });
    await warcStreams(directory, `cdx ${args}`);
    // Building an index would run into this.
    file[archiveOf("z").length + 40] ^= 0xff;
    writeFileSync(join(directory, "a.warc.gz"), file);
    utimesSync(join(directory, "a.warc.gz"), 1, 1);
    assert.equal(
      [await bodyAt(directory, "z"), await bodyAt(directory, "a"), await bodyAt(directory, "none")],
      ["body of z", "body of a", undefined],
    );
    await fails(bodyAt(directory, "damaged"), "bad-gzip");
  }
});

test("a stale or broken index gives no wrong answer, whatever the files' times", async () => {
  const plain = (...names) => bytes(...names.map((name) => record(name)));
  for (const names of [["a", "b", "c"], ["b", "a"], ["c"], ["x", "y", "c"]]) {
    for (const time of [1, Date.now() / 1000 + 60]) {
      const directory = directoryWith({ "a.warc": plain("a", "b"), "junk.cdxj": "\0\x01" });
      await warcStreams(directory, "cdx a.warc -o a.warc.cdxj");
      writeFileSync(join(directory, "a.warc"), plain(...names));
      utimesSync(join(directory, "a.warc"), time, time);
      for (const name of "abc")
        assert.is(await bodyAt(directory, name), names.includes(name) ? `body of ${name}` : undefined);
    }
  }
});

test.run();
