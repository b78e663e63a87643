import {
  appendFileSync,
  createReadStream,
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { gzipMembersToBytes, readRecordAt, readWarc, recordsToMembers } from "warc-streams";
import { createFile, openFile } from "warc-streams/node";
import { bytes, fails, gzip, inChunks, MiB, read, readAll, record, sleep } from "../support/archives.ts";
import { directoryWith } from "../support/command.ts";

const withDescriptors = existsSync("/proc/self/fd") ? test : test.skip;
/** The open files in a directory. A count of all descriptors would also grow when a helper thread starts. */
const openIn = (directory) =>
  readdirSync("/proc/self/fd")
    .map((name) => `/proc/self/fd/${name}`)
    .filter(existsSync)
    .map((link) => readlinkSync(link))
    .filter((path) => path.startsWith(realpathSync(directory)));
function collectEverything() {
  globalThis.gc();
  // In Deno, that can leave an object which nothing in the program holds.
  globalThis.gc({ type: "major", execution: "sync", flavor: "last-resort" });
}
const archiveOf = (...names) => bytes(...names.map((name) => gzip(record(name))));
const large = record("large", new Uint8Array(17 * MiB));

test("a file and a Node stream are sources, and leaving the loop destroys the stream", async () => {
  const path = join(directoryWith({ "a.warc.gz": archiveOf("a", "b") }), "a.warc.gz");
  for (const source of [await openFile(path), createReadStream(path)])
    assert.equal((await read(source)).names, ["a", "b"]);
  const open = new PassThrough();
  open.write(archiveOf("a"));
  for await (const _ of readWarc(open)) break;
  assert.ok(open.destroyed);
  await fails(openFile(directoryWith()), "invalid-argument");
});

test("a file may grow, but any other change is an error", async () => {
  const path = join(directoryWith({ f: archiveOf("a") }), "f");
  const source = await openFile(path);
  appendFileSync(path, archiveOf("b"));
  assert.equal((await read(source)).names, ["a"]);
  writeFileSync(path, archiveOf("x", "y", "z"));
  await fails(readRecordAt(source, 0), "source-changed");
  rmSync(path);
  await fails(readAll(source), "source-changed");
});

withDescriptors("sources hold no descriptor, and spools give theirs back when released or collected", async () => {
  const directory = directoryWith({ f: archiveOf("a", "b") });
  const readLarge = async () => (await readAll(inChunks(large, MiB), { spool: { directory } }))[0];
  for (let count = 0; count < 50; count++) await readWarc(await openFile(join(directory, "f"))).next();
  const held = await readLarge();
  assert.is(openIn(directory).length, 1);
  held.release();
  assert.equal([openIn(directory), readdirSync(directory)], [[], ["f"]]);
  await (async () => void (await readLarge()))();
  for (let tries = 0; openIn(directory).length && tries < 100; tries++) await sleep(20).then(collectEverything);
  assert.equal(openIn(directory), []);
});

test("a spool that cannot be made is a coded error", () =>
  fails(readAll(inChunks(large, MiB), { spool: { directory: "/no/such/place" }, recover: true }), "spool"));

test("createFile replaces nothing unasked, and keeps what came before an abort", async () => {
  const path = join(directoryWith(), "out");
  const cut = bytes(archiveOf("a", "b"), archiveOf("c").subarray(0, 30));
  await fails(
    readWarc(cut).pipeThrough(recordsToMembers()).pipeThrough(gzipMembersToBytes()).pipeTo(createFile(path)),
    "truncated",
  );
  assert.equal((await read(readFileSync(path))).names, ["a", "b"]);
  await fails(() => createFile(path), "EEXIST");
});

test.run();
