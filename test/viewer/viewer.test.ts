import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { brotliCompressSync, gunzipSync } from "node:zlib";
import * as assert from "uvu/assert";
import { createRecord } from "warc-streams";
import { createWacz } from "warc-streams/wacz";
import { bytes, collect, gzip, noise, read, record, response, sameBytes, text, written } from "../support/archives.ts";
import { COMMAND, directoryWith, start } from "../support/command.ts";
import { nameOfRecord, shuffledExchanges } from "../support/exchanges.ts";
import {
  body,
  choose,
  downloaded,
  errors,
  gzipped,
  listed,
  open,
  PIXEL,
  page,
  preview,
  scanned,
  settled,
  shown,
  tab,
  typed,
  VIEWER,
  viewerSuite,
} from "../support/viewer.ts";

const DIGEST = "WARC-Payload-Digest: sha1:VL2MMHO4YXUKFWV63YHTWSBM3GXKSQ2N\r\n";
const numbered = (count) => Array.from({ length: count }, (_, index) => record(`n${index}`));

const SITE = {
  page: typed(
    "dir/page",
    "text/html",
    '<meta charset="latin1"><link rel="stylesheet" href="../main.css"><h1>Caf\xe9</h1><img srcset="/absent.gif 1x, /moved 2x"><img src="/logo.svg">',
  ),
  request: record("asked", "GET /dir/page HTTP/1.1\r\nX-Asked: yes\r\n\r\n", {
    type: "request",
    fields: "WARC-Concurrent-To: <urn:x:dir/page>\r\nContent-Type: application/http\r\n",
  }),
  css: typed("main.css", "text/css", '@import "css/more.css"; h1 { color: rgb(1, 2, 3) }'),
  more: typed("css/more.css", "text/css", "h1 { background: url(../pixel.gif) }"),
  moved: response("moved", "Location: /pixel.gif\r\n", "", { line: "HTTP/1.1 302 Found" }),
  pixel: typed("pixel.gif", "image/gif", PIXEL),
  logo: typed(
    "logo.svg",
    "image/svg+xml",
    '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"><circle r="3"/></svg>',
  ),
  json: response(
    "data",
    "Content-Type: application/json\r\nContent-Encoding: br\r\n",
    brotliCompressSync('{"n":12345678901234567890,"a":[]}'),
  ),
  gone: typed("gone", "text/plain", "no", {
    line: "HTTP/1.1 404 Not Found",
    fields: "WARC-Block-Digest: sha1:VL2MMHO4YXUKFWV63YHTWSBM3GXKSQ2N\r\n",
  }),
  original: typed("original", "text/plain", "hello", { fields: DIGEST }),
  revisit: typed("again", "text/plain", "", {
    type: "revisit",
    fields: "WARC-Payload-Digest: sha1:aaf4c61ddcc5e8a2dabede0f3b482cd9aea9434d\r\n",
  }),
  orphan: typed("again-alone", "text/plain", "", { type: "revisit", fields: "WARC-Refers-To: <urn:x:absent>\r\n" }),
};
const site = gzipped(Object.values(SITE));

const test = viewerSuite("viewer");

test("lists records, and narrows them by search, menus and chart", async () => {
  await open({ "site.warc.gz": site });
  assert.is((await listed()).length, 12);
  await page.fill("#search", "CSS. com");
  assert.equal(await listed(), []);
  await page.fill("#search", ".CSS com");
  assert.equal(await listed(), ["main.css", "more.css"]);
  assert.is(await page.textContent("#count"), "2 of 12 records");
  await page.fill("#search", "");
  await page.selectOption("#mime", "text/plain");
  await page.selectOption("#type", "response");
  assert.equal(await listed(), ["gone", "original"]);
  assert.equal(await page.locator(".share:visible").allTextContents(), [
    "response104 B",
    "40454 B",
    "20050 B",
    "text/plain104 B",
    "example.com104 B",
  ]);
  await page.click(".share[title='404']");
  assert.equal([await listed(), await page.inputValue("#status")], [["gone"], "404"]);
  assert.equal(errors, []);
});

test("a page has its styles and images from the archive, and its request", async () => {
  await open({ "site.warc.gz": site });
  await choose("page");
  const seen = await preview()
    .locator("h1")
    .evaluate(async (heading) => {
      const images = [...document.images];
      await Promise.all(images.map((image) => image.decode()));
      const { color, backgroundImage } = getComputedStyle(heading);
      return [heading.textContent, color, backgroundImage.slice(0, 19), ...images.map((image) => image.naturalWidth)];
    });
  assert.equal(seen, ["Café", "rgb(1, 2, 3)", 'url("data:image/gif', 1, 7]);
  assert.match(await shown(), "Not in the archive: 1 resource");
  await tab("Headers");
  assert.match(await shown(), /WARC-Type\s+response.*HTTP\/1.1 200 OK.*Linked HTTP request.*X-Asked\s+yes/s);
  await page.click("text=Linked request");
  await page.waitForSelector("text=Linked response");
});

