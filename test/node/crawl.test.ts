import { connect } from "node:net";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { crawl } from "warc-streams/crawl";
import { openArchive, prune } from "warc-streams/node";
import { fails, gzip, sleep } from "../support/archives.ts";
import { COMMAND, directoryWith, recordsIn, start, warcStreams } from "../support/command.ts";
import { serve } from "../support/http-server.ts";

const TYPES = { css: "text/css", txt: "text/plain", xml: "text/xml", gz: "application/gzip", png: "image/png" };
const MIRROR = { depth: Infinity, pageRequisites: true, delay: 0, proxy: false };
const links = (...addresses) => addresses.map((address) => `<a href="${address}">a</a>`).join("");
const pathsOf = ({ requests }) => requests.map(({ url }) => url).sort();

/** A page is its body, or a function that answers. A picture needs no entry. */
function siteOf(pages) {
  return serve((request, response) => {
    const page = pages[request.url] ?? (request.url.endsWith(".png") ? "picture" : undefined);
    if (typeof page === "function") return page(response, request);
    response
      .writeHead(page === undefined ? 404 : 200, {
        "content-type": TYPES[request.url.split(".").at(-1)] ?? "text/html",
      })
      .end(page);
  });
}
const redirect =
  (location, more = {}) =>
  (response) =>
    response.writeHead(302, { location, ...more }).end();

test("a mirror has each page under the seed once, and requisites from anywhere", async () => {
  await using other = await siteOf({});
  await using site = await siteOf({
    "/docs/": `${links("a#1", "a#2", "../blog/", `${other.origin}/page`, "mailto:a@b.c", "old", "gone")}
      <link rel="stylesheet" href="/s.css"><img srcset="1,5.png 1x, 2.png 2x"><p style="background: url('3.png')">
      <img src="${other.origin}/far.png"><iframe src="/frame"></iframe>`,
    "/docs/a": `<base href="/docs/sub/"><meta http-equiv="refresh" content="5; url=b">${links("/docs/")}`,
    "/docs/sub/b": links("../a"),
    "/docs/old": redirect("/docs/a"),
    "/frame": `<img src="4.png">${links("/blog/")}`,
    "/s.css": '@import "t.css"; /* url(no.png) */',
    "/t.css": "a { background: url(5.png) }",
  });
  const directory = directoryWith();
  const totals = await crawl(`${site.origin}/docs/`, directory, MIRROR);
  const expected =
    "/4.png /5.png /docs/ /docs/1,5.png /docs/2.png /docs/3.png /docs/a /docs/gone /docs/old /docs/sub/b /frame /robots.txt /s.css /t.css";
  assert.equal([pathsOf(site), pathsOf(other)], [expected.split(" "), ["/far.png", "/robots.txt"]]);
  assert.equal([totals.fetched, totals.queued, (await recordsIn(directory)).length], [14, 0, 2 * 16]);
});

test("depth counts the shortest way to a page, and the last pages still get their requisites", async () => {
  await using site = await siteOf({
    "/": links("slow", "quick"),
    "/slow": (response) => setTimeout(() => response.end(links("near")), 150),
    "/quick": links("second"),
    "/second": links("near"),
    "/near": links("third"),
    "/third": `${links("too-far")}<img src="a.png">`,
  });
  await crawl(site.origin, directoryWith(), { ...MIRROR, depth: 3 });
  assert.equal(pathsOf(site), ["/", "/a.png", "/near", "/quick", "/robots.txt", "/second", "/slow", "/third"]);
});

