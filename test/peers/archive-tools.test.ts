// Against other software: Wget, warcio.js, gzip, zstd, unzip and ReplayWeb.page.
import { execFileSync } from "node:child_process";
import { createReadStream, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord } from "warc-streams";
import { createFile, openArchive, openFile } from "warc-streams/node";
import { createWacz, openWacz } from "warc-streams/wacz";
import { WARCParser } from "warcio";
import { rangeSource } from "../../src/io/sources/source.ts";
import { bytes, gzip, MiB, readAll, record, sameBytes, written } from "../support/archives.ts";
import { launchChromium } from "../support/chromium.ts";
import { directoryWith, start, warcStreams } from "../support/command.ts";
import { DENO } from "../support/runtimes.ts";
import { startSite } from "../support/site.ts";
import { sha256, summarize } from "../support/summarize.js";
import { htmlFilesIn, recordWithWget } from "../support/wget.ts";

const directory = directoryWith();
const path = await recordWithWget(htmlFilesIn(["/usr/share/doc/postgresql-doc-15/html"]), join(directory, "wget"));
const run = (program, ...args) => execFileSync(program, args, { cwd: directory, maxBuffer: 500 * MiB, stdio: "pipe" });

async function summarizeWithWarcio(source) {
  const rows = [];
  const parser = new WARCParser(source);
  for await (const one of parser) {
    const digest = await sha256(await one.readFully(true));
    await one.skipFully();
    rows.push([
      parser.offset,
      parser.recordLength,
      one.warcType,
      one.warcTargetURI?.replace(/^<|>$/g, "") ?? null,
      one.httpHeaders?.statusCode ?? null,
      digest,
    ]);
  }
  assert.ok(rows.length > 1000);
  return JSON.stringify(rows);
}

async function inChromium(use) {
  const [site, browser] = [await startSite(), await launchChromium()];
  try {
    return await use(site, await browser.newPage());
  } finally {
    await browser.close();
    site.close();
  }
}

test("Wget's archive of real pages reads as in warcio.js, in Node, Deno and Chromium", async () => {
  const expected = await summarizeWithWarcio(createReadStream(path));
  assert.is(await summarize(await openFile(path)), expected);
  const script = `import { summarize } from "${resolve("test/support/summarize.js")}"; console.log(await summarize((await Deno.open("${path}")).readable));`;
  assert.is((await start([DENO, "run", "-R", "-"], { input: script }).done).out.trim(), expected);

  const { outputFiles } = await build({
    entryPoints: ["test/support/summarize.js"],
    bundle: true,
    globalName: "reader",
    write: false,
  });
  const inBrowser = await inChromium(async (site, page) => {
    site.add("/", "text/html", '<input type="file">');
    await page.goto(site.origin);
    await page.addScriptTag({ content: outputFiles[0].text });
    await page.setInputFiles("input", path);
    return page.evaluate("reader.summarize(document.querySelector('input').files[0])");
  });
  assert.is(inBrowser, expected);
});

test("warcio.js reads what we write", async () => {
  const pages = (await readAll(await openFile(path))).filter(({ type }) => type === "response");
  const file = await written(pages.map(({ url, http, body }) => createRecord({ type: "response", url, http, body })));
  assert.is(await summarizeWithWarcio([file]), await summarize(file));
});

test("gzip and zstd read what we write, and we read what zstd writes", async () => {
  const plain = run("gzip", "-dc", path);
  for (const [program, name] of [
    ["gzip", "ours.warc.gz"],
    ["zstd", "ours.warc.zst"],
  ]) {
    await warcStreams(directory, ["recompress", path, name]);
    assert.ok(run(program, "-dc", name).equals(plain));
  }
  await warcStreams(directory, ["recompress", path, "plain.warc"]);
  sameBytes(await written(await readAll(run("zstd", "-c", "-9", "plain.warc")), { compression: "none" }), plain);
});

test("ReplayWeb.page shows a page, with its style, from a WACZ that we wrote", async () => {
  run("tar", "xzf", run("npm", "pack", "replaywebpage@2.4.6").toString().trim());
  const page = (url, type, body) =>
    createRecord({ type: "response", url, http: { headers: { "content-type": type } }, body });
  const records = [
    page("https://example.com/", "text/html", '<link rel="stylesheet" href="/s.css"><h1>Kept for later</h1>'),
    page("https://example.com/s.css", "text/css", "h1 { color: rgb(1, 2, 3) }"),
  ];
  const many = bytes(...Array.from({ length: 21_000 }, (_, index) => record(index)));
  const inputs = [
    { name: "a", source: await written(records) },
    { name: "many", source: many },
  ];
  // With few captures the index is plain, and with many it is in blocks.
  for (const count of [1, 2]) {
    const wacz = await new Response(createWacz(inputs.slice(0, count))).arrayBuffer();
    await inChromium(async (site, tab) => {
      await fetch(`${site.origin}/file/ours.wacz`, { method: "PUT", body: wacz });
      site.add("/ui.js", "text/javascript", readFileSync(join(directory, "package/ui.js")));
      site.add("/replay/sw.js", "text/javascript", readFileSync(join(directory, "package/sw.js")));
      site.add(
        "/",
        "text/html",
        '<script src="/ui.js"></script><replay-web-page source="/file/ours.wacz" url="https://example.com/" style="display:block;height:600px"></replay-web-page>',
      );
      // Its frame can load before its service worker is active, and then stays a 404. So that is started first.
      await tab.goto(`${site.origin}/replay/`);
      await tab.evaluate(async () => {
        await navigator.serviceWorker.register("sw.js?serveIndex=1");
        await navigator.serviceWorker.ready;
      });
      await tab.goto(site.origin);
      const heading = tab.frameLocator("iframe").frameLocator("iframe.iframe-main").getByText("Kept for later");
      assert.is(
        await heading.evaluate(async (element) => {
          while (document.readyState !== "complete") await new Promise((resolve) => setTimeout(resolve, 20));
          return getComputedStyle(element).color;
        }),
        "rgb(1, 2, 3)",
      );
    });
  }
});

test("a WACZ past 4 GB is a valid ZIP64, and opens", async () => {
  // One stored member, repeated, stands in for a file of that size.
  const member = gzip(record("filler", new Uint8Array(4 * MiB)), 0);
  const twice = bytes(member, member);
  const huge = rangeSource(member.length * 1030, async (from, to) =>
    twice.subarray(from % member.length, (from % member.length) + to - from),
  );
  await createWacz([
    { name: "huge", source: huge },
    { name: "after", source: record("after") },
  ]).pipeTo(createFile(join(directory, "huge.wacz")));
  assert.match(run("unzip", "-t", "huge.wacz", "archive/after.warc", "datapackage.json").toString(), "No errors");
  assert.is(
    await (await openWacz(await openFile(join(directory, "huge.wacz")))).archives[0].source.size(),
    member.length * 1030,
  );
  assert.is(
    await (await (await openArchive(join(directory, "huge.wacz"))).get("http://example.com/after")).body.text(),
    "body of after",
  );
});

test.run();
