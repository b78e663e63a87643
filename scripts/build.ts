// Builds dist/: a module and its types for each source file, which suits bundlers, and dist/bundled for Node and Deno.
import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { buildViewer } from "./build-viewer.ts";
import { bundleForNode } from "./bundle-node.ts";
import { packWasm } from "./pack-wasm.ts";

rmSync("dist", { recursive: true, force: true });
await packWasm(["src/platform", "dist/platform"]);
await bundleForNode({
  index: "src/index.ts",
  node: "src/node/index.ts",
  wacz: "src/wacz/index.ts",
  filters: "src/filters/index.ts",
  main: "src/cli/main.ts",
  "cli-worker": "src/cli/cli-worker.ts",
  "map-worker": "src/node/map-worker.ts",
});
copyFileSync("src/cli/warc-streams.cjs", "dist/bundled/warc-streams.cjs");
execFileSync(process.execPath, [createRequire(import.meta.url).resolve("typescript/bin/tsc")], { stdio: "inherit" });
await buildViewer();
