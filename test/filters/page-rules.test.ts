import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord } from "warc-streams";
import { blockText, Filter, maxRepeats } from "warc-streams/filters";
import { FAMILIAR, HELD_OUT, visit } from "../bench/jobs/filter-block-pages.js";
import { bytes, gzip, seeded } from "../support/archives.ts";

const SITE = "http://example.com";
const page = (url, body, headers = {}, status = 200) =>
  createRecord({
    type: "response",
    url: url.startsWith("http") ? url : `${SITE}/${url}`,
    http: { status, headers: { "Content-Type": "text/html", ...headers } },
    encodedBody: body,
  });
const numbered = (count, make) => Array.from({ length: count }, (_, n) => make(n));

async function countKept(rules, records, options?) {
  const filter = new Filter(rules, options);
  return (await Promise.all(records.map((record) => filter.checkCapture([record])))).filter((drop) => !drop).length;
}

test("a keyword is found in the visible text, however it is marked up or encoded", async () => {
  const rule = blockText("Access denied", "don't have", "re:cf-chl-\\d");
  const blocked = [
    page("a", "<h1>ACCESS\n  <b>De</b>nied</h1>"),
    page("b", gzip("<title>Access&nbsp;denied</title>"), { "Content-Encoding": "gzip" }),
    page("c", "You don&#8217;t have permission"),
    page("d", '<div id="cf-chl-1">'),
    page("e", '{"error":"access denied"}', { "Content-Type": "application/json" }),
  ];
  const real = [
    page("f", '<script>alert("Access denied")</script><!-- access denied -->Welcome'),
    page("g", 'alert("Access denied")', { "Content-Type": "text/javascript" }),
  ];
  assert.equal([await countKept([rule], blocked), await countKept([rule], real)], [0, 2]);
});

function blockPages(render, count) {
  const random = seeded(3);
  return numbered(count, (n) => visit(SITE, n, random)).map((facts) => page(facts.url, render(facts)));
}

for (const [kind, render] of Object.entries(FAMILIAR)) {
  test(`repeats are capped: ${kind}`, async () =>
    assert.is(await countKept([maxRepeats(3)], blockPages(render, 60)), 3));
}

test("most repeats are dropped among kinds that the rule was not tuned to", async () => {
  const kinds = Object.values(HELD_OUT);
  const kept = await countKept(
    [maxRepeats(3)],
    kinds.flatMap((render) => blockPages(render, 103)),
  );
  assert.ok(kept >= 3 * kinds.length && kept <= (3 + 5) * kinds.length, `${kept}`);
});

test("each host has its own count", async () => {
  assert.is(
    await countKept(
      [maxRepeats(2)],
      numbered(12, (n) => page(`http://host${n % 3}.example/${n}`, "Blocked")),
    ),
    6,
  );
});

test("different content in one template is never a repeat", async () => {
  const random = seeded(5);
  const words = "red green blue small large old new quick slow round flat tall".split(" ");
  const template = (content) =>
    `<nav>${"Home World Sport Culture ".repeat(500)}</nav><main>${content}</main><p>Served at 12:${10 + random(49)}`;
  const contents = {
    "one word": (n) => `The ${words[n]} fox`,
    price: (n) => `Socks, ${n}.99 a pair`,
    figures: () => numbered(30, () => 10_000 + random(80_000)).join(" "),
    picture: (n) => `<img src="/photos/${10_000 + n}.jpg">`,
    refresh: (n) => `<meta http-equiv="refresh" content="0; url=/${n}">`,
    "text in a script": (n) => `<script>state={"story":"once there was a ${words[n]} fox"}</script>`,
    Chinese: (n) => `新闻${"一二三四五六七八九十百千"[n]}号2024年`,
  };
  for (const [what, content] of Object.entries(contents))
    assert.is(
      await countKept(
        [maxRepeats(1)],
        numbered(12, (n) => page(`${n}`, template(content(n)))),
      ),
      12,
      what,
    );
});

test("redirects, empty bodies and data are not pages", async () => {
  const records = numbered(3, (n) => [
    page(`a${n}`, "Moved", { Location: `/${n}` }, 301),
    page(`b${n}`, ""),
    page(`c${n}`, `{"id":${n}}`, { "Content-Type": "application/json" }),
  ]);
  assert.is(await countKept([maxRepeats(1)], records.flat()), 9);
});

test("a revisit of a block page is one too", async () => {
  const blocked = page("a", "Access denied");
  const headers = { "WARC-Payload-Digest": blocked.headers.get("WARC-Payload-Digest") };
  const records = [
    blocked,
    ...numbered(4, (n) => createRecord({ type: "revisit", url: `${SITE}/${n}`, headers, http: {} })),
  ];
  assert.equal([await countKept([blockText("denied")], records), await countKept([maxRepeats(2)], records)], [0, 2]);
});

test("a body that cannot be read is reported once, and kept", async () => {
  const codes = [];
  const records = [
    page("a", gzip("Access denied").with(12, 255), { "Content-Encoding": "gzip" }),
    page("b", "Access denied", { "Content-Encoding": "nonsense" }),
    page("c", gzip(bytes("Access denied", " ".repeat(5 << 20))), { "Content-Encoding": "gzip" }),
  ];
  assert.is(
    await countKept([blockText("denied"), maxRepeats(1)], records, { onUnreadable: ({ code }) => codes.push(code) }),
    3,
  );
  assert.equal(codes, ["bad-coding", "unknown-coding", "limit"]);
});

test.run();
