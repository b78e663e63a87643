// Builds dist/: a module and its types for each source file, which suits bundlers, and dist/bundled for Node and Deno.
import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { buildKernel } from "./build-kernel.ts";
import { buildViewer } from "./build-viewer.ts";
import { bundleForNode } from "./bundle-node.ts";
import { packLibraries } from "./pack-libraries.ts";

rmSync("dist", { recursive: true, force: true });
await packLibraries(["src/platform", "dist/platform"]);
await buildKernel(["src/platform", "dist/platform"]);
await bundleForNode();
copyFileSync("src/cli/warc-streams.cjs", "dist/bundled/warc-streams.cjs");
execFileSync(process.execPath, [createRequire(import.meta.url).resolve("typescript/bin/tsc")], { stdio: "inherit" });
await buildViewer();
