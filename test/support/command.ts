import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { readAll } from "./archives.ts";
import { THIS_RUNTIME } from "./runtimes.ts";

export const COMMAND = [...THIS_RUNTIME, resolve("dist/bundled/warc-streams.cjs")];

const root = mkdtempSync(join(tmpdir(), "warc-streams-test-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

/** A new directory with these files in it. It goes when the tests end. */
export function directoryWith(files = {}) {
  const directory = mkdtempSync(join(root, "d"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(directory, name), content);
  return directory;
}

/** Starts a program. `done` gives its exit code and what it printed. */
export function start([program, ...args], { input = undefined, ...options } = {}) {
  const child = spawn(program, args, options);
  child.stdin.on("error", () => {}).end(input);
  const done = Promise.all([once(child, "close"), buffer(child.stdout), buffer(child.stderr)]).then(
    ([[code], bytes, errors]) => ({
      code,
      bytes,
      out: bytes.toString(),
      err: errors.toString(),
      lines: bytes.toString().split("\n").slice(0, -1),
    }),
  );
  return { child, done };
}

/** Runs the built command, in the runtime that the suite is in. */
export const warcStreams = (cwd, args, options = {}) =>
  start([...COMMAND, ...(typeof args === "string" ? args.split(" ") : args)], { cwd, ...options }).done;

export const warcsIn = (directory) =>
  readdirSync(directory)
    .filter((name) => /^[^.].*\.warc(\.gz|\.zst)?(\.open)?$/.test(name))
    .sort();

/** The records of a directory's archives, in order, less the warcinfo ones. */
export async function recordsIn(directory) {
  const files = await Promise.all(warcsIn(directory).map((name) => readAll(readFileSync(join(directory, name)))));
  return files.flat().filter(({ type }) => type !== "warcinfo");
}

/** Runs a module that has the package's exports and `args` in scope. */
export function startScript(source, args = [], options = {}) {
  const [index, node] = ["index", "node"].map((name) => pathToFileURL(resolve(`dist/bundled/${name}.js`)));
  const head = `const args = ${JSON.stringify(args)};
    const { createRecord, readWarc, recordingFetch, WarcWriter } = await import("${index}");
    const { createArchive, createFile, openArchive, prune } = await import("${node}");`;
  const command = [...THIS_RUNTIME, join(directoryWith({ "script.mjs": `${head}\n${source}` }), "script.mjs")];
  return start(command, options);
}
