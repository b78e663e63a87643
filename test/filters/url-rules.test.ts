import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  alwaysKeep,
  BloomFilter,
  dropStatic,
  exclude,
  Filter,
  filterUrls,
  include,
  keyvStore,
  memoryStore,
  normalizeUrl,
  STATIC_SUFFIXES,
  similarUrls,
  uniqueUrls,
  urlPattern,
} from "warc-streams/filters";
import { bytes, collect, fails, sleep, streamOf } from "../support/archives.ts";

const SITE = "https://example.com";
const absolute = (url) => (url.startsWith?.("/") ? SITE + url : url);
const passing = async (rules, urls, options?) =>
  (await collect(streamOf(urls.map(absolute)).pipeThrough(filterUrls(rules, options)))).map(
    (url) => url.replace?.(`${SITE}/`, "/") ?? url,
  );

test("normalising removes only what cannot name another page", () => {
  const same = {
    "HTTPS://user:secret@Example.COM:443/a/../b#part": "/b",
    "/?b=2&a=1&": "/?a=1&b=2",
    "/p?utm_source=x&id=1&fbclid=y&gclid=z": "/p?id=1",
    "/p;jsessionid=AB12?PHPSESSID=x&sessionid=abc123": "/p",
    [`/p?sid=${"0f".repeat(16)}`]: "/p",
    "/%7euser/%e4%b8%ad": "/~user/%E4%B8%AD",
  };
  for (const [url, normal] of Object.entries(same)) assert.is(normalizeUrl(absolute(url)), SITE + normal);
  const untouched = [
    "/Page",
    "/dir/",
    "/a%2Fb",
    "/a//b",
    "/?sid=12",
    "/?session_id=42",
    "/?ref=main&source=x",
    "/?a=2&a=1",
    "/?q=a%26b",
    "/?utmost=1",
    "/?flag",
  ];
  for (const url of [...untouched.map(absolute), "http://www.example.com/", "dns:example.com", "not a URL"])
    assert.is(normalizeUrl(url), url);
});

for (const [name, store] of Object.entries({
  memory: memoryStore,
  Bloom: () => new BloomFilter({ capacity: 100 }),
  Set: () => new Set(),
})) {
  test(`seen URLs are dropped, with a ${name} store`, async () => {
    const urls = ["/a?x=1&y=2", "/a?y=2&x=1#top", "/A?x=1&y=2", "/a?x=1&y=2&utm_medium=m", "/a?x=1&y=3"];
    assert.equal(await passing([uniqueUrls(store())], urls), [urls[0], urls[2], urls[4]]);
  });
}

test("the memory store keeps every key as it grows", () => {
  const store = memoryStore();
  const keys = Array.from({ length: 100_000 }, (_, n) => `${SITE}/${n}`);
  for (const key of keys.slice(50_000)) store.add(key);
  assert.ok(keys.every((key, n) => store.has(key) === n >= 50_000));
});

test("a request with another method or body is no duplicate", async () => {
  const post = (body) => ({ url: SITE, method: "post", body });
  const requests = [{ url: SITE }, post("a"), post("b"), post(bytes("a")), post(null)];
  assert.equal(await passing([uniqueUrls()], requests), requests.toSpliced(3, 1));
});

test("overlapping calls over a slow store let each URL through once, and a failure ends only its own call", async () => {
  const map = new Map();
  let isDown = false;
  const keyv = {
    get: (key) => sleep(1).then(() => map.get(key)),
    set: async (key, value) => !isDown && !!map.set(key, value),
  };
  const filter = new Filter([uniqueUrls(keyvStore(keyv)), similarUrls(3)]);
  const drops = await Promise.all([1, 1, 2, 1, 3, 4].map((n) => filter.checkUrl(`${SITE}/${n}`)));
  assert.equal(
    drops.map((drop) => drop?.rule ?? ""),
    ["", "unique-urls", "", "unique-urls", "", "similar-urls"],
  );
  isDown = true;
  await fails(filter.checkUrl(`${SITE}/new`), "source-failed");
  isDown = false;
  assert.is(await filter.checkUrl(`${SITE}/new`), undefined);
});

