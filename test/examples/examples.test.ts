import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bytes, gzip, ORIGIN, readAll, record, response } from "../support/archives.ts";
import { launchChromium } from "../support/chromium.ts";
import { directoryWith, start } from "../support/command.ts";
import { DENO, findProgram } from "../support/runtimes.ts";
import { startSite } from "../support/site.ts";

const page = response("page", "Content-Type: text/html\r\nContent-Encoding: gzip\r\n", gzip("<p>a<script>b</script>c"));
const directory = directoryWith({ "in.warc.gz": bytes(gzip(record("a")), gzip(page)) });

const env = { ...process.env, CHROMIUM: findProgram("chromium"), XDG_CONFIG_HOME: directory };

async function run(program, example, ...args) {
  const { code, out, err } = await start([...program, resolve("examples", example), ...args], { cwd: directory, env })
    .done;
  assert.is(code, 0, err);
  return out;
}

const node = (...args) => run([process.execPath], ...args);

test("the demo archives its own site, or given URLs, and reads the pages back", async () => {
  assert.match(await node("demo.js"), /\d+ +\d+ +response +301[\s\S]*200 \S+\/about .*About/);
  assert.match(await node("demo.js", `${ORIGIN}/page`), "Hello, archive");
});

test("fetch into an archive, then count its record types", async () => {
  assert.is((await node("fetch-into-archive.js", "out.warc.gz")).match(/^stored/gm).length, 4);
  assert.equal(JSON.parse(await node("count-types.js", "out.warc.gz")), { request: 4, response: 4 });
});

test("a scraper runs again offline", async () =>
  assert.match(await node("replay.js", "replayed"), /Tide tables[\s\S]*High water/));

test("a browser is recorded through the proxy", async () => {
  assert.match(await node("browser.js", "browsed"), /recorded: Tide tables\nreplayed: Tide tables/);
});

test("the extractor for Spark reads a split", async () =>
  assert.match(await node("spark/extract.js", "in.warc.gz", "1-9999"), "example.com/page"));

test("a Deno script runs its own stage, on the source", async () => {
  await run(
    [DENO, "run", "-RW", "--check", "--config", resolve("deno.json")],
    "deno-stage.ts",
    "in.warc.gz",
    "clean.warc.gz",
  );
  assert.is(await (await readAll(readFileSync(join(directory, "clean.warc.gz"))))[1].body.text(), "<p>ac");
});

test("a page lists the file in its file input, and only the one that is there now", async () => {
  const site = await startSite();
  const { outputFiles } = await build({
    entryPoints: { bundle: "examples/file-input/main.js" },
    bundle: true,
    splitting: true,
    format: "esm",
    outdir: "/",
    write: false,
  });
  for (const { path, contents } of outputFiles) site.add(path, "text/javascript", contents);
  site.add("/", "text/html", readFileSync("examples/file-input/index.html"));
  const browser = await launchChromium();
  const tab = await browser.newPage();
  await tab.goto(site.origin);
  await tab.setInputFiles("input", join(directory, "in.warc.gz"));
  await tab.getByText("2 records").waitFor();
  assert.is(await tab.locator("li").last().textContent(), "response 200 http://example.com/page");

  const many = Buffer.from(bytes(...Array(100_000).fill(gzip(record("many")))));
  await tab.setInputFiles("input", { name: "many.warc.gz", mimeType: "", buffer: many });
  await tab.setInputFiles("input", join(directory, "in.warc.gz"));
  await tab.getByText("2 records").waitFor();
  await tab.waitForTimeout(1500);
  assert.equal([await tab.locator("li").count(), await tab.textContent("p")], [2, "2 records"]);
  await tab.setInputFiles("input", []);
  assert.equal([await tab.locator("li").count(), await tab.textContent("p")], [0, ""]);
  await browser.close();
  site.close();
});

test.run();
