import * as assert from "uvu/assert";
import { bytes, gzip, record, response, text } from "../support/archives.ts";
import {
  body,
  choose,
  downloaded,
  errors,
  open,
  PIXEL,
  page,
  preview,
  settled,
  tab,
  typed,
  viewerSuite,
} from "../support/viewer.ts";

const test = viewerSuite("viewer: one record");
const warnings = () => page.locator(".summary .warn").allTextContents();

test("what is missing from a body is said, and a harmless quirk looks harmless", async () => {
  const ask = (name, method) =>
    record(`${name}-asked`, `${method} / HTTP/1.1\r\n\r\n`, {
      type: "request",
      fields: `WARC-Concurrent-To: <urn:x:${name}>\r\n`,
    });
  await open({
    "a.warc": bytes(
      typed("cut", "text/plain", "par", { fields: "WARC-Truncated: length\r\n" }),
      typed("again", "text/plain", "", { type: "revisit", fields: "WARC-Refers-To: <urn:x:cut>\r\n" }),
      response("part", "Content-Range: bytes 5-7/99\r\n", "par", { line: "HTTP/1.1 206 Partial Content" }),
      response("empty", "Content-Length: 500\r\n", ""),
      response("head", "Content-Length: 500\r\n", ""),
      ask("head", "HEAD"),
      response("unstated", "Content-Length: -1\r\n", "whole"),
      text(typed("wget", "text/plain", "whole")).replace(/http:\S+/, "<$&>"),
    ),
  });
  const expected = {
    again: /^In the original, the capture was cut short/,
    part: /only a part.*5-7\/99/,
    empty: /body is missing.*500 bytes/,
    head: /^$/,
    unstated: /^$/,
    wget: /^$/,
  };
  for (const [name, pattern] of Object.entries(expected)) {
    await choose(name);
    assert.match((await warnings()).join(), pattern, name);
  }
  assert.match(await page.textContent(".summary > .quirk"), "angle brackets");
});

test("a page that declares no charset can be given one", async () => {
  const pages = {
    gbk: ["\xb6\xab\xbe\xa9", "东京"],
    shift_jis: ["\x93\x8c\x8b\x9e", "東京"],
    "windows-1252": ["caf\xe9", "café"],
  };
  await open({
    "a.warc": bytes(...Object.entries(pages).map(([name, [stored]]) => typed(name, "text/html", `<h1>${stored}</h1>`))),
  });
  for (const [charset, [, meant]] of Object.entries(pages)) {
    await choose(charset);
    await page.getByLabel("Charset").selectOption(charset).then(settled);
    assert.is(await preview().locator("h1").textContent(), meant);
  }
});

test("frames come from the archive, players become links, and an old page keeps quirks mode", async () => {
  const foreign =
    '<foreignObject width="90" height="30"><p xmlns="http://www.w3.org/1999/xhtml">label</p></foreignObject>';
  await open({
    "a.warc": bytes(
      typed("set", "text/html", '<frameset cols="*,*"><frame src="new"><frame src="absent"></frameset>'),
      typed(
        "new",
        "text/html",
        `<!doctype html><h1 id="title">New</h1><iframe src="pixel"></iframe><iframe srcdoc="<b>inline</b>"></iframe><video src="film"></video><svg>${foreign}</svg>`,
      ),
      typed("pixel", "image/gif", PIXEL),
      typed(
        "drawing",
        "image/svg+xml",
        `<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30" viewBox="0 0 90 30">${foreign}</svg>`,
      ),
      typed("film", "text/plain", "the film"),
    ),
  });
  const modeOf = (frame) => frame.locator("html").evaluate(() => document.compatMode);
  await choose("set");
  const [left, right] = [0, 1].map((at) => preview().frameLocator("frame").nth(at));
  assert.equal(
    [await left.locator("#title").textContent(), await modeOf(preview()), await modeOf(left)],
    ["New", "BackCompat", "CSS1Compat"],
  );
  assert.match(await right.locator("p").textContent(), /not in the archive.*example.com\/absent/);
  await choose("new");
  const inner = (at) => preview().frameLocator("iframe").nth(at);
  assert.equal(
    [
      await inner(0)
        .locator("img")
        .evaluate(({ width }) => width),
      await inner(1).locator("b").textContent(),
      await preview().locator("svg p").textContent(),
    ],
    [1, "inline", "label"],
  );
  await preview().getByText("Video").click();
  await page.waitForSelector("text=the film");
  await choose("drawing");
  assert.match(
    atob((await page.getAttribute(".picture img", "src")).split(",")[1]),
    /viewBox.*<foreignObject.*xhtml">label/,
  );
  assert.equal(errors, []);
});

test("sound plays, a PDF and a broken video are offered, and JSON served as HTML is JSON", async () => {
  const wave = Buffer.concat([
    Buffer.from(
      "RIFF\x64\x1f\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x40\x1f\0\0\x01\0\x08\0data\x40\x1f\0\0",
      "latin1",
    ),
    Buffer.alloc(8000, 128),
  ]);
  await open({
    "a.warc": bytes(
      typed("sound", "application/octet-stream", wave),
      typed("film", "video/mp4", "\0\0\0 no film"),
      typed("paper", "application/pdf", "%PDF-1.4"),
      typed("api", "text/html", '{"a":1}'),
    ),
  });
  await choose("sound");
  await page.waitForFunction(() => document.querySelector("audio")?.duration === 1);
  for (const [name, saved] of [
    ["film", "film.mp4"],
    ["paper", "paper.pdf"],
  ]) {
    await choose(name);
    assert.is((await downloaded("text=Download it")).name, saved);
  }
  await choose("api");
  assert.is(await body(), '{\n  "a": 1\n}');
});

test("a record can take the whole window, and all of a long text is in the page", async () => {
  await open({
    "a.warc": bytes(
      typed("page", "text/html", "<p>x"),
      response(
        "long",
        "Content-Encoding: gzip\r\n",
        gzip(`${"a line of text\n".repeat(90_000)}${"x\n".repeat(9000)}the last words`),
      ),
    ),
  });
  await choose("page");
  await page.click("text=Whole window");
  assert.is((await page.locator("#detail iframe").boundingBox()).width >= 1299, true);
  await page.keyboard.press("Escape");
  await choose("long");
  await tab("Source");
  await page.waitForSelector(".text[aria-busy=false]");
  assert.ok(await page.evaluate(() => window.find("the last words")));
  await page.locator(".panel").evaluate((panel) => panel.scrollTo(0, 0));
  await page.locator(".panel").press("End");
  await page.waitForFunction(
    () => document.querySelector(".text").lastChild.getBoundingClientRect().bottom < innerHeight + 20,
  );
});

test("XHTML and a shadow tree are shown", async () => {
  const xhtml =
    '<html xmlns="http://www.w3.org/1999/xhtml"><head><script src="a.js"/></head><body><p>one</p></body></html>';
  await open({
    "a.warc": bytes(
      typed("sound", "application/xhtml+xml", xhtml),
      typed("faulty", "application/xhtml+xml", "<p>one<br>"),
      typed("shadow", "text/html", '<a-b><template shadowrootmode="open"><p>one</p></template></a-b><template><p>no'),
    ),
  });
  for (const name of ["sound", "faulty", "shadow"]) {
    await choose(name);
    assert.equal(await preview().locator("p").allTextContents(), ["one"], name);
  }
});

test.run();
