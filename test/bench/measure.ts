import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { DENO } from "../support/runtimes.ts";

export const settings = { runs: 3 };
export const NODE = [process.execPath];
export const CURRENT_NODE = process.env.CURRENT_NODE ?? ".cache/node/bin/node";
export const PROGRAMS = {
  "Node 20": NODE,
  "current Node": [CURRENT_NODE],
  Deno: [DENO, "run", "-A", "--import-map", "test/bench/built.json"],
};
export const COMMAND = "dist/bundled/warc-streams.cjs";
export const WARCIO_COMMAND = "node_modules/warcio/dist/cli.js";
export const job = (name: string) => `test/bench/jobs/${name}.js`;

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Times one whole process. A job prints one line of JSON, which is merged into the result, or has its `lines` counted. */
export async function runOnce(
  [command, ...args]: string[],
  { discard = false, lines = false, env = {}, alsoAccepts = 0 } = {},
) {
  const start = performance.now();
  const child = spawn(command, args, {
    stdio: ["ignore", discard ? openSync("/dev/null", "w") : "pipe", "pipe"],
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...env },
  });
  const output = { stdout: "", stderr: "" };
  let count = 0;
  child.stderr.on("data", (data) => (output.stderr += data));
  child.stdout?.on("data", (data) => {
    if (!lines) output.stdout += data;
    else for (let at = data.indexOf(10); at >= 0; at = data.indexOf(10, at + 1)) count++;
  });
  const [code] = await once(child, "close");
  const seconds = (performance.now() - start) / 1000;
  if (code !== 0 && code !== alsoAccepts)
    throw new Error(`${args.join(" ")} ended with ${code}: ${output.stderr.slice(-500)}`);
  return {
    seconds,
    ...(lines && { lines: count }),
    ...(output.stdout.startsWith("{") ? JSON.parse(output.stdout.split("\n")[0]) : {}),
  };
}

/** Does the jobs in turn, several times over, and gives each one's median run. */
export async function medianRuns(jobs, runs = settings.runs) {
  const results = jobs.map(() => []);
  for (let round = 0; round < runs; round++) {
    for (const [index, run] of jobs.entries()) results[index].push(await run());
  }
  return results.map((all) => all.toSorted((a, b) => a.seconds - b.seconds)[all.length >> 1]);
}

/** The same for commands. */
export const race = (commands: string[][], options?, runs?: number) =>
  medianRuns(
    commands.map((command) => () => runOnce(command, options)),
    runs,
  );

/** Speeds may be compared only when both sides did the same work. */
export function sameWork(ours, peer) {
  if (ours.records !== peer.records || ours.bytes !== peer.bytes)
    throw new Error(`${JSON.stringify(ours)} differs from ${JSON.stringify(peer)}`);
}

export const figure = (value: number) =>
  value >= 1000 ? Math.round(value).toLocaleString("en") : `${Number(value.toPrecision(3))}`;

export function row(what: string, measured: string, target = "", met?: boolean) {
  console.log(`| ${what} | ${measured} | ${target}${met === false ? " (missed)" : ""} |`);
}

export function timesFaster(what: string, ours, peer, target?: number) {
  const ratio = peer.seconds / ours.seconds;
  row(
    what,
    `${figure(ours.seconds)} s against ${figure(peer.seconds)} s: ${ratio.toFixed(1)} times`,
    target ? `${target} times` : "",
    !target || ratio >= target,
  );
}

export function atMost(what: string, value: number, unit: string, limit: number) {
  row(what, `${figure(value)} ${unit}`, `at most ${figure(limit)} ${unit}`, value <= limit);
}

export function atLeast(what: string, value: number, unit: string, floor: number) {
  row(what, `${figure(value)} ${unit}`, `at least ${figure(floor)} ${unit}`, value >= floor);
}
