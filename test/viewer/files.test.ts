import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import * as assert from "uvu/assert";
import { bytes, gzip, noise, read, record, response, text } from "../support/archives.ts";
import { COMMAND, directoryWith, start, warcStreams } from "../support/command.ts";
import {
  body,
  choose,
  downloaded,
  errors,
  gzipped,
  listed,
  open,
  page,
  preview,
  settled,
  shown,
  typed,
  viewerSuite,
} from "../support/viewer.ts";

const test = viewerSuite("viewer: files and the list");
const at = (url, stored) => bytes(text(stored).replace(/http:\/\/example.com\/\S*/, url));

/** Runs `use` with the command's page open. */
async function withCommand(cwd, args, use) {
  const { child, done } = start([...COMMAND, "view", ...args], { cwd });
  try {
    await use(`${await once(child.stdout, "data")}`.trim(), child);
  } finally {
    child.kill();
    await done;
  }
}

test("files are added by picking, by dropping and by dropping on a preview, and each can be closed", async () => {
  await open({ "a.warc": typed("a", "text/html", '<link rel="stylesheet" href="b"><p>A') });
  await choose("a");
  assert.match(await shown(), "Not in the archive");
  await open({ "a.warc": typed("b", "text/css", "p { color: red }") });
  await page.waitForFunction(() => !document.querySelector("#detail").textContent.includes("Not in the archive"));
  await settled();
  const isTaken = await preview()
    .locator("p")
    .evaluate(
      (target, content) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([content], "c.warc"));
        return !target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
      },
      text(record("c")),
    );
  await page.waitForSelector("text=3 records");
  assert.equal([isTaken, await listed()], [true, ["a", "b", "c"]]);

  await page.selectOption("#file", { label: "a.warc (2)" });
  assert.equal([await listed(), await page.getAttribute("#list .row > :last-child", "title")], [["b"], "a.warc (2)"]);
  await page.click("#files");
  await page.getByRole("button", { name: "Close a.warc (2)" }).click();
  assert.equal([await listed(), await page.textContent("#count")], [["a", "c"], "2 records"]);
  await page.waitForSelector("text=Not in the archive: 1 resource");
  await page.click("#close-all");
  await page.waitForSelector("#welcome");
  await open({ "d.warc": record("d") });
  assert.equal([await listed(), errors], [["d"], []]);
});

test("the command shows as much of each path as tells it from the others", async () => {
  const directory = directoryWith({ "other.warc": record("other") });
  for (const month of ["may", "june"]) {
    mkdirSync(join(directory, month));
    writeFileSync(join(directory, month, "crawl.warc"), record(month));
  }
  await withCommand(directory, ["."], async (url) => {
    await page.goto(url);
    assert.equal(await page.locator("#file option").allTextContents(), [
      "All files",
      "june/crawl.warc",
      "may/crawl.warc",
      "other.warc",
    ]);
  });
});

test("a file that is no archive is called what it is", async () => {
  const files = {
    "empty.warc": ["", "is empty"],
    "paper.pdf": ["%PDF-1.7\n", "is a PDF, not a web archive"],
    "photos.zip": [zipSync({ a: bytes("a") }), "is a ZIP file, not a web archive"],
    "notes.txt.gz": [gzip("some notes"), "is not a web archive"],
    "page.html": ["<html>".repeat(9999), "is not a web archive"],
  };
  for (const [name, [content, message]] of Object.entries(files)) {
    await page.reload();
    await open({ [name]: content });
    assert.is(await page.innerText("#losses"), `${name} ${message}.`);
  }
});

test("when the command stops during a scan, the page says so, and that the list is incomplete", async () => {
  const directory = directoryWith({ "many.warc.gz": Buffer.concat(Array(400_000).fill(gzip(record("a")))) });
  await withCommand(directory, ["many.warc.gz"], async (url, child) => {
    await page.goto(url);
    await page.waitForSelector("#list .row");
    child.kill();
    await page.waitForSelector("[data-state=done]");
    assert.match(
      await page.textContent("#losses summary"),
      /command that serves the file has stopped\. The list is incomplete\.$/,
    );
  });
});

