import { spawnSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { openBenchPage } from "./browser.ts";
import { atLeastOf, inputs, largePages, packPages } from "./inputs.ts";
import {
  atMost,
  COMMAND,
  figure,
  job,
  medianRuns,
  NODE,
  PROGRAMS,
  race,
  row,
  runOnce,
  sameWork,
  timesFaster,
  WARCIO_COMMAND,
} from "./measure.ts";

const LARGE = 400e6;
const ONE_CORE = ["taskset", "-c", "0"];
const ours = (...args: string[]) => [job("ours"), ...args];
const warcio = (...args: string[]) => [job("warcio"), ...args];

/** The peer takes so much longer that it runs once. */
async function compare(what: string, program: string[], mine: string[], theirs: string[], target?: number) {
  const [result] = await race([[...program, ...mine]]);
  const peer = await runOnce([...program, ...theirs]);
  if (result.bytes) sameWork(result, peer);
  timesFaster(what, result, peer, target);
  return [result, peer];
}

export async function read(given: string) {
  const path = await atLeastOf(given, LARGE);
  const reading = (input: string) => [ours("read", "function", input), warcio("read", input)] as const;
  const [, peer] = await compare("`readWarc`, Node 20", NODE, ...reading(path), 9);
  for (const name of ["current Node", "Deno"])
    await compare(`\`readWarc\`, ${name}`, PROGRAMS[name], ...reading(path), 9);
  await compare("`readWarc` on one core", [...ONE_CORE, ...NODE], ...reading(path), 5.5);
  const [piped] = await race([[...NODE, ...ours("read", "stages", path)]]);
  sameWork(piped, peer);
  timesFaster("Five piped stages", piped, peer, 8);
  for (const name of ["400-byte records", "gzip, chunked bodies"])
    await compare(`\`readWarc\`, ${name}`, NODE, ...reading(await inputs[name]()), 6);
  if (spawnSync("libdeflate-gunzip", ["-V"]).status !== 0 || !path.endsWith(".gz")) return;
  const [limit] = await race([["libdeflate-gunzip", "-c", path]], { discard: true });
  row("`libdeflate-gunzip`: inflating alone, on one core", `${figure(limit.seconds)} s`);
}

export async function cdx(given: string) {
  for (const [what, input, targets] of [
    ["", given, [9, 15]],
    [", pages of 100 kB and more", await largePages(), [undefined, 25]],
  ]) {
    const path = await atLeastOf(input, LARGE);
    const results = await race(
      [[], ["--skim"]].map((flags) => [...NODE, COMMAND, "cdx", ...flags, path]),
      { discard: true },
    );
    const peer = await runOnce([...NODE, WARCIO_COMMAND, "cdx-index", path], { discard: true });
    for (const [index, name] of ["`cdx`", "`cdx --skim`"].entries())
      timesFaster(name + what, results[index], peer, targets[index]);
  }
}

export async function check(given: string) {
  const [pages, tiny] = [await atLeastOf(given, LARGE), await inputs["400-byte records"]()];
  for (const [what, command, path, target] of [
    ["`check`", [COMMAND, "check", pages], pages, 1.5],
    ["`filter` on 400-byte records", ours("filter", "function", tiny), tiny, 2],
  ]) {
    const [result, read] = await race([command, ours("read", "function", path)].map((args) => [...NODE, ...args]));
    atMost(`${what}, against \`readWarc\``, result.seconds / read.seconds, "times as long", target);
  }
}

export async function browser(given: string) {
  const page = await openBenchPage();
  const inPage = (name: string, path: string) =>
    medianRuns(["function", "warcio"].map((how) => () => page.run(name, how, path)));
  const [read, peer] = await inPage("read", await atLeastOf(given, 100e6));
  sameWork(read, peer);
  timesFaster("`readWarc` on a `File`, Chromium", read, peer, 12);
  const [written, byPeer] = await inPage("write", await packPages(given));
  timesFaster("Writing, Chromium", written, byPeer, 2.5);
  await page.close();
}

export async function write(path: string) {
  const pages = await packPages(path);
  const writing = [ours("write", "function", pages), warcio("write", pages)] as const;
  const [piped, peer] = await compare("Writing, piped into `WarcWriter`", NODE, ...writing, 7);
  atMost("Size written, against warcio.js", (piped.size / peer.size) * 100, "%", 102);
  timesFaster("Writing, each `write` awaited", await runOnce([...NODE, ...ours("write", "awaited", pages)]), peer);
  await compare("Writing, Deno", PROGRAMS.Deno, ...writing, 2.5);
}

export function huge() {
  const side = (name) => `"${NODE}" ${job("huge")} ${name}`;
  const { stderr } = spawnSync(`${side("write")} | ${side("read")}`, { shell: true, encoding: "utf8" });
  const [writing, reading] = stderr.split("\n").map(Number);
  atMost("Peak memory, writing 1 GiB from a stream", writing, "MiB", 200);
  atMost("Peak memory, reading it from a pipe", reading, "MiB", 200);
}

export async function bundle() {
  const stdin = { contents: 'export { readWarc } from "warc-streams";', resolveDir: "." };
  const { outputFiles, metafile } = await build({
    stdin,
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    outdir: "out",
    metafile: true,
    write: false,
  });
  const eager = new Set(["out/stdin.js"]);
  for (const name of eager)
    for (const { path, kind } of metafile.outputs[name].imports) if (kind === "import-statement") eager.add(path);
  const code = outputFiles
    .filter(({ path }) => [...eager].some((name) => path.endsWith(name)))
    .map(({ contents }) => contents);
  atMost(
    "Browser bundle of `readWarc`, gzipped, with the inflater",
    gzipSync(Buffer.concat(code), { level: 9 }).length / 1000,
    "kB",
    30,
  );
}
