import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { directoryWith } from "../support/command.ts";
import { DENO } from "../support/runtimes.ts";

const PROGRAM = `
import { createServer } from "node:http";
import { readWarc, recordingFetch, type WarcRecord, WarcWriter } from "warc-streams";
import { uniqueUrls } from "warc-streams/filters";
import { createFile, openFile } from "warc-streams/node";
import { createWacz } from "warc-streams/wacz";

const server = createServer((_, response) => response.end("round trip")).listen(0, "127.0.0.1");
await new Promise((listening) => server.on("listening", listening));
const writer = new WarcWriter(createFile("a.warc.zst", { overwrite: true }), { compression: "zstd" });
await recordingFetch(writer)("http://127.0.0.1:" + Object(server.address()).port);
await writer.close();
server.close().closeAllConnections();
const records: WarcRecord[] = [];
for await (const record of readWarc(await openFile("a.warc.zst"))) records.push(record);
console.log(await records[1].body.text(), typeof createWacz, typeof uniqueUrls);`;

const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });

function installed(from) {
  const directory = directoryWith({ "package.json": '{"type":"module"}', "main.ts": PROGRAM });
  run(directory, "npm", "install", from);
  const types = ["--types", "node", "--typeRoots", resolve("node_modules/@types")];
  run(
    directory,
    resolve("node_modules/.bin/tsc"),
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    ...types,
    "main.ts",
  );
  for (const runtime of [[process.execPath], [DENO, "run", "-A"]])
    assert.is(run(directory, ...runtime, "main.js"), "round trip function function\n");
  assert.match(run(directory, "node_modules/.bin/warc-streams", "ls", "a.warc.zst"), "response");
}

// These see the last commit, not the working tree.
const clone = directoryWith();

test("npm start works in a fresh clone", () => {
  run(".", "git", "clone", "--quiet", ".", clone);
  run(clone, "npm", "ci");
  assert.match(run(clone, "npm", "start"), "Tide tables");
});

test("the tarball installs, type-checks and runs", () => {
  const target = directoryWith();
  run(clone, "npm", "pack", "--ignore-scripts", "--pack-destination", target);
  installed(join(target, readdirSync(target)[0]));
});

test("a git URL does too", () => installed(`git+${pathToFileURL(clone)}`));

test.run();
