// The guards, links and downloads: in Chromium and in Firefox, with the page served and opened from disk.
// Playwright cannot drive a stock Firefox, so these use Puppeteer.
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { launch } from "puppeteer-core";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { bytes, gzip, noise, read, record, response, sameBytes, sleep, text } from "../support/archives.ts";
import { directoryWith } from "../support/command.ts";
import { firefoxPreferences } from "../support/firefox.ts";
import { hostileRecords } from "../support/hostile-archive.ts";
import { serve } from "../support/http-server.ts";
import { closedOrigin } from "../support/raw-server.ts";
import { findProgram } from "../support/runtimes.ts";
import { gzipped, typed, VIEWER } from "../support/viewer.ts";

const downloads = directoryWith();

const BROWSERS = {
  Chromium: () =>
    launch({
      executablePath: findProgram("chromium"),
      args: ["--disable-gpu", "--disable-quic", ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])],
      downloadBehavior: { policy: "allow", downloadPath: downloads },
    }),
  Firefox: async () =>
    launch({
      browser: "firefox",
      executablePath: findProgram("firefox-esr"),
      extraPrefsFirefox: {
        ...firefoxPreferences(Number(new URL(await closedOrigin()).port)),
        "browser.download.folderList": 2,
        "browser.download.dir": downloads,
        "browser.download.alwaysOpenPanel": false,
        "pdfjs.disabled": true,
      },
    }),
};

let page;

// Code for the page is text, because the compiler's helpers do not exist there.
const SHOWN = 'document.querySelector("#detail iframe").contentDocument';
const until = (condition) => page.waitForFunction(condition, { polling: 30, timeout: 30_000 });
const says = (selector, words) =>
  until(`document.querySelector("${selector}")?.innerText.includes(${JSON.stringify(words)})`);
const isShowing = (name) =>
  until(`document.querySelector("#detail[aria-busy=false] h2")?.textContent.endsWith("/${name}")`);
const heading = () => page.evaluate(`Document.prototype.querySelector.call(${SHOWN}, "h1").textContent`);

async function open(file, name = "a.warc.gz") {
  await (await page.$("#picker")).uploadFile(join(directoryWith({ [name]: file }), name));
  await page.waitForSelector("[data-state=done] #list[aria-busy=false]");
}

async function choose(name) {
  await page.click(`#list .row[title$="/${name}"]`);
  await isShowing(name);
}

/** A true click on each element of the preview that matches. */
async function clickInPreview(selector) {
  const places = await page.evaluate(`{
    const frame = document.querySelector("#detail iframe").getBoundingClientRect();
    [...Document.prototype.querySelectorAll.call(${SHOWN}, ${JSON.stringify(selector)})].map((target) => {
      const { x, y } = target.getBoundingClientRect();
      return [frame.x + x + 3, frame.y + y + 5];
    });
  }`);
  for (const [x, y] of places) await page.mouse.click(x, y);
}

/** A browser writes under other names at first, and may keep an empty file under the true one meanwhile. */
async function downloaded(label, name) {
  await page.click(`::-p-text(${label})`);
  const path = join(downloads, name);
  const isDone = () => statSync(path, { throwIfNoEntry: false })?.size && readdirSync(downloads).length === 1;
  for (let tries = 0; tries < 1200 && !isDone(); tries++) await sleep(25);
  assert.equal(readdirSync(downloads), [name]);
  const data = readFileSync(path);
  rmSync(path);
  return data;
}

const dated = (year, stored) => bytes(text(stored).replace("WARC-Date: 2020", `WARC-Date: ${year}`));
const html = (name, content, year = 2020) => dated(year, typed(name, "text/html", `<!doctype html>${content}`));
const moved = (name, location) => response(name, `Location: ${location}\r\n`, "", { line: "HTTP/1.1 301 Moved" });