test("robots.txt is obeyed, redirects and its delay included, but only when following links", async () => {
  const times = [];
  const timed = (body) => (response) => response.end(body, () => times.push(performance.now()));
  await using site = await siteOf({
    "/robots.txt":
      "\ufeffUser-agent: *\r\nDisallow: /\r\n\r\nUser-agent: warc-streams\r\nDisallow: /no\r\nCrawl-delay: 0.2\r\n",
    "/": timed(`${links("no/1", "way", "yes")}<img src="no.png">`),
    "/way": redirect("/no/2"),
    "/yes": timed(`<meta name="robots" content="nofollow">${links("unwanted")}`),
  });
  assert.is((await crawl(site.origin, directoryWith(), MIRROR)).forbidden, 2);
  assert.equal([pathsOf(site), times[1] - times[0] > 150], [["/", "/robots.txt", "/way", "/yes"], true]);
  site.requests.length = 0;
  await crawl(`${site.origin}/no/3`, directoryWith(), { proxy: false });
  await crawl(`${site.origin}/yes`, directoryWith(), { ...MIRROR, ignoreRobots: true });
  assert.equal(pathsOf(site), ["/no/3", "/unwanted", "/yes"]);
});

test("a robots.txt that cannot be had allows nothing", async () => {
  await using site = await siteOf({ "/robots.txt": (response) => response.writeHead(503).end(), "/": "" });
  const reasons = [];
  await crawl(site.origin, directoryWith(), { ...MIRROR, retries: 0, onUrl: ({ reason }) => reasons.push(reason) });
  assert.equal([pathsOf(site), reasons], [["/robots.txt"], ["its robots.txt could not be had: status 503"]]);
});

test("--mirror reads sitemaps, their index and gzip included, and applies the rules before it fetches", async () => {
  const pages = {};
  await using site = await siteOf(pages);
  const list = (tag, ...paths) =>
    `<?xml version="1.0"?><${tag}>${paths.map((path) => `<x><loc> ${site.origin}${path} </loc></x>`).join("")}</${tag}>`;
  Object.assign(pages, {
    "/robots.txt": `Sitemap: ${site.origin}/index.xml`,
    "/index.xml": list("sitemapindex", "/part.gz"),
    "/part.gz": gzip(list("urlset", "/d/lone?a=1&amp;b=2", "/elsewhere", "/d/skip")),
    "/d/": "",
  });
  const { code, err } = await warcStreams(
    directoryWith(),
    `fetch ${site.origin}/d/ -o . --mirror --delay 0ms --exclude /d/skip`,
  );
  assert.equal([code, pathsOf(site)], [0, ["/d/", "/d/lone?a=1&b=2", "/index.xml", "/part.gz", "/robots.txt"]], err);
});

test("cookies last through redirects and the crawl, start from a file as it is saved, and are not stored", async () => {
  await using site = await siteOf({
    "/": redirect("/home", { "set-cookie": "sid=fr0m-site; HttpOnly" }),
    "/home": links("next"),
    "/next": "",
  });
  const line = (name, expires) => `127.0.0.1\tFALSE\t/\tFALSE\t${expires}\t${name}\tfr0m-file`;
  const directory = directoryWith({
    jar: `\ufeff# Netscape HTTP Cookie File\r\n\r\n#HttpOnly_${line("kept", 0)}\r\n${line("old", 1)}\r\n`,
    broken: "# cookies\nsid=s3cret\n",
  });
  await crawl(site.origin, join(directory, "out"), { ...MIRROR, cookies: join(directory, "jar") });
  assert.equal(
    site.requests.slice(1).map(({ headers }) => headers.cookie),
    ["kept=fr0m-file", ...Array(2).fill("kept=fr0m-file; sid=fr0m-site")],
  );
  for (const { block } of await recordsIn(join(directory, "out"))) assert.not.match(await block.text(), "fr0m");
  const { code, err } = await warcStreams(directory, `fetch ${site.origin} -o out --cookies broken`);
  assert.equal([code, /broken, line 2/.test(err), err.includes("s3cret")], [2, true, false]);
});

