// Builds dist/: a few bundled modules, which start faster than many small ones, and their type declarations.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { createRequire } from "node:module";
import { build } from "esbuild";

/** Packs a wasm-bindgen module and its WebAssembly into one file that needs no asset and no Node import. */
async function pack(name: string, folder: string, module: string, init: string, credit: string) {
  const contents = `
    import init from "./${module}.js";
    import wasm from "./${module}_bg.wasm";
    export * from "./${module}.js";
    export const load = () => ${init};`;
  await build({
    stdin: { resolveDir: `node_modules/${folder}`, contents },
    banner: { js: `/*! ${credit}, under the Apache License 2.0 */` },
    // Bundlers would take the unused default location for an asset.
    define: { "import.meta.url": '""' },
    loader: { ".wasm": "binary" },
    bundle: true,
    format: "esm",
    target: "es2022",
    outfile: `src/platform/${name}-wasm.generated.js`,
  });
}

await pack("brotli", "brotli-wasm/pkg.web", "brotli_wasm", "init(wasm)", "brotli-wasm, by Tim Perry");
await pack(
  "zstd",
  "@structured-world/structured-zstd/simd",
  "structured_zstd_wasm",
  "init({ module_or_path: wasm })",
  "structured-zstd, by the Structured World Foundation",
);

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
