import { test } from "uvu";
import * as assert from "uvu/assert";
import { readRecordAt, readWarc } from "warc-streams";
import {
  bytes,
  collect,
  fails,
  gzip,
  inChunks,
  MiB,
  nameOf,
  noise,
  ORIGIN,
  read,
  readAll,
  record,
  response,
  sameBytes,
  sleep,
  streamOf,
  upload,
} from "../support/archives.ts";

const three = [record("a"), response("b", "Content-Type: text/plain\r\n", "hello"), record("c", "")];
const files = { plain: bytes(...three), gzip: bytes(...three.map((one) => gzip(one))) };
const places = (records) => records.map(({ offset, length }) => [offset, length]);

for (const [format, file] of Object.entries(files)) {
  const sizes = three.map((one) => (format === "gzip" ? gzip(one).length : one.length));
  const expected = sizes.map((size, index) => [
    sizes.slice(0, index).reduce((a, b) => a + b, 0),
    format === "gzip" ? size : size - 4,
  ]);

  test(`every kind of source gives the same ${format} records and places`, async () => {
    const sources = [
      file,
      file.buffer,
      new Blob([file]),
      new File([file], "a"),
      new Response(file),
      streamOf(inChunks(file, 100)),
      inChunks(file, 1),
      await upload(file),
    ];
    for (const source of sources) {
      const records = await readAll(source);
      assert.equal(places(records), expected);
      assert.equal(await Promise.all(records.map((one) => one.body.text())), ["body of a", "hello", ""]);
      assert.equal(
        records.flatMap((one) => one.warnings),
        [],
      );
    }
  });

  test(`a ${format} record is delivered while its source stays open, and leaving cancels the source`, async () => {
    let cancelled = false;
    const names = [];
    for await (const one of readWarc(streamOf([file], { close: false, cancel: () => void (cancelled = true) }))) {
      if (names.push(nameOf(one)) === 3) break;
    }
    assert.ok(cancelled);
  });

  test(`a source's own error comes after the ${format} records before it`, async () => {
    async function* failing() {
      yield file.subarray(0, expected[2][0] + 20);
      throw new Error("unplugged");
    }
    const names = [];
    const error = await fails(async () => {
      for await (const one of readWarc(failing(), { recover: true })) names.push(nameOf(one));
    });
    assert.equal([names, error.message], [["a", "b"], "unplugged"]);
  });

  test(`readRecordAt reads a ${format} record with or without its length, and names a wrong place`, async () => {
    for (const source of [file, new Blob([file]), await upload(file)]) {
      for (const [index, [offset, length]] of expected.entries()) {
        for (const found of [await readRecordAt(source, offset, length), await readRecordAt(source, offset)]) {
          assert.equal([nameOf(found), found.offset, found.length], ["abc"[index], offset, length]);
        }
      }
      await fails(readRecordAt(source, expected[1][0] + 1), "bad-offset");
      await fails(readRecordAt(source, expected[1][0] - 2), "bad-offset");
      await fails(readRecordAt(source, expected[1][0], 30), "bad-offset");
      await fails(readRecordAt(source, file.length), "bad-offset");
      assert.match((await fails(readRecordAt(source, expected[2][0], 5000), "bad-offset")).message, "past the end");
    }
  });
}

test("a record shows its fields in order, with repeats, in any letter case", async () => {
  const [one] = await readAll(record("a", "x", { fields: "X-Tag: 1\r\nx-TAG:  2 \r\nX-Empty:\r\n" }));
  assert.equal([one.type, one.id, one.url, one.version], ["resource", "<urn:x:a>", "http://example.com/a", "1.0"]);
  assert.is(one.date.toISOString(), "2020-01-02T03:04:05.000Z");
  assert.equal(
    [one.headers.get("x-tag"), one.headers.getAll("X-TAG"), one.headers.get("x-empty"), one.headers.get("x")],
    ["1", ["1", "2"], "", undefined],
  );
  assert.equal([...one.headers].slice(4, 6), [
    ["X-Tag", "1"],
    ["x-TAG", "2"],
  ]);
});

