import { build } from "esbuild";

const CODECS = [
  { name: "brotli", module: "brotli-wasm/pkg.web/brotli_wasm", argument: "wasm", credit: "brotli-wasm, by Tim Perry" },
  {
    name: "zstd",
    module: "@structured-world/structured-zstd/simd/structured_zstd_wasm",
    argument: "{ module_or_path: wasm }",
    credit: "structured-zstd, by the Structured World Foundation",
  },
];

/** Packs each codec and its WebAssembly into one module, which needs no asset beside it and no Node import. */
export async function packWasm(outdirs: string[]): Promise<void> {
  for (const { name, module, argument, credit } of CODECS) {
    const contents = `
      import init from "./${module}.js";
      import wasm from "./${module}_bg.wasm";
      export * from "./${module}.js";
      export const load = () => init(${argument});`;
    const typesForDeno = `// @ts-self-types="./${name}-wasm.generated.d.ts"\n`;
    for (const outdir of outdirs) {
      await build({
        stdin: { resolveDir: "node_modules", contents },
        banner: { js: `${outdir.startsWith("src") ? typesForDeno : ""}/*! ${credit}, under the Apache License 2.0 */` },
        // Bundlers would take the unused default location for an asset.
        define: { "import.meta.url": '""' },
        loader: { ".wasm": "binary" },
        bundle: true,
        format: "esm",
        target: "es2022",
        outfile: `${outdir}/${name}-wasm.generated.js`,
      });
    }
  }
}