test("a public page cannot lead to a private address, by a name, an address or a redirect", async () => {
  const inside = ["intranet.test", "10.0.0.1", "127.0.0.1", "0x7f.1", "[::1]", "[::ffff:192.168.0.1]", "localhost"];
  await using site = await siteOf({
    "/": `${inside.map((host) => `<img src="//${host}/a.png">`).join("")}<img src="/away"><img src="//cdn.test/b.png">`,
    "/away": redirect("http://intranet.test/c.png"),
  });
  const ADDRESSES = { "public.test": "203.0.113.1", "cdn.test": "203.0.113.2", "intranet.test": "192.168.1.1" };
  const reached = new Set();
  // Nothing is resolved, and whatever address is chosen, the socket goes to the test's own server.
  const network = {
    lookup: (name, _, done) => done(null, [{ address: ADDRESSES[name], family: 4 }]),
    connect({ host, lookup }) {
      const standIn = (_, { all }, done) => {
        const finish = (error, address) => {
          if (!error) reached.add(address);
          done(error, all ? [{ address: "127.0.0.1", family: 4 }] : "127.0.0.1", 4);
        };
        setImmediate(() => (host in ADDRESSES ? lookup(host, {}, finish) : finish(null, host)));
      };
      return connect({ host: "stand-in.test", port: site.server.address().port, lookup: standIn });
    },
  };
  const reasons = [];
  await crawl("http://public.test/", directoryWith(), {
    ...MIRROR,
    network,
    onUrl: ({ reason }) => reason && reasons.push(reason),
  });
  assert.equal([...reached].sort(), ["203.0.113.1", "203.0.113.2"]);
  assert.equal(
    reasons.map((reason) => /private address/.test(reason)),
    Array(7).fill(true),
    `${reasons}`,
  );

  await crawl("http://intranet.test/a.png", directoryWith(), { ...MIRROR, network });
  assert.ok(reached.has("192.168.1.1"));
});

test("--resume goes on after a kill: no page is lost, and none that was stored is fetched again", async () => {
  const pages = Object.fromEntries(
    Array.from({ length: 120 }, (_, at) => [
      `/${at}`,
      links(...[2 * at + 1, 2 * at + 2].filter((next) => next < 120), 0),
    ]),
  );
  await using site = await siteOf(pages);
  const directory = directoryWith();
  const args = `fetch ${site.origin}/0 -o . --depth 99 --delay 2ms --resume`.split(" ");
  for (const count of [20, 70]) {
    const { child, done } = start([...COMMAND, ...args], { cwd: directory });
    while (site.requests.length < count) await sleep(2);
    child.kill("SIGKILL");
    await done;
  }
  assert.is((await warcStreams(directory, args)).code, 0);
  const stored = (await recordsIn(directory)).filter(({ type }) => type === "response");
  assert.equal(stored.map(({ url }) => new URL(url).pathname).sort(), [...Object.keys(pages), "/robots.txt"].sort());
  // Only what was in flight at a kill is asked for again.
  assert.ok(site.requests.length <= 121 + 2 * 4);
});

test("revalidate sends the stored validators, stores a 304 as a revisit, and follows the stored page's links", async () => {
  const versions = { "/": 1, "/a": 1 };
  const page = (response, { url, headers }) => {
    const etag = `"${url}${versions[url]}"`;
    const isCurrent = headers["if-none-match"] === etag;
    response
      .writeHead(isCurrent ? 304 : 200, { etag, "content-type": "text/html" })
      .end(isCurrent ? "" : `${links("a")}${versions[url]}`);
  };
  await using site = await siteOf({ "/": page, "/a": page });
  const directory = directoryWith();
  const options = { ...MIRROR, ignoreRobots: true };
  await crawl(site.origin, directory, options);
  versions["/a"]++;
  for (let round = 0; round < 2; round++) await crawl(site.origin, directory, { ...options, revalidate: true });
  const stored = (await recordsIn(directory)).filter(({ type }) => type !== "request");
  assert.equal(stored.map(({ type, http }) => `${type} ${http.status}`).sort(), [
    ...Array(3).fill("response 200"),
    ...Array(3).fill("revisit 304"),
  ]);
  assert.is(await (await (await openArchive(directory)).get(`${site.origin}/a`)).body.text(), `${links("a")}2`);
  await fails(crawl(site.origin, directory, { revalidate: true, resume: true }), "invalid-argument");
});