test("changing what a record gave out does not change the record", async () => {
  const [one] = await readAll(response("a", "", "hello"));
  (await one.body.bytes()).fill(0);
  (await one.block.bytes()).fill(0);
  for (const chunk of await collect(one.body.stream())) chunk.fill(0);
  one.date.setTime(0);
  one.headers.bytes().fill(0);
  assert.equal(
    [await one.body.text(), await one.block.slice(-5, -1).text(), one.date.getUTCFullYear()],
    ["hello", "hell", 2020],
  );
});

test("a source may reuse its buffer, of any size", async () => {
  async function* reusing(file, size) {
    const buffer = new Uint8Array(size);
    for await (const chunk of inChunks(file, size)) {
      buffer.set(chunk);
      yield buffer.subarray(0, chunk.length);
    }
  }
  for (const file of Object.values(files)) {
    for (let size = 37; size < 2 * file.length; size += 13) {
      const records = await readAll(reusing(bytes(file, file), size));
      const bodies = await Promise.all(records.map((one) => one.body.text()));
      assert.equal(bodies, ["body of a", "hello", "", "body of a", "hello", ""], `${size}`);
    }
  }
});

test("filter sees the header, and its own error is not taken for damage", async () => {
  assert.equal((await read(files.gzip, { filter: ({ type }) => type === "response" })).names, ["b"]);
  const filter = () => {
    throw new Error("mine");
  };
  assert.is((await fails(readAll(files.gzip, { filter, recover: true }))).message, "mine");
});

test("a signal ends a reading that waits for its source", async () => {
  let cancelled = false;
  const stop = new AbortController();
  const reading = readAll(streamOf([files.gzip], { close: false, cancel: () => void (cancelled = true) }), {
    signal: stop.signal,
  });
  await sleep(50);
  stop.abort(new Error("enough"));
  assert.equal([(await fails(reading)).message, cancelled], ["enough", true]);
});

test("what is no source gets a message that says what to pass", async () => {
  assert.match((await fails(() => readWarc("a.warc"), "invalid-argument")).message, "openFile");
  assert.match((await fails(() => readWarc(Promise.resolve()), "invalid-argument")).message, "await");
  assert.match((await fails(() => readWarc(new Response("", { status: 404 })), "source-failed")).message, "404");
  await fails(readAll(new URL("/file/none", ORIGIN)), "source-failed");
});

test("gzip members inside a stored payload do not move an offset", async () => {
  const decoy = (size) => bytes(Uint8Array.of(size, 0, 0, 0), gzip(record("inner")));
  const members = [0, 1, 200].flatMap((size) => [
    gzip(record(`x${size}`, decoy(size)), 0),
    gzip(""),
    gzip(record("y")),
  ]);
  const records = await readAll(bytes(...members));
  assert.equal(records.map(nameOf), ["x0", "y", "x1", "y", "x200", "y"]);
  assert.equal(
    records.map(({ length }) => length),
    members.filter((_, index) => index % 3 !== 1).map(({ length }) => length),
  );
});

test("many runs of members keep their order", async () => {
  const members = Array.from({ length: 400 }, (_, index) => gzip(record(index, `${index} `.repeat(index * 30)), 1));
  const records = await readAll(new Blob(members));
  assert.equal(
    records.map(({ length }) => length),
    members.map(({ length }) => length),
  );
  for (const [index, one] of records.entries()) assert.is(await one.body.text(), `${index} `.repeat(index * 30));
});

const large = new Uint8Array(17 * MiB).fill(65);
large.set(noise(MiB), 16 * MiB);
const largeRecords = [record("a"), response("large", "", large), record("c")];