test("a Bloom filter keeps its rate, survives saving, and refuses to overfill", async () => {
  const filter = new BloomFilter({ capacity: 20_000, errorRate: 0.01 });
  const keys = (kind) => Array.from({ length: 20_000 }, (_, n) => `${SITE}/${kind}/${n}`);
  for (const key of keys("old")) filter.add(key);
  const loaded = BloomFilter.load(bytes("pad", filter.save()).subarray(3));
  assert.equal([loaded.size, loaded.capacity, loaded.errorRate], [filter.size, 20_000, 0.01]);
  assert.ok(keys("old").every((key) => loaded.has(key)));
  const wrong = keys("new").filter((key) => loaded.has(key)).length;
  assert.ok(wrong > 0 && wrong <= 200, `${wrong}`);
  await fails(() => keys("new").map((key) => loaded.add(key)), "limit");
});

test("version 1 of the Bloom format stays readable, and a bad file is refused", async () => {
  const saved = bytes(
    atob(
      "V1NCTE9PTQoBAAAADgAAAAAAAAAAACRALUMc6+I2Gj8AAAAAAADwPwAAAgAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAIAAAAAEAAAAAAgAAAABAAAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABAAAAAAAAEAoAAABAAAAAAAAAAAAAAAAAAAAAAAQAAQAAAAAAAAAAAAAAAAAsnaD6JPpI5BIQ/p7g24yES2qL+4=",
    ),
  );
  const filter = BloomFilter.load(saved);
  assert.equal([filter.has(`${SITE}/a`), filter.has(`${SITE}/b`), filter.size], [true, false, 1]);
  const bad = [
    [bytes("WARC/1.1"), /not a saved filter/],
    [saved.subarray(0, 10), /cut short/],
    [saved.subarray(0, -1), /cut short/],
    [saved.with(50, saved[50] ^ 1), /damaged/],
    [saved.with(8, 2), /version 2/],
  ];
  for (const [data, message] of bad)
    assert.match((await fails(() => BloomFilter.load(data), "bad-index")).message, message);
});

test("a pattern names what varies", () => {
  const dates = [
    "2010-10-11",
    "2010-9-13",
    "10-11-11",
    "20101111",
    "2010/10/11",
    "31.12.2010",
    "2010_10_11",
    "2010/oct/11",
    "11-Oct-2010",
    "september/3/2010",
  ];
  for (const date of dates) assert.is(urlPattern(`${SITE}/blog/${date}/`), `${SITE}/blog/{date}/`);
  const patterns = {
    "/item/12345": "/item/{n}",
    "/page2.html": "/page{n}.html",
    "/u/123e4567-e89b-12d3-a456-426614174000": "/u/{uuid}",
    "/u/abcdefab-cdef-abcd-efab-cdefabcdef00": "/u/{uuid}",
    "/f/d41d8cd98f00b204e9800998ecf8427e.json": "/f/{hash}.json",
    "/t/1286755200/1286755200123": "/t/{time}/{time}",
    "/news-2010-10-11.html": "/news-{date}.html",
    "/s?q=a&page=2&q=b&utm_term=c": "/s?page&q",
    "/app?1286755200": "/app?{time}",
    "/track7.mp3": "/track{n}.mp3",
    "/%E4%B8%AD/1": "/中/{n}",
    "/%FF%31": "/%FF{n}",
    "/decade/defaced/may": "/decade/defaced/may",
  };
  for (const [url, pattern] of Object.entries(patterns)) assert.is(urlPattern(SITE + url), SITE + pattern);
});

test("similar URLs are capped, and different words stay apart", async () => {
  const apart = [
    "/admin/login.php",
    "/admin/manage_index.php",
    "/blog/2010-10-11",
    "/notes/2010-10-11",
    "/s?a=1",
    "/s?b=1",
  ];
  const drops = [];
  assert.equal(
    await passing([similarUrls(1)], [...apart, "/blog/20101111", "/s?a=2"], { onDrop: (drop) => drops.push(drop) }),
    apart,
  );
  assert.equal(drops[0], {
    rule: "similar-urls",
    reason: `more than 1 like ${SITE}/blog/{date}`,
    url: `${SITE}/blog/20101111`,
  });
});

