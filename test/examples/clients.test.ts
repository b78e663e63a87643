import { test } from "uvu";
import * as assert from "uvu/assert";
import { recordingFetch, replayFetch } from "warc-streams";
import { createArchive, openArchive } from "warc-streams/node";
import { directoryWith } from "../support/command.ts";
import { startStatefulSite } from "../support/stateful-site.ts";

process.env.CRAWLEE_LOG_LEVEL = "OFF";

for (const client of ["fetch", "ky", "axios", "crawlee"]) {
  test(`a scraper that logs in and polls with ${client} records and replays`, async () => {
    const { scrape } = await import(`../../examples/clients/${client}.js`);
    for (const recorderOf of [(archive) => archive.fetch, recordingFetch]) {
      const [site, directory] = [await startStatefulSite(), directoryWith()];
      const archive = await createArchive(directory, { proxy: false });
      const live = await scrape(recorderOf(archive), site.origin);
      await archive.close();
      site.close();
      assert.equal(
        live.map((page) => /<p>(\w+)/.exec(page)[1]),
        ["guest", "member", "queued", "running", "done"],
      );
      assert.equal(await scrape(replayFetch(await openArchive(directory)), site.origin), live);
    }
  });
}

test.run();