test("shows JSON, source, images, hex and digests, and downloads a body", async () => {
  await open({ "site.warc.gz": site });
  await choose("data");
  assert.is(await body(), '{\n  "n": 12345678901234567890,\n  "a": []\n}');
  const { name, data } = await downloaded("text=Download body");
  assert.equal([name, `${data}`], ["data.json", '{"n":12345678901234567890,"a":[]}']);
  await choose("pixel.gif");
  assert.match(await shown(), "1 × 1 pixels");
  await tab("Hex");
  assert.match(await body(), /^000000 {2}47 49 46 38 39 61 .* GIF89a/);
  await choose("gone");
  await page.waitForSelector("text=Block digest failed");
  await choose("original");
  await page.waitForSelector("text=Payload digest passed");
});

test("shows a body that does not decode, and a long one in parts", async () => {
  const cut = gzip(noise(100_000)).subarray(0, 50_000);
  const long = typed("long", "text/html", `${"<p>filler</p>".repeat(50_000)}<h1>The end</h1>`);
  await open({ "odd.warc": bytes(response("cut", "Content-Encoding: gzip\r\nContent-Length: 1\r\n", cut), long) });
  await choose("cut");
  assert.match(await shown(), /states the length "1",.*could not be decoded/s);
  sameBytes((await downloaded("text=Download as stored")).data, cut);
  await choose("long");
  await page.click("text=Show more");
  assert.is(await preview().locator("h1").textContent(), "The end");
});

test("a revisit shows its original, or says that it is missing", async () => {
  await open({ "later.warc.gz": gzipped([SITE.revisit, SITE.orphan]), "first.warc": SITE.original });
  await choose("again");
  assert.is(await body(), "hello");
  await page.click("text=Go to the original");
  await page.waitForSelector("#detail h2:text('/original')");
  await choose("again-alone");
  assert.match(await shown(), "its original is not in the open files");
});

test("downloads the filtered records unchanged, with the originals of revisits", async () => {
  const all = bytes(...Object.values(SITE));
  for (const file of [site, all, gzip(all)]) {
    await page.reload();
    await open({ "site.warc": file });
    await page.selectOption("#type", "revisit");
    const { name, data } = await downloaded("#save");
    assert.is(name, "site-filtered.warc.gz");
    sameBytes(gunzipSync(data), bytes(SITE.original, SITE.revisit, SITE.orphan));
    assert.ok((await read(data)).records.every(({ offset }) => offset !== undefined));
    assert.match(await page.textContent("#toast"), /2 records, and 1 original.*original of 1 revisit is not/);
  }
});

