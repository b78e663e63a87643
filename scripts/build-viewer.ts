import { createHash } from "node:crypto";
import { readFile, rm, writeFile } from "node:fs/promises";
import { type BuildOptions, build, type Plugin } from "esbuild";

const CODECS = ["brotli", "zstd"];

/** Only htmlparser2's tokenizer is used. Its serializer brings tables of entities that every worker would unpack. */
const tokenizerOnly: Plugin = {
  name: "tokenizer-only",
  setup(bundler) {
    bundler.onLoad({ filter: /dom-serializer/ }, () => ({ contents: "export default undefined;" }));
  },
};

async function bundle(entry: string, options: BuildOptions = {}): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    format: "iife",
    target: "es2022",
    ...options,
    plugins: [tokenizerOnly, ...(options.plugins ?? [])],
    write: false,
  });
  return outputFiles[0].text;
}

/** Leaves the codecs out of the worker. A module that exports `then` decides what its `import()` resolves to. */
const codecsOnDemand: Plugin = {
  name: "codecs-on-demand",
  setup(bundler) {
    bundler.onLoad({ filter: /-wasm\.generated\.js$/ }, ({ path }) => ({
      resolveDir: "src/viewer/worker",
      contents: `import { loadCodec } from "./codecs.ts";
        export const then = (...handlers) => loadCodec("${/(\w+)-wasm\.generated/.exec(path)?.[1]}").then(...handlers);`,
    }));
  },
};

/** In an inline script, "<!--" changes where the script ends. It occurs only in literals, where an escape means the same. */
function inline(script: string): string {
  if (/<\/script/i.test(script)) throw new Error("a viewer script holds text that would break its <script> tag");
  return script.replaceAll("<!--", "\\x3C!--");
}

/** Builds dist/viewer.html: one file that needs no other. */
export async function buildViewer(): Promise<void> {
  const worker = await bundle("src/viewer/worker/main.ts", { plugins: [codecsOnDemand] });
  const script = inline(await bundle("src/viewer/main.ts", { define: { WORKER_SCRIPT: JSON.stringify(worker) } }));
  const scripts = [`<script>${script}</script>`];
  for (const name of CODECS) {
    const codec = await bundle(`src/platform/${name}-wasm.generated.js`, { globalName: `${name}Codec` });
    scripts.push(`<script type="text/plain" id="${name}-codec">${inline(codec)}</script>`);
  }
  const parts: Record<string, string> = {
    "{script-hash}": `sha256-${createHash("sha256").update(script).digest("base64")}`,
    "<!-- styles -->": `<style>${await bundle("src/viewer/styles/index.css", { format: undefined, target: "chrome123" })}</style>`,
    "<!-- scripts -->": scripts.join("\n"),
  };
  const template = await readFile("src/viewer/index.html", "utf8");
  await writeFile(
    "dist/viewer.html",
    template.replace(/\{script-hash\}|<!-- \w+ -->/g, (mark) => parts[mark]),
  );
  // The compiler checks the viewer's modules, but nothing imports what it emits for them.
  await rm("dist/viewer", { recursive: true, force: true });
}
