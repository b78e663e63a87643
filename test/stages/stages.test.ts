import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import * as warc from "warc-streams";
import {
  bytes,
  codes,
  collect,
  fails,
  gzip,
  inChunks,
  MiB,
  nameOf,
  PAGE,
  readAll,
  record,
  response,
  sameBytes,
  sleep,
  streamOf,
  text,
  written,
} from "../support/archives.ts";

const through = (stream, ...stages) => stages.reduce((piped, stage) => piped.pipeThrough(stage), stream);
const decoders = () => [
  warc.bytesToGzipMembers(),
  warc.membersToRecords(),
  warc.recordsToHttp(),
  warc.dechunk(),
  warc.decodeContent(),
];
const encoders = (options?) => [warc.httpToRecords(), warc.recordsToMembers(), warc.gzipMembersToBytes(options)];
const decode = (file, ...more) => through(streamOf([file]), ...decoders(), ...more);
const fileOf = async (stream) => bytes(...(await collect(stream)));

const payloads = fc.oneof(
  fc.uint8Array({ maxLength: 3000, size: "max" }),
  fc
    .constantFrom("", "\r\n\r\n", "0\r\n\r\n", text(record("inner")), text(gzip(record("inner"))))
    .map((part) => bytes(part)),
);
const values = fc.string({ unit: "grapheme" }).map((value) => `<${value.replace(/[\r\n\0\ufffd]/g, "")}>`);
const pairs = fc.array(fc.tuple(fc.stringMatching(/^X-[a-zA-Z]{1,3}$/), values), { maxLength: 4 });
const inits = fc.record({
  type: fc.constantFrom("response", "request", "resource", "metadata"),
  headers: pairs,
  fields: pairs,
  body: payloads,
});
const archives = fc.record({
  inits: fc.array(inits, { maxLength: 6 }),
  compression: fc.constantFrom("gzip", "zstd", "none"),
  level: fc.constantFrom(1, 6),
  coding: fc.constantFrom(undefined, "gzip", "deflate", "br", "zstd"),
  chunked: fc.boolean(),
  cuts: fc.array(fc.nat(9000), { maxLength: 8 }),
});

test("any records, split at any bytes, survive encode then decode; places are true; decode then encode is identical", () =>
  fc.assert(
    fc.asyncProperty(archives, async ({ inits, compression, level, coding, chunked, cuts }) => {
      const isHttp = ({ type }) => type === "response" || type === "request";
      const records = inits.map(({ fields, ...init }) =>
        warc.createRecord({
          ...init,
          url: "http://example.com/",
          http: isHttp(init) ? { headers: fields } : undefined,
        }),
      );
      const places = [];
      const layers = [...(coding ? [warc.encodeContent(coding)] : []), ...(chunked ? [warc.chunk()] : [])];
      const onRecord = (_, place) => places.push(place);
      const file = await fileOf(
        through(streamOf(records), warc.recordsToHttp(), ...layers, ...encoders({ compression, level, onRecord })),
      );

      const edges = [0, ...cuts.map((cut) => cut % (file.length + 1)).sort((a, b) => a - b), file.length];
      const decoded = await collect(
        through(streamOf(edges.slice(1).map((end, index) => file.slice(edges[index], end))), ...decoders()),
      );
      assert.equal(
        decoded.map(({ offset, length }) => ({ offset, length })),
        places,
      );
      assert.is(decoded.length, inits.length);
      for (const [index, one] of decoded.entries()) {
        const own = (headers) => [...headers].filter(([name]) => /^X-[a-z]{1,3}$/i.test(name)).sort();
        sameBytes(await one.body.bytes(), inits[index].body);
        assert.equal(own(one.headers), own(inits[index].headers));
        if (isHttp(one)) assert.equal(own(one.http.headers), own(inits[index].fields));
        assert.is((await warc.readRecordAt(file, one.offset, one.length)).id, records[index].id);
        assert.equal([(await warc.verifyRecord(one)).ok, one.warnings], [true, []]);
      }
      sameBytes(await fileOf(through(streamOf(decoded), ...encoders({ compression, level }))), file);
    }),
    { seed: 1, numRuns: 120 },
  ));

const gzipped = gzip(PAGE);
const layered = response(
  "a",
  "Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\nContent-Length: 1\r\n",
  bytes(`${gzipped.length.toString(16)}\r\n`, gzipped, "\r\n0\r\n\r\n"),
);

test("each stage removes one layer, the head stays as stored, and that is no edit", async () => {
  const after = async (count) => (await collect(through(streamOf([layered]), ...decoders().slice(0, count))))[0];
  assert.equal(
    [(await after(3)).layers, (await after(4)).layers, (await after(5)).layers],
    [["gzip", "chunked"], ["gzip"], []],
  );
  assert.ok(text(await (await after(3)).body.bytes()).endsWith("0\r\n\r\n"));
  sameBytes(await (await after(4)).body.bytes(), gzipped);
  assert.equal(
    [await (await after(5)).body.text(), (await after(5)).http.headers.get("content-encoding")],
    [PAGE, "gzip"],
  );
  sameBytes(await fileOf(decode(layered, ...encoders({ compression: "none" }))), layered);
});