for (const [format, parts] of [
  ["plain", largeRecords],
  ["gzip", largeRecords.map((one) => gzip(one, 1))],
]) {
  const file = bytes(...parts);
  test(`a large ${format} record can be kept and read twice, from a source that seeks or one that does not`, async () => {
    for (const source of [new Blob([file]), inChunks(file, 70_000)]) {
      const [, kept, last] = await readAll(source);
      assert.equal(
        [kept.http.status, kept.offset, last.offset],
        [200, parts[0].length, parts[0].length + parts[1].length],
      );
      sameBytes(await kept.body.bytes(), large);
      sameBytes(await kept.block.slice(-1000, -10).bytes(), large.subarray(-1000, -10));
      await fails(kept.body.bytes({ maxSize: MiB }), "limit");
    }
  });

  test(`a large ${format} record opened by offset comes at once, and its stream fails if it is cut`, async () => {
    const cut = await readRecordAt(file.subarray(0, file.length - parts[2].length - 100), parts[0].length);
    assert.is(cut.http.status, 200);
    await fails(cut.body.bytes(), "truncated");
  });
}

test("a record whose length shows it to be large is opened from the first of its bytes", async () => {
  const body = noise(19 * MiB);
  const member = gzip(response("large", "", body), 0);
  let reached = 0;
  async function* chunks(start, end = member.length) {
    for (let at = start; at < Math.min(end, member.length); at += MiB) {
      reached = Math.max(reached, at + MiB);
      yield member.subarray(at, Math.min(at + MiB, end));
    }
  }
  const opened = await readRecordAt({ size: async () => member.length, chunks }, 0, member.length);
  assert.ok(reached <= 4 * MiB, `${reached} bytes were read`);
  sameBytes(await opened.body.bytes(), body);
});

test("a large record's CRC is checked when it is read by offset", async () => {
  const member = gzip(largeRecords[1], 1);
  member[member.length - 6] ^= 1;
  await fails((await readRecordAt(member, 0)).body.bytes(), "bad-gzip");
  assert.equal((await read(member)).names, []);
});

test("a released spool cannot be read, and a spool's limit is a coded error", async () => {
  const [kept] = await readAll(inChunks(largeRecords[1], MiB));
  kept.release();
  await fails(kept.body.bytes(), "released");
  await fails(readAll(inChunks(largeRecords[1], MiB), { spool: { limit: MiB } }), "spool");
});

test("a remote read resumes, and refuses a server that ignores Range or a file that has changed", async () => {
  const file = bytes(...Array.from({ length: 5 }, (_, index) => gzip(record(index, noise(20_000, index)))));
  const url = await upload(file);
  const records = await readAll(new URL("?drop-after=30000", url));
  assert.equal(records.map(nameOf), ["0", "1", "2", "3", "4"]);
  assert.is((await readAll(new URL("?no-ranges", url))).length, 5);
  await fails(readRecordAt(new URL("?no-ranges", url), records[1].offset), "range-unsupported");

  const [kept] = await readAll(await upload(gzip(largeRecords[1], 1), "changing"));
  await upload(gzip(largeRecords[1], 1), "changing");
  await fails(kept.body.bytes(), "source-changed");
});

test("a record's body or block is a source, also for an archive with a large record in it", async () => {
  const large = noise(17 * MiB);
  const inner = bytes(record("a"), record("large", large), record("c"));
  const outers = [
    record("outer", inner),
    response("outer", "", inner),
    response("outer", "Content-Encoding: gzip\r\n", gzip(inner, 0)),
  ];
  for (const outer of outers) {
    const [{ body }] = await readAll(outer);
    const records = await readAll(body);
    assert.equal(records.map(nameOf), ["a", "large", "c"]);
    sameBytes(await records[1].body.bytes(), large);
  }
  const [{ block }] = await readAll(outers[0]);
  assert.is(nameOf(await readRecordAt(block, inner.length - record("c").length)), "c");
});

(Symbol.asyncDispose ? test : test.skip)("disposing of a reading lets go of its source", async () => {
  let cancelled = false;
  const records = readWarc(streamOf([files.gzip], { close: false, cancel: () => void (cancelled = true) }));
  await records.next();
  await records[Symbol.asyncDispose]();
  assert.ok(cancelled);
});

test.run();
