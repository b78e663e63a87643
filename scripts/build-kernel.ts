import { mkdir, writeFile } from "node:fs/promises";
import { main as compile } from "assemblyscript/asc";
import { build } from "esbuild";
import { DEFLATER_MEMORY, INFLATER_MEMORY, INPUT, PLAIN, STATE, STATE_SIZE } from "../src/platform/kernel/layout.ts";

const PAGE = 64 << 10;

/** Each module's memory, and where its callers' part of that starts. The compiler puts the tables before it. */
const MODULES = { inflater: [INFLATER_MEMORY, INPUT], deflater: [DEFLATER_MEMORY, PLAIN] };

async function compileModule(name: string, [size, tablesEnd]: number[]): Promise<Uint8Array> {
  const pages = `${Math.ceil(size / PAGE)}`;
  const files: Record<string, Uint8Array | string> = {};
  const options = `-O3 --converge --noAssert --runtime stub --enable simd --use abort= --zeroFilledMemory
    --initialMemory ${pages} --maximumMemory ${pages} --memoryBase ${STATE + STATE_SIZE} --outFile wasm`;
  const { error, stderr } = await compile([`src/platform/kernel/assembly/${name}.ts`, ...options.split(/\s+/)], {
    writeFile: (file, content) => {
      files[file] = content;
    },
  });
  if (error) throw new Error(`${error.message}\n${stderr}`);
  const binary = files.wasm as Uint8Array<ArrayBuffer>;
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(binary));
  if ((exports.tablesEnd as () => number)() > tablesEnd) throw new Error(`the tables of the ${name} overlap its input`);
  return binary;
}

/** Builds the kernel, and the script of its helper threads, into modules that hold them as text. Bundlers then need no asset. */
export async function buildKernel(outdirs: string[]): Promise<void> {
  async function writeText(name: string, text: string) {
    for (const outdir of outdirs) {
      await mkdir(outdir, { recursive: true });
      await writeFile(`${outdir}/${name}.generated.js`, `export default ${JSON.stringify(text)};\n`);
    }
  }
  for (const [name, layout] of Object.entries(MODULES))
    await writeText(`kernel-${name}`, Buffer.from(await compileModule(name, layout)).toString("hex"));
  const entryPoints = ["src/codec/helper-thread.ts"];
  const { outputFiles } = await build({
    entryPoints,
    bundle: true,
    minify: true,
    format: "iife",
    target: "es2022",
    write: false,
  });
  await writeText("helper-script", outputFiles[0].text);
}
