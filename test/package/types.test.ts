import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";

const PROGRAM = `
import { readWarc, recordingFetch, urlSource, WarcRecord, WarcWriter } from "warc-streams";
import "warc-streams/filters";
import { createArchive, createFile } from "warc-streams/node";
import "warc-streams/wacz";

await using archive = await createArchive("archives");
await using writer = new WarcWriter(createFile("a.warc.gz"));
await recordingFetch(archive)("https://example.com/");
await readWarc(urlSource(new URL("https://example.com/"), { headers: { a: "b" } })).pipeTo(writer.writable);
// @ts-expect-error
new WarcRecord();
// @ts-expect-error
urlSource(new URL("https://example.com/"), { headers: 1 });`;

for (const lib of ["es2022", "es2022,dom"]) {
  test(`the types hold under strict TypeScript with --lib ${lib}`, () => {
    mkdirSync(".cache", { recursive: true });
    writeFileSync(".cache/types.ts", PROGRAM);
    const flags = `--ignoreConfig --noEmit --strict --module nodenext --target es2022 --types node --lib ${lib}`;
    const { status, stdout } = spawnSync("node_modules/.bin/tsc", [...flags.split(" "), ".cache/types.ts"], {
      encoding: "utf8",
    });
    assert.is(status, 0, stdout);
  });
}

test("engines admits only versions of Node that have process.getBuiltinModule", () => {
  assert.is(JSON.parse(readFileSync("package.json", "utf8")).engines.node, "^20.16.0 || >=22.3.0");
});

test.run();
