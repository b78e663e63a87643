import { spawnSync } from "node:child_process";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { openBenchPage } from "./browser.ts";
import { packPages } from "./inputs.ts";
import { atMost, COMMAND, figure, job, NODE, race, row, sameWork, timesFaster } from "./measure.ts";

export async function read(path: string) {
  const ours = (how) => [...NODE, job("ours"), "read", how, path];
  const [fused, piped, peer] = await race([ours("function"), ours("stages"), [...NODE, job("warcio"), "read", path]]);
  for (const result of [fused, piped]) sameWork(result, peer);
  timesFaster("`readWarc`, Node", fused, peer, 7);
  timesFaster("Five piped stages, Node", piped, peer, 5);
  if (spawnSync("libdeflate-gunzip", ["-V"]).status !== 0 || !path.endsWith(".gz")) return;
  const [limit] = await race([["libdeflate-gunzip", "-c", path]], { discard: true });
  row("`libdeflate-gunzip`: inflating alone, on one core", `${figure(limit.seconds)} s`);
}

export async function check(path: string) {
  const [checked, read] = await race([
    [...NODE, COMMAND, "check", path],
    [...NODE, job("ours"), "read", "function", path],
  ]);
  atMost("`check`, against `readWarc`", checked.seconds / read.seconds, "times as long", 2);
}

export async function browser(path: string) {
  const page = await openBenchPage();
  const [ours, peer] = [await page.run("read", "function", path), await page.run("read", "warcio", path)];
  await page.close();
  sameWork(ours, peer);
  timesFaster("`readWarc` on a `File`, Chromium", ours, peer, 6);
}

export async function write(path: string) {
  const pages = await packPages(path);
  const ours = (how) => [...NODE, job("ours"), "write", how, pages];
  const [piped, awaited, peer] = await race([
    ours("function"),
    ours("awaited"),
    [...NODE, job("warcio"), "write", pages],
  ]);
  timesFaster("Writing, piped into `WarcWriter`", piped, peer, 5);
  timesFaster("Writing, each `write` awaited", awaited, peer);
  atMost("Size written, against warcio.js", (piped.size / peer.size) * 100, "%", 100);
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
    "Browser bundle of `readWarc`, gzipped, less lazy codecs",
    gzipSync(Buffer.concat(code), { level: 9 }).length / 1000,
    "kB",
    30,
  );
}
