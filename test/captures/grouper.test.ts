import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  capturesToRecords,
  createRecord,
  dedupeRecords,
  openArchive,
  readIndex,
  readWarc,
  recordsToCaptures,
  recordsToCdxj,
  replayFetch,
  sortLines,
} from "warc-streams";
import { filterRecords } from "warc-streams/filters";
import { collect, fails, MiB, readAll, streamOf, written } from "../support/archives.ts";
import { nameOfRecord, shuffledExchanges } from "../support/exchanges.ts";

const SEEDS = Array.from({ length: Number(globalThis.process?.env.SHUFFLES ?? 12) }, (_, seed) => seed);
const sorted = (pairs) => [...pairs].sort();
const capturesOf = (records) => collect(streamOf(records).pipeThrough(recordsToCaptures()));
const indexOf = async (file, postAppend) =>
  new Blob(await collect(readWarc(file).pipeThrough(recordsToCdxj({ postAppend })).pipeThrough(sortLines())));

/** Runs a check on each shuffled archive. */
function forEachShuffle(title, check) {
  test(title, async () => {
    for (const seed of SEEDS) {
      const shuffled = shuffledExchanges(seed);
      const file = await written(shuffled.records, { compression: seed % 3 ? "gzip" : "none" });
      await check({ ...shuffled, file }, `seed ${seed}`);
    }
  });
}

forEachShuffle(
  "recordsToCaptures pairs them, and every record is in one capture",
  async ({ file, records, requests }, seed) => {
    const captures = await collect(readWarc(file).pipeThrough(recordsToCaptures()));
    const pairs = captures
      .filter(({ response }) => response)
      .map(({ response, request }) => [response, request].map(nameOfRecord));
    assert.equal(sorted(pairs), sorted(requests), seed);
    for (const capture of captures)
      assert.is(new Set(capture.records.map((one) => nameOfRecord(one).replace(/^[qrm](?=\d)/, ""))).size, 1);
    const again = await collect(streamOf(captures).pipeThrough(capturesToRecords()));
    assert.equal(sorted(again.map(nameOfRecord)), sorted(records.map(nameOfRecord)), seed);
  },
);

forEachShuffle("the index has the same pairs", async ({ file, requests }, seed) => {
  const names = new Map((await readAll(file)).map((one) => [one.offset, nameOfRecord(one)]));
  const entries = (await collect(readIndex(await indexOf(file, true)))).filter(
    ({ offset }) => names.get(offset)[0] !== "m",
  );
  const pairs = entries.map(({ offset, requestBody }) => [names.get(offset), requestBody?.replace("n=", "q")]);
  assert.equal(sorted(pairs), sorted(requests), seed);
});

forEachShuffle(
  "replay and requestOf have the same pairs and originals, with any index",
  async ({ file, records, requests, originals }, seed) => {
    for (const index of [undefined, await indexOf(file, true), await indexOf(file, false)]) {
      const archive = await openArchive(file, { index });
      const entries = await collect(archive.lookup("example.com", { match: "host" }));
      const byEntry = await Promise.all(entries.map((entry) => archive.read(entry)));
      for (const note of byEntry.filter(({ type }) => type === "metadata"))
        assert.is(await archive.requestOf(note), undefined);
      for (const responses of [await collect(archive), byEntry.filter(({ type }) => type !== "metadata")]) {
        const pairs = await Promise.all(
          responses.map(async (one) => [one, await archive.requestOf(one)].map(nameOfRecord)),
        );
        assert.equal(sorted(pairs), sorted(requests), seed);
        const revisits = responses.filter((one) => originals.has(nameOfRecord(one)));
        assert.equal(
          sorted(revisits.map((one) => [nameOfRecord(one), one.http.headers.get("x-name")])),
          sorted(originals),
          seed,
        );
      }
      for (const request of records.filter(({ type }) => type === "request")) {
        const init = {
          method: "POST",
          body: await request.body.text(),
          headers: { "content-type": "application/json" },
        };
        const answer = await replayFetch(archive)(request.url, init).then(
          (one) => one.text(),
          ({ code }) => code,
        );
        const name = nameOfRecord(request).replace("q", "r");
        assert.is(answer, requests.has(name) ? name : "not-archived", seed);
      }
      for (const url of ["http://example.com/api0", "http://example.com/api1"])
        assert.is(requests.get(nameOfRecord(await archive.get(url))), undefined, seed);
    }
  },
);

forEachShuffle("filters have the same pairs and originals", async ({ file, requests, originals }, seed) => {
  const pairs = [];
  const kept = async (checkCapture) =>
    (await collect(readWarc(file).pipeThrough(filterRecords([{ name: "test", checkCapture }])))).map(nameOfRecord);
  await kept(({ response, request }) => void (response && pairs.push([response, request].map(nameOfRecord))));
  assert.equal(sorted(pairs), sorted(requests), seed);
  for (const [revisit, original] of originals)
    assert.equal(
      await kept(({ main }) => (nameOfRecord(main) === revisit ? undefined : "no")),
      [revisit, original],
      seed,
    );
});

