import { readdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { recordingFetch, replayFetch, WarcWriter } from "warc-streams";
import { createArchive, createFile, openArchive } from "warc-streams/node";
import { bytes, fails, gzip, record, sleep } from "../support/archives.ts";
import { directoryWith, warcStreams, warcsIn } from "../support/command.ts";
import { crawl, exchange, urlOf } from "../support/crawl.ts";
import { startSite } from "../support/site.ts";

const archiveOf = (...names) => bytes(...names.map((name) => gzip(record(name))));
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

test("an archive stays as it was while a writer opens its file, appends and finishes", async () => {
  const path = join(directoryWith(), "cache.warc.gz");
  await crawl(path, {}, [exchange("1", "one")]);
  const before = await Promise.all([1, 2, 3].map(() => openArchive(path)));
  const seenBy = async (archive) => [await (await archive.get(urlOf("1"))).body.text(), await archive.get(urlOf("2"))];
  const writer = await createArchive(path);
  assert.equal(await seenBy(before[0]), ["one", undefined]);
  assert.match((await warcStreams(".", ["ls", path])).out, urlOf("1"));
  await writer.writeAll(exchange("2", "two"));
  assert.equal(await seenBy(before[1]), ["one", undefined]);
  await writer.close();
  assert.equal(await seenBy(before[2]), ["one", undefined]);
});

test("among many files, a lookup opens only those that hold its records", async () => {
  const directory = directoryWith();
  const names = Array.from({ length: 60 }, (_, n) => n);
  await crawl(
    directory,
    { maxSize: 1, dedupe: true },
    names.map((n) => exchange(n, `body ${n >> 1}`)),
  );
  const archive = await openArchive(directory);
  assert.is(await archive.get(urlOf("absent")), undefined);
  const kept = warcsIn(directory).slice(40, 42);
  for (const name of readdirSync(directory)) if (!kept.includes(name)) rmSync(join(directory, name));
  assert.is(await (await archive.get(urlOf(41))).body.text(), "body 20");
});

test("each opening of a named file is a run, and so are all the files of one rotation", async () => {
  const polls = (...states) => states.map((state) => exchange("poll", state));
  for (const [location, options] of [
    [join(directoryWith(), "a.warc.gz"), {}],
    [directoryWith(), { maxSize: 1, batch: "same" }],
  ]) {
    await crawl(location, options, polls("old", "older"));
    await sleep(5);
    await crawl(location, options, polls("queued", "done"));
    const fetch = replayFetch(await openArchive(location));
    assert.equal(
      [await (await fetch(urlOf("poll"))).text(), await (await fetch(urlOf("poll"))).text()],
      ["queued", "done"],
    );
  }
});

test.run();
