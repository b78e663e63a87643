import { utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { recordingFetch, replayFetch, WarcWriter } from "warc-streams";
import { createFile, openArchive } from "warc-streams/node";
import { bytes, fails, gzip, record } from "../support/archives.ts";
import { directoryWith, warcStreams } from "../support/command.ts";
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

test.run();