const TESTS = {
  async "a hostile archive runs no script and reaches no server"(address) {
    await using trap = await serve((_, reply) => reply.end());
    let connections = 0;
    trap.server.on("connection", () => connections++);
    const { pages, records } = hostileRecords(trap.origin);
    const events = [];
    page
      .on("console", (message) => message.text() === "ran" && events.push("a script ran"))
      .on("popup", () => events.push("a popup"));
    await open(gzipped(records), "<b>a.warc.gz");
    const images = [];
    for (const name of pages) {
      await choose(name);
      await clickInPreview("a, button");
      assert.is(await heading(), name);
      // The sandbox and its policy would hide a fault in the rewriting.
      const markup = await page.evaluate(`{
        const all = (page) => [page.lastChild.outerHTML, ...[...Document.prototype.querySelectorAll.call(page, "iframe")].flatMap((frame) => all(frame.contentDocument))];
        all(${SHOWN}).join();
      }`);
      assert.not.match(
        markup,
        /<(script|link|object|embed|base|set)\b|\son\w+=|\s(src|href|ping|action|srcdoc)="(?!data:image|#)|url\("http/i,
        name,
      );
      assert.is(await page.evaluate('document.querySelector("#detail iframe").sandbox.value'), "allow-same-origin");
      images.push(...(markup.match(/data:image\/svg\+xml;base64[^"]+/g) ?? []));
    }
    await choose(pages[0]);
    await says("#detail", "proxy --replay only");
    // The sandbox and its policy hold without the rewriting, too.
    const raw = `<script>console.log("ran")</script><img src="${trap.origin}/raw" onerror="console.log('ran')"><link rel="stylesheet" href="${trap.origin}/raw.css">`;
    await page.evaluate(`${SHOWN}.write(${JSON.stringify(raw)})`);
    await choose("evil.svg");
    images.push(await page.$eval(".picture img", ({ src }) => src));
    await choose("fields");
    for (const name of ["Source", "Hex", "Headers"]) await page.click(`::-p-text(${name})`);
    assert.is((await page.$$("body img, #files b")).length, 0);
    // "Open image in new tab" leaves the sandbox and its policy behind.
    assert.ok(images.length >= 3);
    assert.is(await page.evaluate("location.href"), address);
    // Firefox cannot be driven to a data URL, so each is served.
    await using gallery = await serve(({ url }, reply) =>
      reply.writeHead(200, { "content-type": "image/svg+xml" }).end(images[url.slice(1)]?.split(",")[1], "base64"),
    );
    for (const at of images.keys()) await page.goto(`${gallery.origin}/${at}`);
    await sleep(300);
    assert.equal([events, connections, readdirSync(downloads)], [[], 0, []]);

    // The trap does work: the same page, unprotected, springs it.
    await page.goto(trap.origin);
    await page.evaluate(`document.write(${JSON.stringify(text(records[0]))})`);
    while (!trap.requests.some(({ url }) => url === "/script") || !events.includes("a script ran")) await sleep(20);
  },

  async "links lead to the capture nearest in time, through redirects, and Back and Forward work"() {
    await open(
      gzipped([
        html(
          "home",
          '<h1>Home</h1><p><a id="near" href="news">news</a><p><a id="moved" href="old#end">old</a><p><a id="absent" href="https://other.test/x?y">x</a>',
        ),
        ...[2011, 2021, 2026].map((year) => html("news", `<h1>News of ${year}</h1>`, year)),
        moved("old", "/older"),
        moved("older", "long"),
        html("long", '<h1>Long</h1><div style="height: 6000px"></div><p id="end">End'),
        moved("lost", "/nowhere"),
      ]),
    );
    await choose("home");
    await clickInPreview("#absent");
    await says("#toast", "Not in the archive: https://other.test/x?y");
    await clickInPreview("#near");
    await isShowing("news");
    assert.is(await heading(), "News of 2021");
    for (const [step, name] of [
      ["back", "home"],
      ["forward", "news"],
      ["back", "home"],
    ]) {
      await page.evaluate(`history.${step}()`);
      await isShowing(name);
    }
    await clickInPreview("#moved");
    await isShowing("long");
    assert.ok((await page.evaluate(`${SHOWN}.defaultView.scrollY`)) > 2000);
    await choose("old");
    await page.click("::-p-text(Redirects to http://example.com/older)");
    await isShowing("long");
    await choose("lost");
    await page.click("::-p-text(Redirects to)");
    await says("#toast", "Not in the archive: http://example.com/nowhere");
  },

  async "downloads have whole captures, what decodes of a cut body, and proper names"() {
    const long = bytes(btoa(text(noise(2_400_000))));
    const asked = record("asked", "POST /search HTTP/1.1\r\n\r\nq=1", {
      type: "request",
      fields: "WARC-Concurrent-To: <urn:x:search>\r\n",
    });
    const names = {
      "download.php": [
        "application/pdf\r\nContent-Disposition: attachment; filename*=UTF-8''caf%C3%A9.pdf",
        "café.pdf",
      ],
      "Annual%20Report.pdf": ["application/pdf", "Annual Report.pdf"],
      articles: ["application/vnd.api+json", "articles.json"],
      "page.php": ["text/csv", "page.csv"],
    };
    await open(
      gzipped([
        asked,
        typed("search", "text/x-results", "found"),
        response("cut", "Content-Encoding: gzip\r\nContent-Length: 9999999\r\n", gzip(long).subarray(0, 2_000_000)),
        ...Object.entries(names).map(([name, [type]]) => typed(name, type, "content")),
      ]),
    );
    for (const [name, [, saved]] of Object.entries(names)) {
      await choose(name);
      assert.is(text(await downloaded("Download body", saved)), "content");
    }
    await choose("cut");
    const data = await downloaded("Download body", "cut");
    assert.ok(data.length >= 2_000_000);
    sameBytes(data, long.subarray(0, data.length));
    await page.select("#mime", "text/x-results");
    await says("#count", "1 of");
    assert.equal((await read(await downloaded("Download .warc.gz", "a-filtered.warc.gz"))).names, ["asked", "search"]);
  },
};

for (const [name, startBrowser] of Object.entries(BROWSERS)) {
  const test = suite(`viewer in ${name}`);
  let browser;
  let site;
  test.before(async () => {
    browser = await startBrowser();
    site = await serve((_, reply) =>
      reply.writeHead(200, { "content-type": "text/html" }).end(readFileSync("dist/viewer.html")),
    );
  });
  test.after(() => Promise.all([browser.close(), site[Symbol.asyncDispose]()]));
  for (const [what, run] of Object.entries(TESTS)) {
    for (const place of ["from disk", "served"]) {
      test(`${what}, ${place}`, async () => {
        const address = place === "served" ? `${site.origin}/` : VIEWER;
        page = await browser.newPage();
        await page.setViewport({ width: 1300, height: 1600 });
        await page.goto(address);
        await run(address).finally(() => page.close());
      });
    }
  }
  test.run();
}
