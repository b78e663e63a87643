import { build, type Plugin } from "esbuild";

interface Library {
  /** It becomes NAME.generated.js. */
  name: string;
  contents: string;
  credit: string;
  plugins?: Plugin[];
}

const withWasm = (module: string, loading: string) => `
  import init, * as glue from "./${module}.js";
  import wasm from "./${module}_bg.wasm";
  export * from "./${module}.js";
  export const load = async () => ${loading};`;

/** The sniffer needs only the names of encodings, not the tables that come with them. */
const withoutTables: Plugin = {
  name: "without-tables",
  setup(bundler) {
    bundler.onResolve({ filter: /^@exodus\/bytes\/encoding\.js$/ }, ({ kind, resolveDir }) =>
      bundler.resolve("@exodus/bytes/encoding-lite.js", { kind, resolveDir }),
    );
  },
};

const LIBRARIES: Library[] = [
  {
    name: "brotli-wasm",
    contents: withWasm("brotli-wasm/pkg.web/brotli_wasm", "init(wasm)"),
    credit: "brotli-wasm, by Tim Perry, under the Apache License 2.0",
  },
  {
    name: "zstd-wasm",
    // Its `init` looks at `Response`, which makes Node load all of `fetch`.
    contents: withWasm(
      "@structured-world/structured-zstd/simd/structured_zstd_wasm",
      "glue.initSync({ module: await WebAssembly.compile(wasm) })",
    ),
    credit: "structured-zstd, by the Structured World Foundation, under the Apache License 2.0",
  },
  {
    name: "encodings",
    contents: `
      export { ResultType, Sniffer } from "encoding-sniffer/sniffer";
      export { labelToName, legacyHookDecode, TextDecoder } from "@exodus/bytes/encoding-lite.js";`,
    credit: "encoding-sniffer, by Felix Boehm, and @exodus/bytes, by Exodus Movement, under the MIT License",
    plugins: [withoutTables],
  },
  {
    name: "encodings-cjk",
    contents: `
      export { legacyHookDecode, TextDecoder } from "@exodus/bytes/encoding.js";
      export { percentEncodeAfterEncoding } from "@exodus/bytes/whatwg.js";`,
    credit: "@exodus/bytes, by Exodus Movement, under the MIT License",
  },
];

/** Packs each library that is loaded lazily into one module, which needs no asset beside it and no Node import. */
export async function packLibraries(outdirs: string[]): Promise<void> {
  for (const { name, contents, credit, plugins } of LIBRARIES) {
    const typesForDeno = `// @ts-self-types="./${name}.generated.d.ts"\n`;
    for (const outdir of outdirs) {
      await build({
        stdin: { resolveDir: "node_modules", contents },
        banner: { js: `${outdir.startsWith("src") ? typesForDeno : ""}/*! ${credit} */` },
        // Bundlers would take the unused default location for an asset.
        define: { "import.meta.url": '""' },
        loader: { ".wasm": "binary" },
        plugins,
        bundle: true,
        platform: "neutral",
        format: "esm",
        target: "es2022",
        outfile: `${outdir}/${name}.generated.js`,
      });
    }
  }
}