test("the check finds damage that skimming passed over, and a download leaves that record out", async () => {
  const digest = "WARC-Payload-Digest: sha1:VL2MMHO4YXUKFWV63YHTWSBM3GXKSQ2N\r\n";
  const members = ["a", "b", "c"].map((name) => gzip(typed(name, "video/mp4", noise(90_000), { fields: digest })));
  members[1][60_000] ^= 1;
  await page.evaluate(() => {
    const state = document.querySelector("#scan-state");
    globalThis.said = new Set();
    new MutationObserver(() => globalThis.said.add(state.textContent.split(":")[0])).observe(state, {
      childList: true,
    });
  });
  await open({ "hurt.warc.gz": bytes(...members) });
  assert.equal(
    [await listed(), await page.locator(".damaged .url").allTextContents()],
    [["a", "b", "c"], ["http://example.com/b"]],
  );
  assert.match(
    await page.innerText("#losses"),
    new RegExp(`1 damaged range.*\\s${members[0].length.toLocaleString("en")}\\s.*CRC`, "s"),
  );
  assert.equal(await page.evaluate(() => [...globalThis.said]), ["Listing", "Checking for damage", ""]);
  const { names, error } = await read((await downloaded("#save")).data);
  assert.equal([names, error], [["a", "c"], undefined]);
});

test("any host can be filtered by, and the chart has the figures of stats", async () => {
  const file = bytes(
    ...Array.from({ length: 9 }, (_, size) =>
      at(`http://h${size}.test/${size}`, typed(size, `text/T${size % 3}; x=y`, "x".repeat(size * 9))),
    ),
    at("http://sub.h1.test/sub", typed("sub", "text/t0", "")),
    at("http://h8.test/8", record("asked", "GET /8 HTTP/1.1\r\nContent-Type: text/t2\r\n\r\n", { type: "request" })),
    at("http://h8.test:81/again", typed("again", "text/t0", "", { type: "revisit" })),
  );
  await open({ "hosts.warc": file });
  const stats = JSON.parse((await warcStreams(directoryWith({ file }), "stats --json file")).out);
  for (const [index, group] of ["type", "status", "mime", "host"].entries()) {
    const expected = Object.entries(stats[group])
      .slice(0, 4)
      .map(([name, { bytes }]) => `${name}${bytes} B`);
    assert.equal(
      (await page.locator(`#chart > :nth-child(${index + 1}) .share:visible`).allTextContents()).slice(0, 4),
      expected,
    );
  }
  await page.fill("#host", "h1.test");
  assert.equal(await listed(), ["1"]);
});

test("a search finds percent-encoded and punycode forms, and ignores a fragment", async () => {
  const urls = [
    "http://example.com/M%C3%BCnchen/1",
    new URL("http://stadt-münchen.de/2").href,
    "http://example.com/M%FCnchen/3",
    "http://xn--1lqs71d.jp/%E6%9D%B1%E4%BA%AC/4",
    "http://example.com/page/5",
  ];
  await open({ "a.warc": bytes(...urls.map((url, index) => at(url, record(index)))) });
  const searches = {
    münchen: "123",
    東京: "4",
    "http://東京.jp/東京/4": "4",
    "M%C3%BCnchen/1": "1",
    "http://example.com/page/5#top": "5",
  };
  for (const [typedText, found] of Object.entries(searches)) {
    await page.fill("#search", typedText);
    assert.is((await listed()).join(""), found, typedText);
  }
});

test("rows can be told apart at any width: by their whole date, and by where their URLs differ", async () => {
  const url = (number) =>
    `http://example.com/${"catalogue/".repeat(14)}item-${number}/${"details/".repeat(9)}index.html`;
  await open({ "a.warc": bytes(at(url(1), record(1)), at(url(2), record(2))) });
  for (const width of [400, 1280, 2200]) {
    await page.setViewportSize({ width, height: 700 });
    const seen = await page
      .locator("#list .row")
      .last()
      .evaluate((row) => {
        const [date, end] = [row.children[4], row.children[0].lastChild];
        const range = new Range();
        range.setEnd(end.firstChild, end.textContent.indexOf("-2") + 2);
        range.setStart(end.firstChild, 0);
        return [
          date.textContent,
          date.clientWidth > 0 && date.scrollWidth <= date.clientWidth,
          range.getBoundingClientRect().right < row.children[0].getBoundingClientRect().right,
        ];
      });
    assert.equal(seen, ["2020-01-02 03:04:05", true, true], `${width}`);
  }
});

