import { readFile } from "node:fs/promises";
import { basename, relative, resolve } from "node:path";
import { build, type Plugin } from "esbuild";

const PORTABLE = ["src/index.ts"];
const WITH_NODE = [...PORTABLE, "src/node/index.ts"];

/** Each file of the bundle: its source, and the parts of the library that it shares with the others. */
const ENTRIES: Record<string, [source: string, shared: string[]]> = {
  index: ["src/index.ts", PORTABLE],
  wacz: ["src/archive/wacz/index.ts", PORTABLE],
  filters: ["src/filters/index.ts", PORTABLE],
  node: ["src/node/index.ts", WITH_NODE],
  content: ["src/content/index.ts", PORTABLE],
  crawl: ["src/node/crawl/index.ts", WITH_NODE],
  proxy: ["src/node/proxy/index.ts", WITH_NODE],
  main: ["src/cli/main.ts", WITH_NODE],
  "cli-worker": ["src/cli/cli-worker.ts", WITH_NODE],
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
    bundler.onResolve({ filter: /./ }, ({ kind, path, importer, resolveDir }) => {
      if (kind === "entry-point") return stub(...ENTRIES[path]);
      if (kind !== "dynamic-import" || !path.startsWith(".")) return undefined;
      return stub(resolve(resolveDir, path), /^(node|cli)\b/.test(relative("src", importer)) ? WITH_NODE : PORTABLE);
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
  const { dependencies } = JSON.parse(await readFile("package.json", "utf8"));
  await build({
    entryPoints: Object.keys(ENTRIES).map((name) => ({ in: name, out: name })),
    plugins: [stubs],
    ignoreAnnotations: true,
    external: ["node:*", ...Object.keys(dependencies).filter((name) => name !== "@noble/hashes")],
    bundle: true,
    splitting: true,
    platform: "neutral",
    format: "esm",
    target: "node20",
    outdir: "dist/bundled",
  });
}