test("recoding rebuilds the head, but leaves 206, HEAD, 304 and revisit records alone", async () => {
  const [recoded] = await readAll(await fileOf(decode(layered, warc.encodeContent("br"), ...encoders())));
  const { headers } = recoded.http;
  assert.equal(
    [headers.get("content-encoding"), headers.has("transfer-encoding"), await recoded.body.text()],
    ["br", false, PAGE],
  );
  assert.is(Number(headers.get("content-length")), (await recoded.encodedBody.bytes()).length);

  const alone = bytes(
    response("a", "Content-Encoding: gzip\r\n", gzipped.subarray(0, 9), { line: "HTTP/1.1 206 Partial" }),
    response("b", "Content-Length: 9\r\n", ""),
    response("c", "", "", { line: "HTTP/1.1 304 Not Modified" }),
    response("d", "Content-Length: 9\r\n", "", { type: "revisit" }),
    record("e"),
  );
  sameBytes(
    await fileOf(decode(alone, warc.encodeContent("br"), warc.chunk(), ...encoders({ compression: "none" }))),
    alone,
  );
});

test("a user's stage can drop, keep and reorder records of any size", async () => {
  const file = bytes(
    record("a"),
    record("large", new Uint8Array(17 * MiB).fill(7)),
    record("drop"),
    record("dropped-large", new Uint8Array(17 * MiB)),
    record("z"),
  );
  const kept = [];
  const reverse = new TransformStream({
    transform: (one) => void (nameOf(one).startsWith("drop") || kept.unshift(one)),
    flush(controller) {
      for (const one of kept) controller.enqueue(one);
    },
  });
  const output = await readAll(
    await fileOf(through(streamOf(inChunks(file, 65536)), ...decoders(), reverse, ...encoders({ level: 1 }))),
  );
  assert.equal(output.map(nameOf), ["z", "large", "a"]);
  sameBytes(await output[1].body.bytes(), new Uint8Array(17 * MiB).fill(7));
});

test("an error reaches a slow reader after every good record, through every stage", async () => {
  const good = Array.from({ length: 30 }, (_, index) => gzip(record(index)));
  const own = warc.stage(async function* (records) {
    yield* records;
  });
  const parts = [];
  const slow = new WritableStream({ write: (part) => sleep(1).then(() => void parts.push(part)) });
  const error = await fails(
    decode(bytes(...good, good[0].subarray(0, 40)), own, ...encoders()).pipeTo(slow),
    "truncated",
  );
  assert.equal([(await readAll(bytes(...parts))).length, error.offset], [30, bytes(...good).length]);
});

test("cancelling the end of a chain, or returning from a stage, cancels the source", async () => {
  const firstOnly = () =>
    warc.stage(async function* (records) {
      for await (const one of records) return yield one;
    });
  for (const stopsItself of [false, true]) {
    let cancel;
    const cancelled = new Promise((resolve) => (cancel = resolve));
    const source = streamOf([gzip(record("a"))], { close: false, cancel });
    const reader = through(source, ...decoders(), ...(stopsItself ? [firstOnly()] : []), ...encoders()).getReader();
    assert.not.ok((await reader.read()).done);
    if (stopsItself) assert.ok((await reader.read()).done);
    else await reader.cancel("enough");
    const reason = await cancelled;
    assert.is(reason.code ?? reason, stopsItself ? "closed" : "enough");
  }
});

test("a chain that nobody reads stops reading its source", async () => {
  let pulled = 0;
  const member = gzip(record("a", PAGE.repeat(20)));
  function* endless() {
    for (; ; pulled++) yield member;
  }
  const reader = through(streamOf(endless()), ...decoders()).getReader();
  await reader.read();
  await sleep(300);
  const before = pulled;
  await sleep(100);
  assert.ok(pulled === before && pulled < 1000, `${before}, then ${pulled}`);
  await reader.cancel();
});

test("stage() refuses what is no generator", () => fails(() => warc.stage((item) => [item]), "invalid-argument"));

test("two of our stages behave as if a standard pipe joined them", async () => {
  const same = () =>
    warc.stage(async function* (items) {
      yield* items;
    });
  function* failing() {
    yield 1;
    throw new Error("broken");
  }
  const preparations = [
    () => {},
    ({ writable }) => {
      const writer = writable.getWriter();
      writer.write(0);
      writer.releaseLock();
    },
    ({ writable }) => writable.abort(new Error("aborted")),
    ({ writable }) => void writable.close(),
    ({ writable }) => void writable.getWriter(),
    ({ readable }) => readable.cancel(new Error("cancelled")),
  ];
  async function outcome(items, prepare, options?) {
    const [first, second] = [streamOf(items).pipeThrough(same()), same()];
    await prepare(second);
    const output = await (async () => collect(first.pipeThrough(second, options)))().catch(({ name, message }) =>
      name === "TypeError" ? name : message,
    );
    await sleep(10);
    const rest = first.locked || (await collect(first).catch(({ message }) => message));
    return [output, rest, second.writable.locked];
  }
  for (const prepare of preparations) {
    for (const items of [() => [1, 2, 3], failing])
      assert.equal(await outcome(items(), prepare), await outcome(items(), prepare, {}), `${prepare}`);
  }
  assert.equal(await outcome([1, 2], preparations[1]), [[0, 1, 2], [], false]);
});

