import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord } from "warc-streams";
import { createArchive, openArchive } from "warc-streams/node";
import { bytes, collect, fails, gzip, nameOf, read, record, sameBytes, seeded, sleep } from "../support/archives.ts";
import { directoryWith, recordsIn, start, warcStreams, warcsIn } from "../support/command.ts";
import { THIS_RUNTIME } from "../support/runtimes.ts";

const KILLS = Number(process.env.KILLS ?? 8);
const WRITER = [...THIS_RUNTIME, resolve("test/support/crash-writer.js")];
const withSignals = process.platform === "win32" ? test.skip : test;

/** Starts a writer, and waits for its first acknowledgement. */
async function startWriter(path, name) {
  const writer = start([...WRITER, path, name]);
  await Promise.race([once(writer.child.stdout, "data"), writer.done.then(({ err }) => assert.unreachable(err))]);
  return writer;
}

async function assertSound(directory, acknowledged) {
  const archive = await openArchive(directory);
  const stored = new Set((await collect(archive)).map(({ url }) => url));
  assert.equal(
    acknowledged.filter((url) => !stored.has(url)),
    [],
  );
  for (const url of acknowledged.slice(-3)) assert.ok(await archive.get(url));
  const { code, out } = await warcStreams(directory, "check .");
  assert.equal([code, out, readdirSync(directory).filter((name) => /\.(open|lock)$/.test(name))], [0, "", []]);
}

test(`every acknowledged record survives ${KILLS} kills at random moments`, async () => {
  const random = seeded(5);
  let directory;
  let acknowledged;
  for (let round = 0; round < KILLS; round++) {
    if (round % 4 === 0) {
      if (directory) rmSync(directory, { recursive: true });
      [directory, acknowledged] = [directoryWith(), []];
    }
    const path = round % 8 < 4 ? directory : join(directory, "one.warc.gz");
    const { child, done } = await startWriter(path, round);
    await sleep(random(120));
    child.kill("SIGKILL");
    acknowledged.push(...(await done).lines);
    // Half the time, a successor is killed as well, perhaps while it is mending.
    if (random(2)) {
      const successor = start([...WRITER, path, `${round}b`]);
      await sleep(30 + random(120));
      successor.child.kill("SIGKILL");
      acknowledged.push(...(await successor.done).lines);
    }
    await (await createArchive(path, { onDamage: ({ error }) => assert.unreachable(error.message) })).close();
    await (await createArchive(directory)).close();
    await assertSound(directory, acknowledged);
  }
});

withSignals("a live writer's file is left alone, even while it is stopped, and can be read", async () => {
  const directory = directoryWith();
  const path = join(directory, "one.warc.gz");
  const { child, done } = await startWriter(path, "a");
  process.kill(child.pid, "SIGSTOP");
  await sleep(50);
  const before = readFileSync(`${path}.open`);
  await fails(createArchive(path), "locked");
  const other = await createArchive(directory);
  await other.write(createRecord({ type: "resource", url: "x:y" }));
  await other.close();
  sameBytes(readFileSync(`${path}.open`), before);
  assert.ok((await collect((await openArchive(directory)).lookup("example.com", { match: "host" }))).length > 0);
  child.kill("SIGKILL");
  const { lines } = await done;

  const successors = await Promise.all(["b", "c", "d"].map((name) => start([...WRITER, directory, name, "20"]).done));
  assert.equal(
    successors.map(({ err, lines }) => [err, lines.length]),
    Array(3).fill(["", 20]),
  );
  await assertSound(directory, [...lines, ...successors.flatMap((one) => one.lines)]);
});

test("a torn last record is cut at any byte, and nothing else is", async () => {
  for (const [name, pack] of [
    ["a.warc.gz", gzip],
    ["a.warc", (part) => part],
  ]) {
    const [first, last] = [pack(record("a")), pack(record("b"))];
    for (let cut = 1; cut < last.length; cut += cut < 8 || cut > last.length - 10 ? 1 : 23) {
      const directory = directoryWith({
        [`${name}.open`]: bytes(first, last.subarray(0, cut)),
        [`${name}.cdxj.open`]: "",
      });
      const archive = await createArchive(directory);
      await archive.close();
      const isWhole = pack !== gzip && cut >= last.length - 4;
      sameBytes(readFileSync(join(directory, name)), isWhole ? bytes(first, last) : first, `cut at ${cut}`);
      assert.equal(
        [archive.recovered, readdirSync(directory).sort()],
        [[{ filename: name, cut: isWhole ? 0 : cut, damage: [] }], [name, `${name}.cdxj`]],
      );
    }
  }
});

test("damage in the middle, or in a whole last record, is reported and left", async () => {
  const parts = ["a", "b", "c"].map((name) => gzip(record(name)));
  for (const hit of [1, 2]) {
    const file = bytes(
      ...parts.map((part, index) => part.map((byte, at) => (index === hit && at === part.length - 6 ? ~byte : byte))),
    );
    const directory = directoryWith({
      "a.warc.gz.open": file,
      "junk.warc.gz.open": "not an archive",
      "a.warc.gz.cdxj.open": "",
      "junk.warc.gz.cdxj.open": "",
    });
    const reported = [];
    await (
      await createArchive(directory, { onDamage: ({ error }, filename) => reported.push(`${filename} ${error.code}`) })
    ).close();
    assert.equal(
      [reported.sort(), warcsIn(directory)],
      [
        ["a.warc.gz bad-gzip", "junk.warc.gz.open not-archive"],
        ["a.warc.gz", "junk.warc.gz.open"],
      ],
    );
    sameBytes(readFileSync(join(directory, "a.warc.gz")), file);
  }
});

test("a named file is appended to, unless it is something else", async () => {
  const path = join(
    directoryWith({ "a.warc.gz": bytes(gzip(record("old")), gzip(record("torn")).subarray(0, 40)) }),
    "a.warc.gz",
  );
  const archive = await createArchive(path);
  const place = await archive.write(createRecord({ type: "resource", url: "http://example.com/new" }));
  await archive.close();
  const { records } = await read(readFileSync(path));
  assert.equal(
    [records.map(nameOf), place],
    [["old", undefined, "new"], { filename: "a.warc.gz", offset: records[2].offset, length: records[2].length }],
  );

  for (const content of ["my notes", record("plain"), gzip("my notes"), gzip(bytes(record("a"), record("b")))]) {
    writeFileSync(path, content);
    await fails(createArchive(path));
    sameBytes(readFileSync(path), bytes(content));
  }
});

withSignals("a write that does not fit is rejected, and leaves a valid archive", async () => {
  const directory = directoryWith();
  const limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 400; exec "$@"', "sh", ...WRITER];
  const { err, lines } = await start([...limited, join(directory, "one.warc.gz"), "a", "60"]).done;
  assert.match(err, /^(write .*too large.*\n)+close .*too large.*\n$/);
  await assertSound(directory, lines);
  assert.is((await recordsIn(directory)).length, lines.length * 2);
});

test.run();
