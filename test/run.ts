// Runs the suites: `tsx test/run.ts [TARGET...] [--only PATTERN]`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { runInBrowser } from "./support/browser-suite.ts";
import { DENO, NODE_WITH_TSX } from "./support/runtimes.ts";
import { startSite } from "./support/site.ts";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { only: { type: "string" } } });

function filesIn(...folders: string[]) {
  return folders
    .flatMap((folder) => readdirSync(`test/${folder}`).map((name) => `test/${folder}/${name}`))
    .filter((path) => path.endsWith(".test.ts") && new RegExp(values.only ?? "").test(path));
}

const site = await startSite();

async function runIn([command, ...args]: string[], files: string[], more = {}) {
  const env = { ...process.env, TEST_ORIGIN: site.origin, ...more };
  const child = spawn(command, [...args, "test/support/launch.ts", ...files], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  let output = "";
  child.stdout.on("data", (data) => {
    output += data;
    process.stdout.write(data);
  });
  const [code] = await once(child, "close");
  return code === 0 ? output : `${output}\nCRASHED`;
}

const PORTABLE = ["codec", "stages", "captures", "archive", "fetch", "filters", "content"];
const WITH_NODE = [...PORTABLE, "node", "cli"];
/** Tests import "warc-streams", which is the built package. This points it at src instead, as deno.json does. */
const ON_SOURCE = { TSX_TSCONFIG_PATH: "test/on-source.json" };

const targets: Record<string, () => Promise<string>> = {
  node: () => runIn(NODE_WITH_TSX, filesIn(...WITH_NODE, "platform")),
  // The command is always the built one.
  source: () => runIn(NODE_WITH_TSX, filesIn(...PORTABLE, "node", "layout"), ON_SOURCE),
  portable: () =>
    runIn([...NODE_WITH_TSX, "--import", "./test/support/hide-builtins.js"], filesIn(...PORTABLE), ON_SOURCE),
  // Commands and scripts that the tests start inherit the option.
  fallback: () =>
    runIn(NODE_WITH_TSX, filesIn(...WITH_NODE), {
      NODE_OPTIONS: `--import ${pathToFileURL("test/support/hide-kernel.js")}`,
    }),
  deno: () => runIn([DENO, "run", "-A", "--v8-flags=--expose-gc"], filesIn(...WITH_NODE, "platform")),
  chromium: () => runInBrowser("chromium", filesIn(...PORTABLE), site),
  firefox: () => runInBrowser("firefox-esr", filesIn(...PORTABLE), site),
  system: () => runIn(NODE_WITH_TSX, filesIn("viewer", "peers", "examples", "package")),
  spark: () => runIn(NODE_WITH_TSX, filesIn("spark")),
  samples: () => runIn(NODE_WITH_TSX, filesIn("samples")),
};

let passed = 0;
let failed = 0;
for (const name of positionals.length ? positionals : ["node", "source", "portable", "deno"]) {
  console.log(`\n== ${name}`);
  const output = await targets[name]();
  const [total, good] = ["Total", "Passed"].map((label) =>
    Number(new RegExp(`${label}: +(\\d+)`).exec(output)?.[1] ?? 0),
  );
  passed += good;
  failed += Math.max(total - good, total === 0 || output.endsWith("CRASHED") ? 1 : 0);
}
site.close();
console.log(`${passed} passed, ${failed} failed`);
process.exit(failed ? 1 : 0);
