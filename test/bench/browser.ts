import { build } from "esbuild";
import { launchChromium } from "../support/chromium.ts";
import { startSite } from "../support/site.ts";

const PAGE_SCRIPT = `
  import { WARCSerializer } from "warcio";
  import { unpackPages } from "./test/bench/jobs/pages.js";
  import { work } from "./test/bench/jobs/work.js";
  import { work as warcio } from "./test/bench/jobs/work-warcio.js";
  globalThis.run = async ([job, how, extra]) => {
    const [file] = document.querySelector("input").files;
    const slice = (offset, length) => file.slice(offset, offset + length).stream();
    const given = job === "write" ? unpackPages(new Uint8Array(await file.arrayBuffer())) : job === "capture" && extra;
    const source = given || (how === "function" ? file : job === "lookup" ? slice : file.stream());
    const start = performance.now();
    const total = await (how === "warcio" ? warcio[job](source, extra ?? WARCSerializer) : work[job](source, how, extra));
    return { ...total, seconds: (performance.now() - start) / 1000 };
  };`;

/** Times jobs in Chromium, each in a new page, on a file chosen in a file input. */
export async function openBenchPage() {
  const site = await startSite();
  const { outputFiles } = await build({
    stdin: { contents: PAGE_SCRIPT, resolveDir: "." },
    bundle: true,
    format: "esm",
    write: false,
  });
  site.add("/bench.js", "text/javascript", outputFiles[0].contents);
  site.add(
    "/bench",
    "text/html",
    '<!doctype html><meta charset="utf-8"><input type="file"><script type="module" src="/bench.js"></script>',
  );
  const browser = await launchChromium();
  return {
    async run(job: string, how: string, path: string, extra?: unknown) {
      const page = await browser.newPage();
      await page.goto(`${site.origin}/bench`);
      await page.setInputFiles("input", path);
      const result = await page.evaluate(`run(${JSON.stringify([job, how, extra])})`);
      await page.close();
      return result;
    },
    async close() {
      await browser.close();
      site.close();
    },
  };
}