test("a site large enough for a second thread gives the same links", async () => {
  const filler = "<p>words</p>".repeat(100_000);
  const pages = Object.fromEntries(
    Array.from({ length: 12 }, (_, at) => [`/${at}`, `${filler}${links((at + 1) % 12)}<img src="${at}.png">`]),
  );
  await using site = await siteOf(pages);
  assert.is((await crawl(`${site.origin}/0`, directoryWith(), MIRROR)).fetched, 24);
});

test("a redirect is followed on the same host, and named if it leaves that", async () => {
  await using other = await siteOf({});
  await using site = await siteOf({
    "/d/": links("in", "out"),
    "/d/in": redirect("/files/a"),
    "/d/out": redirect(`${other.origin}/x`),
    "/files/a": links("b"),
  });
  const reasons = [];
  await crawl(`${site.origin}/d/`, directoryWith(), {
    ...MIRROR,
    ignoreRobots: true,
    onUrl: ({ reason }) => reason && reasons.push(reason),
  });
  assert.equal([pathsOf(site), pathsOf(other), reasons.length], [["/d/", "/d/in", "/d/out", "/files/a"], [], 1]);
});

test("a link that an earlier page had too is followed if it leads elsewhere, or was not followed there", async () => {
  await using site = await siteOf({
    "/d/shy": `<meta name="robots" content="nofollow">${links("unshared")}`,
    "/d/a": links("?page=2", "same", "/later/page"),
    "/d/b": links("?page=2", "unshared"),
    "/d/sub/": links("same"),
    "/later/": links("/d/c"),
    "/d/c": links("/later/page"),
  });
  const seeds = ["/d/shy", "/d/a", "/d/b", "/d/sub/"].map((path) => site.origin + path);
  await using other = await siteOf({ "/": (response) => setTimeout(redirect(`${site.origin}/later/`), 200, response) });
  await crawl([...seeds, other.origin], directoryWith(), MIRROR);
  const expected = ["/d/unshared", "/d/a?page=2", "/d/b?page=2", "/d/same", "/d/sub/same", "/later/page"];
  assert.equal(
    expected.filter((path) => !pathsOf(site).includes(path)),
    [],
  );
});

test("a query is sent in its page's charset, and srcdoc and SVG have requisites", async () => {
  await using site = await siteOf({
    "/": Buffer.from(
      '<meta charset="latin1"><img src="\xe9?q=caf\xe9 &#x6771;"><iframe srcdoc="<img src=a.png>"></iframe><object data="s"></object>',
      "latin1",
    ),
    "/s": (response) =>
      response.writeHead(200, { "content-type": "image/svg+xml" }).end('<svg><image href="b.png"/></svg>'),
  });
  await crawl(site.origin, directoryWith(), { ...MIRROR, ignoreRobots: true });
  assert.equal(pathsOf(site), ["/", "/%C3%A9?q=caf%E9%20%26%2326481%3B", "/a.png", "/b.png", "/s"]);
});

test("revalidated pages outlast a prune with their own heads, also copies and empty ones", async () => {
  const page = (response, { url, headers }) => {
    const etag = `"${url}"`;
    if (headers["if-none-match"] === etag) return response.writeHead(304, { etag: etag.replace("b", "b-plain") }).end();
    response.writeHead(200, { etag, "x-path": url }).end(url === "/empty" ? "" : "same");
  };
  await using site = await siteOf({ "/a": page, "/b": page, "/empty": page });
  const directory = directoryWith();
  const urls = ["/a", "/b", "/empty"].map((path) => site.origin + path);
  for (let round = 0; round < 3; round++) {
    const before = new Date();
    await crawl(urls, directory, { revalidate: true, concurrency: 1, proxy: false });
    await prune(directory, { before });
    const archive = await openArchive(directory);
    const pages = await Promise.all(urls.map((url) => archive.get(url)));
    assert.equal(
      await Promise.all(pages.map(async ({ http, body }) => `${http.headers.get("x-path")} ${await body.text()}`)),
      ["/a same", "/b same", "/empty "],
    );
  }
  assert.is(site.requests.filter(({ headers }) => headers["if-none-match"]).length, 4);
});

test.run();