test("recover on either of the first two stages recovers", async () => {
  const broken = gzip(record("b")).with(30, 0);
  const files = [
    bytes(gzip(record("a")), broken, gzip(record("c"))),
    bytes(record("a"), record("b", "long", { length: 1 }), record("c")),
    bytes(broken, gzip(record("a")), gzip(record("c"))),
  ];
  const chains = [
    (onDamage) => [warc.bytesToGzipMembers({ recover: true }), warc.membersToRecords({ onDamage })],
    (onDamage) => [
      warc.bytesToGzipMembers({ recover: true }),
      new TransformStream(),
      warc.membersToRecords({ onDamage }),
    ],
    (onDamage) => [warc.bytesToGzipMembers(), warc.membersToRecords({ recover: true, onDamage })],
  ];
  for (const file of files) {
    for (const chain of chains) {
      const losses = [];
      const records = await collect(through(streamOf([file]), ...chain((damage) => losses.push(damage))));
      assert.equal([records.map(nameOf), losses.length], [["a", "c"], 1]);
    }
  }
});

test("a record made of another's head and body is sound, whatever layers that body has", async () => {
  const packed = gzip(PAGE);
  const chunks = bytes(`${packed.length.toString(16)}\r\n`, packed, "\r\n0\r\n\r\n");
  const file = response("a", "Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n", chunks);
  const steps = [warc.recordsToHttp, warc.dechunk, warc.decodeContent, () => warc.encodeContent("br"), warc.chunk];
  for (let count = 0; count <= steps.length; count++) {
    const [from] = await collect(through(warc.readWarc(file).stream(), ...steps.slice(0, count).map((step) => step())));
    const { url, http, body, encodedBody } = from;
    const made = [
      ...[{ body }, { body: encodedBody }, { encodedBody: body }, { encodedBody }].flatMap((init) => [
        warc.createRecord({ type: "response", url, http, ...init }),
        from.with(init),
      ]),
      warc.createRecord({ type: "resource", url, body }),
    ];
    for (const one of await readAll(await written(made)))
      assert.equal(
        [await one.body.text(), codes(one), (await warc.verifyRecord(one)).ok],
        [PAGE, [], true],
        `${count}`,
      );
  }
});

test("several workers in one stage share its input", async () => {
  const names = Array.from({ length: 50 }, (_, at) => `${at}`);
  const file = bytes(...names.map((name) => record(name)));
  for (const records of [warc.readWarc(file), streamOf(await collect(warc.readWarc(file)))]) {
    const pool = warc.stage(async function* (input) {
      const seen = [];
      async function work() {
        for await (const one of input) seen.push(nameOf(one)) && (await one.body.bytes());
      }
      await Promise.all([work(), work(), work()]);
      yield seen;
    });
    assert.equal(await collect(records.pipeThrough(pool)), [names]);
  }
});

test("a member that recover loses is reported also where no records are made", async () => {
  const members = ["a", "b", "c"].map((name) => gzip(record(name)));
  members[1][members[1].length - 8] ^= 1;
  const [warnings, { warn }] = [[], console];
  console.warn = (message) => warnings.push(message);
  const copy = await collect(
    streamOf(members)
      .pipeThrough(warc.bytesToGzipMembers({ recover: true }))
      .pipeThrough(warc.gzipMembersToBytes()),
  ).finally(() => (console.warn = warn));
  assert.equal((await collect(warc.readWarc(bytes(...copy)))).map(nameOf), ["a", "c"]);
  assert.equal([warnings.length, warnings[0].includes(`skipped ${members[1].length} bytes`)], [1, true]);
});

test("a pipe into a writer ends at a record whose body fails", async () => {
  const failing = new ReadableStream({ pull: (controller) => controller.error(new Error("gone")) });
  const records = ["a", failing, "c"].map((body) =>
    warc.createRecord({ type: "resource", url: "http://example.com/", body }),
  );
  const chunks = [];
  const writer = new warc.WarcWriter(new WritableStream({ write: (chunk) => void chunks.push(chunk) }));
  assert.match(await streamOf(records).pipeTo(writer.writable).catch(String), "gone");
  await writer.close();
  assert.is((await collect(warc.readWarc(bytes(...chunks)))).length, 1);
});

test("an async filter is refused, since its promise would let every record through", async () => {
  await fails(readAll(record("a"), { filter: async () => false }), "invalid-argument");
});

test("a reader that is ended before its first record lets go of its source", async () => {
  let isCancelled = false;
  await warc.readWarc(streamOf([], { close: false, cancel: () => (isCancelled = true) })).return();
  await sleep(0);
  assert.ok(isCancelled);
});

test.run();
