// Builds dist/: a few bundled modules, which start faster than many small ones, and their type declarations.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { createRequire } from "node:module";
import { build } from "esbuild";

const ZSTD = "node_modules/@structured-world/structured-zstd";

await build({
  stdin: {
    resolveDir: `${ZSTD}/simd`,
    contents: `
      import init from "./structured_zstd_wasm.js";
      import wasm from "./structured_zstd_wasm_bg.wasm";
      export * from "./structured_zstd_wasm.js";
      export const load = () => init({ module_or_path: wasm });`,
  },
  banner: { js: "/*! structured-zstd, Copyright Structured World Foundation, under the Apache License 2.0 */" },
  // Bundlers would take the unused default location for an asset.
  define: { "import.meta.url": '""' },
  loader: { ".wasm": "binary" },
  bundle: true,
  format: "esm",
  target: "es2022",
  outfile: "src/platform/zstd-wasm.generated.js",
});

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/index.ts", "src/node/index.ts"],
  bundle: true,
  splitting: true,
  packages: "external",
  platform: "neutral",
  format: "esm",
  target: "es2022",
  outbase: "src",
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
});
execFileSync(process.execPath, [createRequire(import.meta.url).resolve("typescript/bin/tsc")], { stdio: "inherit" });