test("a rule counts only what is kept, whatever the order of the rules", async () => {
  const rules = [similarUrls(2), uniqueUrls(), exclude("/2"), alwaysKeep("/9")];
  assert.equal(await passing(rules, ["/9", "/1", "/1", "/2", "/3", "/4"]), ["/9", "/1", "/3"]);
});

test("static files go by suffix, and the list can be changed", async () => {
  const staying = ["/a.json", "/a.xml", "/view?file=a.png", "/a.js/", "/png", "https://example.zip"];
  assert.equal(await passing([dropStatic()], ["/a.PNG", "/a.css?v=2", "/a.js;v=1#x", "/a.%70ng", ...staying]), staying);
  assert.equal(await passing([dropStatic([...STATIC_SUFFIXES, ".XML"])], ["/a.xml", "/a.png", "/a"]), ["/a"]);
  assert.equal(await passing([dropStatic(["xml"])], ["/a.xml", "/a.png"]), ["/a.png"]);
});

test("scope goes by host, directory or pattern", async () => {
  const cases = [
    [
      "Example.com",
      ["/a", "http://www.example.com:8080/"],
      ["http://notexample.com/", "http://x.org/example.com", "dns:x"],
    ],
    ["*.example.com", ["http://a.example.com/"], ["/", "http://x.org/a.example.com"]],
    ["example.com:443", ["/"], ["http://example.com/"]],
    ["bücher.example", ["http://xn--bcher-kva.example/"], ["/"]],
    ["/blog/", ["/blog", "/blog/a?x", "http://x.org/blog/"], ["/blogroll", "/Blog/", "/a/blog/"]],
    ["https://example.com/blog", ["/blog/a"], ["http://example.com/blog/a", "/blogroll"]],
    ["*.example.com/a/*.pdf", ["http://b.example.com/a/c.pdf?x"], ["http://x.org/b.example.com/a/c.pdf"]],
    ["/s?q=*", ["/s?q=1"], ["/s", "/sxq=1"]],
    ["*.pdf", ["/a.pdf", "/a.pdf?x"], ["/a.pdf.html", "/?a.pdf"]],
    ["*/calendar/*", ["/a/calendar/1"], ["/calendars"]],
    ["*logout*", ["/?do=logout"], ["/login"]],
    ["re:/\\d+$", ["/12"], ["/12a"]],
    [/login/i, ["/LOGIN"], ["/"]],
  ];
  for (const [pattern, inside, outside] of cases) {
    assert.equal(await passing([include(pattern)], [...inside, ...outside]), inside, `${pattern}`);
    assert.equal(await passing([exclude(pattern)], [...inside, ...outside]), outside, `${pattern}`);
  }
});

test("patterns that would backtrack without end finish", async () => {
  const url = `/${"a".repeat(2000)}!`;
  assert.equal(await passing([exclude("re:(a+)+$", /(a|aa)+$/, `${"*a".repeat(30)}*b`)], [url]), [url]);
});

test("a kept pattern outranks every rule, and a dry run only reports", async () => {
  const rules = () => [include("x.org"), dropStatic(), uniqueUrls(), alwaysKeep("*.png")];
  assert.equal(await passing(rules(), ["/a.png", "/a.png", "/b"]), ["/a.png", "/a.png"]);
  const drops = [];
  assert.equal(await passing(rules(), ["/b"], { dryRun: true, onDrop: ({ rule }) => drops.push(rule) }), ["/b"]);
  assert.equal(drops, ["include"]);
});

test("bad arguments are refused at once", async () => {
  const mistakes = [
    () => similarUrls(0),
    () => include(),
    () => include(""),
    () => include("re:("),
    () => exclude("\\.pdf$"),
    () => exclude("two words"),
    () => dropStatic([""]),
    () => new BloomFilter({ capacity: 10, errorRate: 1 }),
    () => new BloomFilter({ capacity: 1e12 }),
    () => filterUrls([uniqueUrls]),
  ];
  for (const mistake of mistakes) await fails(mistake, "invalid-argument");
});

test.run();
