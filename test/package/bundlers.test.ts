// A page that writes and reads an archive, built by each bundler with no configuration, and run in Chromium.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import * as esbuild from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";
import * as vite from "vite";
import webpack from "webpack";
import { launchChromium } from "../support/chromium.ts";
import { directoryWith } from "../support/command.ts";
import { serve } from "../support/http-server.ts";

const PROGRAM = `
import { createRecord, readWarc, WarcWriter } from "warc-streams";
globalThis.run = async () => {
  const parts = [];
  const writer = new WarcWriter(new WritableStream({ write: (bytes) => void parts.push(bytes) }));
  const body = Array.from({ length: 20000 }, (_, at) => (at * at) % 9973).join(" ");
  await Promise.all(Array.from({ length: 300 }, (_, at) => writer.write(createRecord({ type: "resource", url: "a:" + at, body }))));
  await writer.close();
  let equal = 0;
  for await (const record of readWarc(new Blob(parts), { skim: true })) equal += (await record.body.text()) === body;
  return equal;
};`;
const html = (script) => `<!doctype html><script type="module" src="${script}"></script>`;

/** Each builds src/index.js into dist, with a page. */
const BUNDLERS = {
  async vite(root) {
    await vite.build({ root, logLevel: "error" });
    // Vite sets this, and npm would then leave out the build tools in later tests.
    delete process.env.NODE_ENV;
  },
  async webpack(context) {
    const stats = await promisify(webpack)({ context, mode: "production", output: { path: join(context, "dist") } });
    assert.equal(stats.toJson().errors, []);
    writeFileSync(join(context, "dist/index.html"), '<!doctype html><script src="/main.js"></script>');
  },
  async esbuild(root) {
    await esbuild.build({ absWorkingDir: root, entryPoints: ["src/index.js"], bundle: true, outdir: "dist" });
    writeFileSync(join(root, "dist/index.html"), html("/index.js"));
  },
};

for (const [name, bundle] of Object.entries(BUNDLERS)) {
  test(`the package works from ${name}, with helper threads, and under a policy that forbids them and WebAssembly`, async () => {
    const root = directoryWith({ "index.html": html("/src/index.js") });
    for (const folder of ["src", "node_modules"]) mkdirSync(join(root, folder));
    writeFileSync(join(root, "src/index.js"), PROGRAM);
    symlinkSync(resolve("."), join(root, "node_modules/warc-streams"));
    await bundle(root);
    await using site = await serve(({ address: { pathname, search } }, response) => {
      if (search)
        response.setHeader("content-security-policy", `script-src 'self' ${decodeURIComponent(search.slice(1))}`);
      if (pathname === "/favicon.ico") return response.end();
      response.setHeader("content-type", pathname === "/" ? "text/html" : "text/javascript");
      response.end(readFileSync(join(root, "dist", pathname === "/" ? "index.html" : pathname)));
    });
    const browser = await launchChromium();
    const results = [];
    for (const policy of ["", "?'wasm-unsafe-eval'", "?'self'"]) {
      const page = await browser.newPage();
      await page.goto(`${site.origin}/${policy}`);
      results.push([await page.evaluate("run()"), page.workers().length > 0]);
    }
    await browser.close();
    assert.equal(results, [
      [300, true],
      [300, false],
      [300, false],
    ]);
  });
}

test.run();
