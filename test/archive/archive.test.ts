import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord, openArchive } from "warc-streams";
import { fails, written } from "../support/archives.ts";

test("a read that fails during a lookup fails that call alone, whichever read it is", async () => {
  const original = createRecord({ type: "response", url: "http://a.com/", http: {}, body: "payload" });
  const revisitBy = (name, value) =>
    createRecord({ type: "revisit", url: `http://b.com/${name}`, headers: { "WARC-Profile": "x:y", [name]: value } });
  const revisits = [
    revisitBy("WARC-Refers-To", original.id),
    revisitBy("WARC-Payload-Digest", original.headers.get("warc-payload-digest")),
  ];
  const file = await written([original, ...revisits]);
  for (const { url } of revisits) {
    for (let failing = 0, hasFailed = true; hasFailed; failing++) {
      let reads = Number.NEGATIVE_INFINITY;
      const archive = await openArchive({
        size: async () => file.length,
        async *chunks(start, end) {
          if (reads++ === failing) throw new Error("unplugged");
          yield file.subarray(start, end);
        },
      });
      reads = 0;
      const first = await archive.get(url).then(
        (found) => found.body.text(),
        ({ message }) => message,
      );
      hasFailed = reads > failing;
      reads = Number.NEGATIVE_INFINITY;
      assert.match(first, failing ? /^(unplugged|payload)$/ : "unplugged");
      assert.is(await (await archive.get(url)).body.text(), "payload");
    }
  }
});

test("requestOf refuses a record that the archive did not give", async () => {
  const stray = createRecord({ type: "response", url: "http://a.com/", http: {} });
  await fails((await openArchive(await written([stray]))).requestOf(stray), "invalid-argument");
});

test.run();