test("a search of text finds pages by what they show, revisits included, and can be stopped", async () => {
  const digest = "WARC-Payload-Digest: sha1:VL2MMHO4YXUKFWV63YHTWSBM3GXKSQ2N\r\n";
  await open({
    "a.warc.gz": gzipped([
      typed("markup", "text/html", '<p class="café">no'),
      typed("split", "text/html; charset=latin1", "<p>CA<b>F\xc9</b>", { fields: digest }),
      response("coded", "Content-Type: text/html\r\nContent-Encoding: gzip\r\n", gzip("<title>Caf&eacute;</title>")),
    ]),
    "whole.warc.gz": gzip(
      bytes(
        record("other"),
        typed("again", "text/html", "", { type: "revisit", fields: digest }),
        typed("plain", "text/plain", "caf\xc3\xa9"),
      ),
    ),
  });
  await page.fill("#text", "café");
  await page.keyboard.press("Enter");
  await page.waitForSelector("text=is on 4 pages");
  await page.waitForSelector("text=4 of 6 records");
  assert.equal(await listed(), ["split", "coded", "again", "plain"]);

  await page.fill("#search", "coded");
  await page.waitForSelector("text=is on 1 page in this list");
  await page.fill("#search", "");

  const long = gzip(typed("long", "text/html", `${"<p>filler</p>".repeat(80_000)}caf&eacute;`));
  await page.setInputFiles(
    "#picker",
    join(directoryWith({ "long.warc.gz": bytes(...Array(1500).fill(long)) }), "long.warc.gz"),
  );
  await page.waitForSelector('#list .row[title$="/long"]');
  assert.ok(await page.isVisible("#text-search progress"));
  await page.click("#text-search button");
  await page.waitForSelector("text=Stopped at");
  await page.click("#files");
  await page.getByRole("button", { name: "Close long.warc.gz" }).click();
  await page.keyboard.press("Escape");
  await page.waitForSelector("text=/Stopped at .*: 3 pages/");
  await choose("plain");
  assert.is(await body(), "café");
});

test("a search says how many revisits it could not look into, and follows the closing of a file", async () => {
  const fields = "WARC-Payload-Digest: sha1:VL2MMHO4YXUKFWV63YHTWSBM3GXKSQ2N\r\n";
  await open({
    "a.warc.gz": gzipped([typed("first", "text/html", "<p>walrus", { fields })]),
    "b.warc.gz": gzipped([typed("again", "text/html", "", { type: "revisit", fields })]),
  });
  await page.fill("#text", "walrus");
  await page.keyboard.press("Enter");
  await page.waitForSelector("text=is on 2 pages");
  await page.click("#files");
  await page.getByRole("button", { name: "Close a.warc.gz" }).click();
  await page.waitForSelector("text=is on 0 pages. The original of 1 revisit is not in the open files.");
  assert.equal(await listed(), []);
});

test("at 400 px nothing is off screen, and the browser's Back closes the record", async () => {
  await page.setViewportSize({ width: 400, height: 700 });
  await open({ [`${"long-name_".repeat(20)}.warc.gz`]: gzipped([record("a"), record("b")]).subarray(0, -30) });
  await page.click("#losses summary");
  const overflowing = () =>
    page.$$eval(
      "html, #losses div, .summary",
      (boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length,
    );
  await choose("a");
  assert.is(await overflowing(), 0);
  await page.goBack();
  await page.waitForSelector("#list");
  await page.goForward();
  await page.waitForSelector("text=body of a");
});

test("keys work after a click in the preview, a menu or Clear filters, and the theme outlasts a reload", async () => {
  await open({ "a.warc": bytes(...["a", "b", "c", "d"].map((name) => typed(name, "text/html", `<h1>${name}</h1>`))) });
  const after = async (key) => {
    await page.keyboard.press(key);
    await settled();
    return preview().locator("h1").textContent();
  };
  await choose("a");
  await preview().locator("h1").click();
  assert.equal([await after("j"), await after("j")], ["b", "c"]);
  await page.dispatchEvent("#type", "pointerdown");
  await page.focus("#type");
  await page.selectOption("#type", "response");
  assert.is(await after("ArrowUp"), "b");
  await page.fill("#search", "nothing");
  await page.click("#clear");
  assert.is(await after("ArrowUp"), "a");
  await page.click("#theme");
  await page.reload();
  assert.is(await page.evaluate("document.documentElement.style.colorScheme"), "dark");
});

test("results come while a file of many quick pages is searched", async () => {
  const pages = Array(120_000).fill(gzip(typed("other", "text/html", "<p>filler</p>".repeat(200))));
  const file = Buffer.concat([gzip(typed("first", "text/html", "zebra")), ...pages]);
  await page.setInputFiles("#picker", join(directoryWith({ file }), "file"));
  await page.fill("#text", "zebra");
  await page.keyboard.press("Enter");
  await page.waitForSelector("text=Searching: 1 page so far");
  assert.ok(await page.$eval("#text-search progress", ({ value }) => value < 1));
});

test.run();
