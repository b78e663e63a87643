import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { mapRecords } from "warc-streams/node";
import { bytes, collect, fails, gzip, noise, record, sameBytes } from "../support/archives.ts";
import { directoryWith, warcStreams } from "../support/command.ts";

const nested = bytes(...Array.from({ length: 8 }, (_, index) => gzip(record("phantom", noise(2000, index)))));
const members = Array.from({ length: 300 }, (_, index) =>
  gzip(record(index, index % 2 ? nested : noise(15_000, index)), index % 3),
);
const file = bytes(...members);
const files = { "a.warc.gz": file, "b.warc": bytes(record("plain")), "c.warc.gz": bytes(...members.slice(0, 100)) };

test("several jobs give the output of one, in its order, also where there is damage", async () => {
  for (const flipped of [undefined, file.length >> 1, (file.length >> 2) + 9000]) {
    const directory = directoryWith({ ...files, "a.warc.gz": file.map((byte, at) => (at === flipped ? ~byte : byte)) });
    for (const command of ["cdx .", "check .", "stats --json .", "recompress . -o - --level 1"]) {
      const [one, three] = await Promise.all([1, 3].map((jobs) => warcStreams(directory, `${command} --jobs ${jobs}`)));
      assert.equal([three.code, three.err], [flipped ? 1 : 0, one.err], command);
      sameBytes(three.bytes, one.bytes, command);
    }
  }
});

test("--range gives each record once", async () => {
  const directory = directoryWith(files);
  const parts = await Promise.all(
    ["0-1000000", "1000000-1000001", "1000001-"].map((range) =>
      warcStreams(directory, `cdx a.warc.gz --range ${range}`),
    ),
  );
  assert.is(parts.map(({ out }) => out).join(""), (await warcStreams(directory, "cdx a.warc.gz")).out);
  assert.match((await warcStreams(directory, "cdx b.warc --range 0-9")).err, "cannot be split safely");
});

test("mapRecords runs a module on other threads, and keeps the order", async () => {
  const directory = directoryWith({
    ...files,
    "name.mjs":
      'import { isMainThread } from "node:worker_threads"; export default (record) => (record.url.endsWith("7") ? undefined : [record.url, isMainThread]);',
    "throws.mjs":
      'export default (record) => { if (record.url.endsWith("/250")) throw new RangeError("mine"); return 1; };',
  });
  const [one, two] = await Promise.all(
    [1, 2].map((jobs) => collect(mapRecords(directory, join(directory, "name.mjs"), { jobs }))),
  );
  assert.equal(
    [one.length, two.map(([url]) => url), two.some(([, isMain]) => isMain)],
    [361, one.map(([url]) => url), false],
  );
  let before = 0;
  const error = await fails(async () => {
    for await (const count of mapRecords(directory, join(directory, "throws.mjs"), { jobs: 2 })) before += count;
  });
  assert.equal([error instanceof RangeError, before], [true, 250]);
});

test.run();
