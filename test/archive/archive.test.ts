import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord, openArchive } from "warc-streams";
import { createWacz } from "warc-streams/wacz";
import { bytes, collect, fails, nameOf, written } from "../support/archives.ts";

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

test("the answer to a POST is found as an original by its URL and date", async () => {
  const [url, date] = ["http://a.com/api?x=1", "2020-01-01T00:00:00Z"];
  const headers = { "WARC-Profile": "x:y", "WARC-Refers-To-Target-URI": url, "WARC-Refers-To-Date": date };
  const records = [
    createRecord({ type: "request", url, date, http: { method: "POST" }, body: "q" }),
    createRecord({ type: "response", url, date, http: {}, body: "payload" }),
    createRecord({ type: "revisit", url: "http://b.com/", headers }),
  ];
  assert.is(await (await (await openArchive(await written(records))).get("http://b.com/")).body.text(), "payload");
});

test("lookup goes by key over all files, and finds a URL that was only posted to", async () => {
  const page = (path, date) => createRecord({ type: "response", url: `http://a.com/${path}`, date, http: {} });
  const post = createRecord({ type: "request", url: "http://a.com/d?x=1", http: { method: "POST" }, body: "q" });
  const packed = async (records) =>
    bytes(...(await collect(createWacz([{ name: "a", source: await written(records) }]))));
  const archive = await openArchive([
    await packed([page("b", "2021"), page("e", "2020")]),
    await written([page("c", "2020"), page("b", "2020"), post, page("d?x=1", "2020")]),
    await packed([page("a", "2020")]),
  ]);
  const listed = async (...query) =>
    (await collect(archive.lookup(...query))).map((entry) => `${nameOf(entry)} ${entry.timestamp.slice(0, 4)}`);
  assert.equal(await listed("a.com", { match: "host" }), [
    "a 2020",
    "b 2020",
    "b 2021",
    "c 2020",
    "d?x=1 2020",
    "e 2020",
  ]);
  assert.equal(
    [await listed("a.com/b"), await listed("http://a.com/d?x=1"), await listed("http://a.com/d")],
    [["b 2020", "b 2021"], ["d?x=1 2020"], []],
  );
});

test.run();