test("opens ARC, zstd, WACZ and whole-file gzip together, and packs them as one WARC", async () => {
  const arc = [
    "filedesc://old.arc 0.0.0.0 20050614070144 text/plain 4\n1 0\n\n",
    "http://example.com/arc 1.2.3.4 20050614070144 text/plain 30\nHTTP/1.0 200 OK\r\n\r\nbody of arc\n",
  ];
  await open({
    "old.arc.gz": gzipped(arc),
    "new.warc.zst": await written(
      [createRecord({ type: "resource", url: "http://example.com/zstd", body: "body of zstd" })],
      { compression: "zstd" },
    ),
    "pack.wacz": bytes(
      ...(await collect(createWacz(["w0", "w1"].map((name) => ({ name, source: gzip(record(name)) }))))),
    ),
    "whole.warc.gz": gzip(bytes(...numbered(3))),
  });
  for (const name of ["arc", "zstd", "w1", "w0", "n2", "n0", "n1"]) {
    await choose(name);
    assert.is(await body(), `body of ${name}`);
  }
  const { data } = await downloaded("#save");
  assert.equal((await read(data)).names, [undefined, "arc", "zstd", "w0", "w1", "n0", "n1", "n2"]);
  assert.match(text(gunzipSync(data)), /^WARC\//);
});

test("a damaged file shows what is recoverable and what was lost", async () => {
  const members = numbered(4).map((one) => gzip(one));
  members[1][40] ^= 255;
  await open({
    "hurt.warc.gz": bytes(...members).subarray(0, -30),
    "note.txt": "no archive",
    "broken.wacz": "PK\x03\x04...",
  });
  assert.equal(await listed(), ["n0", "n2"]);
  const losses = await page.locator("#losses").innerText();
  assert.match(
    losses,
    new RegExp(
      `note.txt is not a web archive.*2 damaged ranges.*1 file could not.*hurt.warc.gz\\s+${members[0].length}\\s+${members[1].length}\\s.*broken.wacz`,
      "s",
    ),
  );
  await choose("n2");
  assert.is(await body(), "body of n2");
});

test("the keyboard reaches every row of a list taller than a browser allows", async () => {
  const thousand = bytes(...numbered(1000));
  await page.setInputFiles(
    "#picker",
    `${directoryWith({ "many.warc": bytes(...Array(300).fill(thousand), record("last")) })}/many.warc`,
  );
  await page.waitForSelector("[data-state=done]", { timeout: 120_000 });
  const chosen = async (key) => {
    await page.keyboard.press(key);
    await settled();
    const line = page.locator("#list [aria-selected=true]");
    const [box, list] = [await line.boundingBox(), await page.locator("#list").boundingBox()];
    assert.ok(box.y >= list.y - 1 && box.y + box.height <= list.y + list.height + 1, `${key} leaves the row in sight`);
    return [await line.getAttribute("aria-posinset"), await body()];
  };
  assert.equal(await chosen("ArrowDown"), ["1", "body of n0"]);
  assert.equal(await chosen("End"), ["300001", "body of last"]);
  assert.equal(await chosen("k"), ["300000", "body of n999"]);
  assert.ok((await page.locator("#list .row").count()) < 40);
  await page.keyboard.press("/");
  await page.keyboard.type("n17");
  await scanned();
  assert.equal(await chosen("Enter"), ["1", "body of n17"]);
  assert.match((await chosen("ArrowRight"))[1], /^000000/);
});

test("rows open during a scan, and stay after it is cancelled", async () => {
  // The server never ends the scan's request, so the scan cannot finish first.
  const data = gzipped(numbered(4000));
  const list = encodeURIComponent(JSON.stringify([{ name: "slow.warc.gz", size: 1e6 }]));
  const html = readFileSync("dist/viewer.html", "utf8").replace('name="files" content="', `$&${list}`);
  const server = createServer(({ url, headers }, reply) => {
    if (url === "/") return reply.writeHead(200, { "content-type": "text/html" }).end(html);
    const [, from, to] = /(\d+)-(\d*)/.exec(headers.range);
    reply.writeHead(206, { "content-range": `bytes ${from}-${to || 1e6 - 1}/${1e6}` });
    reply[to ? "end" : "write"](data.subarray(Number(from), to ? Number(to) + 1 : undefined));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    await choose("n3");
    assert.equal([await body(), await page.isVisible("#progress")], ["body of n3", true]);
    await page.click("#cancel");
    await page.waitForSelector("text=Scan cancelled");
    await choose("n4");
    assert.equal([await body(), await page.isVisible("#progress")], ["body of n4", false]);
  } finally {
    server.close().closeAllConnections();
  }
});

test("takes a dropped file, and has a sample that a narrow window can browse", async () => {
  await page.evaluate(
    (content) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([content], "dropped.warc"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    },
    text(record("dropped")),
  );
  assert.equal(await listed(), ["dropped"]);
  await page.reload();
  await page.setViewportSize({ width: 380, height: 700 });
  await page.click("#sample");
  await choose("history");
  assert.is(await preview().locator("h1").textContent(), "A short history");
  assert.not.ok(await page.isVisible("#list"));
  await page.click(".back");
  assert.equal(
    [await page.isVisible("#list"), await page.evaluate("document.documentElement.scrollWidth")],
    [true, 380],
  );
});

test("the command's page opens the files that it names", async () => {
  const { child, done } = start([...COMMAND, "view", "site.warc.gz"], { cwd: directoryWith({ "site.warc.gz": site }) });
  try {
    await page.goto(`${await once(child.stdout, "data")}`.trim());
    await choose("data");
    assert.match(await body(), "12345678901234567890");
    await scanned();
    sameBytes((await downloaded("#save")).data, site);
  } finally {
    child.kill();
    await done;
  }
});

test("has the same pairs and originals as every other feature", async () => {
  for (const seed of [0, 1]) {
    const { records, requests, originals } = shuffledExchanges(seed, seed === 0, 14);
    await page.goto(VIEWER);
    await open({ "shuffled.warc.gz": await written(records) });
    await page.locator("#list .row").first().click();
    for (const name of records.map(nameOfRecord)) {
      await settled();
      if (requests.has(name)) {
        await tab("Headers");
        const heads = await shown();
        assert.match(heads, `<urn:x:${name}>`);
        if (originals.has(name)) assert.is(/X-Name\s+(\w+)/.exec(heads)?.[1], originals.get(name));
        const link = page.getByRole("button", { name: "Linked request" });
        assert.is(await link.count(), requests.get(name) ? 1 : 0, name);
        if (requests.get(name)) {
          await link.click().then(settled);
          assert.match(await shown(), `<urn:x:${requests.get(name)}>`);
          await page.getByRole("button", { name: "Linked response" }).click().then(settled);
        }
      }
      await page.locator("#list").press("ArrowDown");
    }
  }
});

test.run();
