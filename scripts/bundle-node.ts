import { readFile } from "node:fs/promises";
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
          /(?<!typeof )import\(("\.[^"]*(?<!portable)\.ts")\)/g,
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

/** Builds dist/bundled: the same code in a few files, which Node and Deno start in half the time. */
export async function bundleForNode(entryPoints: Record<string, string>): Promise<void> {
  const { dependencies } = JSON.parse(await readFile("package.json", "utf8"));
  await build({
    entryPoints,
    plugins: [joinLazyModules],
    external: ["node:*", ...Object.keys(dependencies).filter((name) => name !== "@noble/hashes")],
    bundle: true,
    splitting: true,
    platform: "neutral",
    format: "esm",
    target: "node20",
    outdir: "dist/bundled",
  });
}
