// Runs test files in Node or Deno.
import { pathToFileURL } from "node:url";
import { runFiles } from "./run-files.ts";

await runFiles(process.argv.slice(2).map((path) => [path, () => import(pathToFileURL(path).href)]));
process.exit();
