import { readFile } from "node:fs/promises";
import { basename, relative, resolve, sep } from "node:path";
import { build, type Plugin } from "esbuild";

const { dependencies } = JSON.parse(await readFile("package.json", "utf8"));
const external = ["node:*", ...Object.keys(dependencies).filter((name) => name !== "@noble/hashes")];

/** The files, and all of ours that they import, but not lazily. */
async function withImports(files: string[]): Promise<string[]> {
  const options = { bundle: true, metafile: true, write: false, outdir: "dist", format: "esm" } as const;
  const { metafile } = await build({ ...options, entryPoints: files, external: [...external, "*.generated.js"] });
  const found = new Set(files);
  for (const file of found)
    for (const { path, kind, external } of metafile.inputs[file].imports)
      if (kind === "import-statement" && !external) found.add(path);
  return [...found].filter((file) => file.startsWith("src/"));
}

const needsNode = (file: string) => /^src\/(node|cli)\//.test(file);
/** These are often run on a small file, where the start is all their time. So they load only what they use. */
const LISTINGS = ["ls", "index", "stats", "cdx", "check"].map((name) => `src/cli/commands/${name}.ts`);
const COMMAND = await withImports([...LISTINGS, "src/codec/skim/skimmer.ts", "src/codec/http/decode.ts"]);
const CODEC = COMMAND.filter((file) => !needsNode(file));
const PORTABLE = [...CODEC, "src/index.ts"];
const WITH_NODE = [...PORTABLE, ...COMMAND.filter((file) => file.startsWith("src/node/")), "src/node/index.ts"];

/** What a module that is loaded lazily shares with the rest. */
function sharedBy(file: string, importer: string): string[] {
  if (LISTINGS.includes(file)) return COMMAND;
  if (/^src\/(codec|io|platform)\//.test(file)) return CODEC;
  if (importer.startsWith("src/cli/")) return [...COMMAND, ...WITH_NODE];
  return needsNode(importer) ? WITH_NODE : PORTABLE;
}

/** Each file of the bundle: its source, and the parts of the library that it shares with the others. */
const ENTRIES: Record<string, [source: string, shared: string[]]> = {
  index: ["src/index.ts", PORTABLE],
  wacz: ["src/archive/wacz/index.ts", PORTABLE],
  filters: ["src/filters/index.ts", PORTABLE],
  node: ["src/node/index.ts", WITH_NODE],
  content: ["src/content/index.ts", PORTABLE],
  crawl: ["src/node/crawl/index.ts", WITH_NODE],
  proxy: ["src/node/proxy/index.ts", WITH_NODE],
  main: ["src/cli/main.ts", COMMAND],
  "cli-worker": ["src/cli/cli-worker.ts", COMMAND],
  "link-worker": ["src/node/crawl/link-worker.ts", PORTABLE],
  "map-worker": ["src/node/threads/map-worker.ts", WITH_NODE],
};

/**
 * esbuild makes a file of each set of modules that the same entries use, and in Node, loading a file costs more than
 * parsing one. So each entry, and each module that is loaded lazily, is a stub that uses all that is shared.
 */
const stubs: Plugin = {
  name: "stubs",
  setup(bundler) {
    const stub = (source: string, shared: string[]) => ({
      path: resolve(source),
      namespace: "stub",
      pluginData: shared,
    });
    bundler.onResolve({ filter: /(-wasm|encodings.*)\.generated\.js$/ }, ({ path }) => ({
      path: `../platform/${basename(path)}`,
      external: true,
    }));
    bundler.onResolve({ filter: /./ }, ({ kind, path, importer, resolveDir, namespace }) => {
      // Or else the imports of a stub would be dropped as unused.
      if (namespace === "stub") return { path, namespace: "file", sideEffects: true };
      if (kind === "entry-point") return stub(...ENTRIES[path]);
      if (kind !== "dynamic-import" || !path.startsWith(".")) return undefined;
      const [file, from] = [resolve(resolveDir, path), importer].map((name) =>
        relative(".", name).replaceAll(sep, "/"),
      );
      return stub(file, sharedBy(file, from));
    });
    bundler.onLoad({ filter: /./, namespace: "stub" }, ({ path, pluginData }) => ({
      resolveDir: ".",
      contents: [
        ...pluginData.map((shared: string) => `import ${JSON.stringify(resolve(shared))};`),
        `export * from ${JSON.stringify(path)};`,
      ].join("\n"),
    }));
  },
};

/** Builds dist/bundled: the same code in a few files, which Node and Deno start in half the time. */
export async function bundleForNode(): Promise<void> {
  await build({
    entryPoints: Object.keys(ENTRIES).map((name) => ({ in: name, out: name })),
    plugins: [stubs],
    external,
    bundle: true,
    splitting: true,
    platform: "neutral",
    format: "esm",
    target: "node20",
    outdir: "dist/bundled",
  });
}
