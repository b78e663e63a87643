import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const isDeno = "Deno" in globalThis;

/** Deno's own binary, so that a signal reaches it and not a wrapper. */
export const DENO = isDeno
  ? process.execPath
  : createRequire(import.meta.url)(resolve("node_modules/deno/install_api.cjs")).runInstall();
export const NODE_WITH_TSX = [process.execPath, "--expose-gc", "--import", "tsx"];
/** Runs a plain script in the runtime that the suite is in. */
export const THIS_RUNTIME = isDeno ? [DENO, "run", "-A"] : [process.execPath];

/** Where a program is: in the variable named after it, such as CHROMIUM, or on the PATH. */
export function findProgram(name: string) {
  const found =
    process.env[name.toUpperCase().replaceAll("-", "_")] ?? spawnSync("which", [name]).stdout.toString().trim();
  if (!found) throw new Error(`${name} is not installed; see .ci/run, or for a benchmark docs/performance.md`);
  return found;
}
