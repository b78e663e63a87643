import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord, dedupeRecords, verifyRecord } from "warc-streams";
import { collect, gzip, streamOf } from "../support/archives.ts";

const page = (body, init?) =>
  createRecord({ type: "response", url: "http://example.com/", http: {}, encodedBody: body, ...init });
const typesAfter = async (records, stage = dedupeRecords()) =>
  (await collect(streamOf(records).pipeThrough(stage))).map(({ type }) => type);

test("a repeated payload becomes a sound revisit with its own head", async () => {
  const records = [page("same"), page("same", { http: { status: 404 } })];
  const [first, revisit] = await collect(streamOf(records).pipeThrough(dedupeRecords()));
  const { ok, problems } = await verifyRecord(revisit);
  assert.equal(
    [first === records[0], revisit.id, revisit.http.status, revisit.headers.get("warc-refers-to"), ok, problems],
    [true, records[1].id, 404, first.id, true, []],
  );
});

test("a stated SHA-1, a truncated record, an empty body or another coding makes no revisit", async () => {
  const first = page("one");
  const colliding = page("two").with({ headers: { "WARC-Payload-Digest": first.headers.get("warc-payload-digest") } });
  const cut = () => page("part", { headers: { "WARC-Truncated": "time" } });
  const records = [
    first,
    colliding,
    cut(),
    cut(),
    page("part"),
    page(""),
    page(""),
    page(gzip("x")),
    page(gzip("x"), { http: { headers: { "content-encoding": "gzip" } } }),
  ];
  assert.equal(await typesAfter(records), Array(records.length).fill("response"));
});

test("a store learns originals only when they are committed, and a record is no revisit of itself", async () => {
  const values = new Map();
  const store = {
    get: async (key) => JSON.parse(values.get(key) ?? "null") ?? undefined,
    set: async (key, value) => values.set(key, JSON.stringify(value)),
  };
  const original = page("same");
  await typesAfter([page("same")], dedupeRecords({ store }));
  const committed = dedupeRecords({ store });
  assert.equal(await typesAfter([original], committed), ["response"]);
  await committed.commit();
  assert.equal(await typesAfter([original, page("same")], dedupeRecords({ store })), ["response", "revisit"]);
});

test("a payload under another digest algorithm stays an original, for the revisits that name it so", async () => {
  const records = ["sha1", "sha256", "sha256", "sha1"].map((digest) =>
    createRecord({ type: "response", url: "http://a.com/", http: {}, body: "same", digest }),
  );
  const output = await collect(streamOf(records).pipeThrough(dedupeRecords()));
  assert.equal(
    output.map(({ headers }) => headers.get("warc-refers-to")),
    [undefined, undefined, records[1].id, records[0].id],
  );
});

test.run();
