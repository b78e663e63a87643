import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { build, type Plugin } from "esbuild";

/** In Node, loading a file costs more than parsing one: what browsers load lazily is joined in, but for the codecs. */
const joinLazyModules: Plugin = {
  name: "join-lazy-modules",
  setup(bundler) {
    bundler.onResolve({ filter: /generated\.js$/ }, ({ path }) => ({
      path: `../platform/${path.slice(2)}`,
      external: true,
    }));
    bundler.onLoad(
      { filter: /src[\\/]((platform|streams|members|warc|http|record)[\\/][^\\/]+|read\.ts)$/ },
      async ({ path }) => {
        const imports: string[] = [];
        const source = (await readFile(path, "utf8")).replace(
          /(?<!typeof )import\(("\.[^"]*(?<!portable|engines)\.ts")\)/g,
          (_, specifier) => {
            imports.push(`import * as joined${imports.length} from ${specifier};`);
            return `Promise.resolve(joined${imports.length - 1})`;
          },
        );
        return { contents: source + imports.join(""), loader: "ts" };
      },
    );
  },
};

/** esbuild makes a file of each set of modules that the same entries use. If every entry uses all, that is one file. */
const shareOneChunk: Plugin = {
  name: "share-one-chunk",
  setup(bundler) {
    const entries =
      /src[\\/](cli[\\/](commands[\\/]\w+|main|rules|cli-worker)|node[\\/](index|map-worker|worker-pool)|(wacz|filters)[\\/]index)\.ts$/;
    bundler.onLoad({ filter: entries }, async ({ path }) => {
      const needsNode = /cli|node/.test(path.slice(path.lastIndexOf("src")));
      const shared = ["src/index.ts", ...(needsNode ? ["src/node/index.ts"] : [])].map(
        (file) => `import ${JSON.stringify(resolve(file))};`,
      );
      return { contents: (await readFile(path, "utf8")) + shared.join(""), loader: "ts" };
    });
  },
};

/** Builds dist/bundled: the same code in a few files, which Node and Deno start in half the time. */
export async function bundleForNode(entryPoints: Record<string, string>): Promise<void> {
  const { dependencies } = JSON.parse(await readFile("package.json", "utf8"));
  await build({
    entryPoints,
    plugins: [joinLazyModules, shareOneChunk],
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
