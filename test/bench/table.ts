// Each job, through each interface, in each runtime, on each kind of input. TABLE_JOBS and TABLE_INPUTS narrow it.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { openBenchPage } from "./browser.ts";
import { CACHE, inputs, packPages, placesIn } from "./inputs.ts";
import { COMMAND, CURRENT_NODE, figure, job, medianRuns, PROGRAMS, runOnce, sameWork } from "./measure.ts";
import { withServer } from "./server.ts";

const RUNTIMES = { ...PROGRAMS, Chromium: undefined };

/** The jobs that start from bodies take about this many bytes of each input. */
const SAMPLE = 40e6;
const OUTPUT = `${CACHE}/output`;

/** `peer` is what the job is compared with; `command` gives the command line that does it. */
const JOBS = {
  read: { peer: "warcio", command: (path) => ["stats", path] },
  write: { peer: "warcio" },
  check: { command: (path) => ["check", path] },
  cdx: { peer: "warcio", command: (path) => ["cdx", path] },
  lookup: {
    peer: "warcio",
    only: ["function"],
    command: (path, places) => ["extract", path, `${places[0][0]}`, "--headers"],
  },
  capture: {
    peer: "plain",
    only: ["function"],
    command: () => ["fetch", "-i", `${CACHE}/urls`, "-o", OUTPUT, "-c", "16"],
  },
  filter: { command: (path) => ["filter", path, "--status", "2xx", "--unique-urls", "--dry-run"] },
};

/** No cell may be slower than warcio.js by more seconds than this. */
const TOLERANCE = 0.01;

/** One run of a short job varies by more than the tolerance, so its median counts. */
const SHORT = { seconds: 0.25, runs: 7 };

const wanted =
  (variable: string) =>
  ([name]: [string, unknown]) =>
    new RegExp(process.env[variable] ?? "").test(name);

async function timeCells(name: string, input: string, path: string, extra, page) {
  const { peer, only = ["function", "stages"], command } = JOBS[name];
  const cells: string[] = [];
  for (const [_runtime, program] of Object.entries(RUNTIMES)) {
    const json = extra ? [JSON.stringify(extra)] : [];
    const once = (how) =>
      program
        ? runOnce([...program, ...(how === "warcio" ? [job("warcio"), name] : [job("ours"), name, how]), path, ...json])
        : page.run(name, how, path, extra);
    async function run(how) {
      const first = await once(how);
      return first.seconds < SHORT.seconds ? (await medianRuns([() => once(how)], SHORT.runs))[0] : first;
    }
    // warcio.js cannot read zstd.
    const other = peer && !(peer === "warcio" && path.endsWith(".zst")) ? await run(peer) : undefined;
    const times: string[] = [];
    for (const how of only) {
      const ours = await run(how);
      if (other && name !== "cdx") sameWork(ours, other);
      const ratio = other && other.seconds / ours.seconds;
      times.push(
        figure(ours.seconds) +
          (ratio
            ? ` (${ratio.toFixed(1)}×${peer === "warcio" && ours.seconds > other.seconds + TOLERANCE ? "!" : ""})`
            : ""),
      );
    }
    rmSync(OUTPUT, { recursive: true, force: true });
    if (program && command)
      times.push(figure((await runOnce([...program, COMMAND, ...command(path, extra)], { discard: true })).seconds));
    cells.push(times.join(" / "));
  }
  console.log(`| ${input} | ${cells.join(" | ")} |`);
}

export async function table() {
  if (!existsSync(CURRENT_NODE))
    throw new Error("set CURRENT_NODE to a current Node, or run .ci/run, which installs one");
  const page = await openBenchPage();
  for (const [name, { only = ["function", "stages"], command }] of Object.entries(JOBS).filter(wanted("TABLE_JOBS"))) {
    console.log(`\n### ${name}: ${[...only, ...(command ? ["command"] : [])].join(" / ")}\n`);
    console.log(`| Input | ${Object.keys(RUNTIMES).join(" | ")} |\n|---|---|---|---|---|`);
    for (const [input, build] of Object.entries(inputs).filter(wanted("TABLE_INPUTS"))) {
      const path = await build();
      if (name === "lookup") await timeCells(name, input, path, await placesIn(path, 1000), page);
      else if (name !== "write" && name !== "capture") await timeCells(name, input, path, undefined, page);
      // These start from bodies, which are the same however the pages are compressed.
      else if (/\.warc/.test(input)) continue;
      else if (name === "write") await timeCells(name, input, await packPages(path, SAMPLE), undefined, page);
      else {
        const pages = await packPages(path, SAMPLE);
        await withServer(pages, "stored", ({ origin, count }) => {
          const site = { origin, count: Math.min(count, 2000) };
          writeFileSync(
            `${CACHE}/urls`,
            Array.from({ length: site.count }, (_, number) => `${origin}/${number}\n`).join(""),
          );
          return timeCells(name, input, pages, site, page);
        });
      }
    }
  }
  await page.close();
}
