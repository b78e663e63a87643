// npm run bench -- [SECTION...] [FILE.warc.gz] [--runs N]
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import * as capture from "./capture.ts";
import * as codec from "./codec.ts";
import * as content from "./content.ts";
import * as crawl from "./crawl.ts";
import { filters } from "./filters.ts";
import * as indexes from "./indexes.ts";
import { inputs } from "./inputs.ts";
import { settings } from "./measure.ts";
import * as scaling from "./scaling.ts";
import { table } from "./table.ts";
import { viewer } from "./viewer.ts";

const sections = { ...codec, ...indexes, ...capture, ...crawl, ...content, ...scaling, filters, viewer, table };
const USUAL = ["read", "browser", "write", "huge", "bundle"];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "3" }, "no-build": { type: "boolean" } },
});
settings.runs = Number(values.runs);
const named = positionals.filter((name) => name in sections);
const file = positionals.find((name) => !(name in sections));
if (file && !existsSync(file))
  throw new Error(`${file} is neither a file nor one of: ${Object.keys(sections).join(", ")}`);

if (!values["no-build"]) execSync("npm run --silent build", { stdio: "inherit" });
const path = file ?? (await inputs.pages());
console.log(
  `${cpus().length} cores (${cpus()[0].model}), Node ${process.version}\n\n| Job | Measured | Target |\n|---|---|---|`,
);
for (const name of named.length ? named : file ? USUAL.slice(0, 3) : USUAL) await sections[name](path);