forEachShuffle("dedupe has the same pairs", async ({ records, requests }, seed) => {
  // Each response becomes a 304, and only every other request names the version that was stored.
  const confirms = (name) => Number(name?.slice(1)) % 2 === 0;
  const stored = ["api0", "api1"].map((path) =>
    createRecord({ type: "response", url: `http://example.com/${path}`, http: { headers: { ETag: "1" } }, body: path }),
  );
  const conditional = records
    .filter((one) => /^[qrm]\d/.test(nameOfRecord(one)))
    .map((one) => {
      if (one.type === "response") return one.with({ http: { status: 304 }, body: null });
      return one.http
        ? one.with({ http: { headers: { "If-None-Match": confirms(nameOfRecord(one)) ? "1" : "2" } } })
        : one;
    });
  const output = await collect(
    streamOf([...stored, createRecord({ type: "warcinfo" }), ...conditional]).pipeThrough(dedupeRecords()),
  );
  const expected = [...requests].filter(([, request]) => confirms(request)).map(([response]) => response);
  assert.equal(sorted(output.filter(({ type }) => type === "revisit").map(nameOfRecord)), sorted(expected), seed);
});

const make = (type, name, path = "a", headers = {}) =>
  createRecord({ type, id: `urn:x:${name}`, url: `http://example.com/${path}`, http: {}, headers });
/** "q1 r1" is a request and a response of one URL. "|" starts another file, and "." is another page. */
const layout = (text) =>
  text.split(" ").map((name, at) => {
    if (name === "|") return createRecord({ type: "warcinfo" });
    return name === "." ? make("response", `x${at}`, `x${at}`) : make(name[0] === "q" ? "request" : "response", name);
  });
const pairsIn = async (records) =>
  (await capturesOf(records))
    .filter(({ request, response }) => request && response)
    .map(({ request, response }) => `${nameOfRecord(request)}-${nameOfRecord(response)}`)
    .join(" ");

test("with no links, a request goes with the response on the side that its file shows", async () => {
  const cases = {
    "q1 r1 q2 r2": "q1-r1 q2-r2",
    "r1 q1 r2 q2": "q1-r1 q2-r2",
    "r1 q1 . q2 r2": "q1-r1 q2-r2",
    "r1 q1 . r2 q2 r0": "q1-r1 q2-r2",
    "q1 r1 . r0 q2 r2": "q1-r1 q2-r2",
    "r1 q1 r0 . r2 q2": "q1-r1 q2-r2",
    "r1 q1 | r0 q2 r2 . q3 r3": "q1-r1 q2-r2 q3-r3",
    "r0 q1 r1": "q1-r1",
    "q1 . r1": "",
  };
  for (const [text, pairs] of Object.entries(cases)) assert.is(await pairsIn(layout(text)), pairs, text);
});

test("a run of one URL that is longer than the window keeps its order, also when read by offset", async () => {
  for (const pair of [(n) => `q${n} r${n}`, (n) => `r${n} q${n}`]) {
    const records = layout(Array.from({ length: 1300 }, (_, n) => pair(n)).join(" "));
    assert.is(await pairsIn(records), Array.from({ length: 1300 }, (_, n) => `q${n}-r${n}`).join(" "));
    const archive = await openArchive(await written(records));
    const entries = await collect(archive.lookup("http://example.com/a"));
    for (const response of await Promise.all([0, 650, 1299].map((at) => archive.read(entries[at]))))
      assert.is(nameOfRecord(await archive.requestOf(response)), nameOfRecord(response).replace("r", "q"));
  }
});

test("a link holds across the window and no further, in a stream and by offset", async () => {
  const filler = (count) => Array.from({ length: count }, (_, n) => make("response", `x${n}`, `x${n}`));
  const [request, response] = [make("request", "q"), make("response", "r", "a", { "WARC-Concurrent-To": "urn:x:q" })];
  const padding = createRecord({ type: "resource", url: "a:b", body: new Uint8Array(12 * MiB) });
  for (const [first, last] of [
    [request, response],
    [response, request],
  ]) {
    for (const [between, pairs] of [
      [999, "q-r"],
      [1001, ""],
    ]) {
      const records = [first, ...filler(between), last];
      assert.is(await pairsIn(records), pairs);
      // In a large file, the request is searched for. A small one is read whole.
      for (const more of [[], [...filler(1100), padding]]) {
        const archive = await openArchive(await written([...records, ...more], { compression: "none" }));
        assert.is(nameOfRecord(await archive.requestOf(await archive.get(response.url))), pairs ? "q" : undefined);
      }
    }
  }
});

test("captures come before the error that follows them, and an edited one is written with its edit", async () => {
  const file = await written(layout("q1 r1 q2 r2"), { compression: "none" });
  const bodies = [];
  const edit = new TransformStream({
    transform: (capture, output) => output.enqueue({ ...capture, response: capture.response.with({ body: "new" }) }),
  });
  for (const one of await collect(
    readWarc(file).pipeThrough(recordsToCaptures()).pipeThrough(edit).pipeThrough(capturesToRecords()),
  ))
    bodies.push(await one.body.text());
  assert.equal(bodies, ["", "new", "", "new"]);

  const [{ request, response }] = await capturesOf(layout("q1 r1"));
  const edits = [
    { records: [request, response], request: undefined },
    { records: [request], response },
    { records: [response], request },
  ];
  assert.equal((await collect(streamOf(edits).pipeThrough(capturesToRecords()))).map(nameOfRecord), [
    "r1",
    "q1",
    "r1",
    "q1",
    "r1",
  ]);

  const sizes = [];
  const sink = new WritableStream({ write: ({ records }) => void sizes.push(records.length) });
  await fails(readWarc(file.subarray(0, -10)).pipeThrough(recordsToCaptures()).pipeTo(sink), "truncated");
  assert.equal(sizes, [2, 1]);
});

test.run();
