import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  CDX11_LEGEND,
  createRecord,
  formatCdx11,
  formatCdxj,
  mergeIndexes,
  openIndex,
  readIndex,
  readWarc,
  recordsToCdxj,
  sortLines,
  surt,
} from "warc-streams";
import { utf8 } from "../../src/platform/bytes.ts";
import {
  bytes,
  collect,
  fails,
  gzip,
  record,
  response,
  seeded,
  streamOf,
  text,
  upload,
  written,
} from "../support/archives.ts";

const linesOf = (file, options?) => collect(readWarc(file).pipeThrough(recordsToCdxj({ filename: "f", ...options })));

test("captures become CDXJ or classic CDX lines, and are read back", async () => {
  const file = bytes(
    response("é a", "Content-Type: Text/HTML; x\r\n", ""),
    record("q", "GET / HTTP/1.1\r\n\r\n", { type: "request" }),
  );
  const length = response("é a", "Content-Type: Text/HTML; x\r\n", "").length - 4;
  const digest = "3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ";
  const [cdxj, classic] = [await linesOf(file), await linesOf(file, { format: "cdx11" })];
  assert.equal(cdxj, [
    `com,example)/%c3%a9%20a 20200102030405 {"url": "http://example.com/\\u00e9%20a", "mime": "Text/HTML", "status": "200", "digest": "sha1:${digest}", "length": "${length}", "offset": "0", "filename": "f"}\n`,
  ]);
  assert.equal(classic, [
    `${CDX11_LEGEND}\n`,
    `com,example)/%c3%a9%20a 20200102030405 http://example.com/é%20a Text/HTML 200 ${digest} - - ${length} 0 f\n`,
  ]);
  const [[fromCdxj], [fromClassic]] = [
    await collect(readIndex(gzip(cdxj[0]))),
    await collect(readIndex(utf8(`\ufeff${classic.join("\r\n")}`))),
  ];
  assert.equal(
    [`${formatCdxj(fromCdxj)}\n`, `${formatCdx11(fromClassic)}\n`, fromCdxj.status],
    [cdxj[0], classic[1], 200],
  );
});

test("classic CDX columns are mapped by the legend, and a bad line is named", async () => {
  const [entry] = await collect(readIndex(utf8(" CDX a b V g x s\nhttp://a.com/ 2020 12 f ? 404\n")));
  assert.equal(entry, {
    url: "http://a.com/",
    timestamp: "2020",
    offset: 12,
    filename: "f",
    status: 404,
    key: "com,a)/",
  });
  assert.match((await fails(collect(readIndex(utf8("\nnonsense\n"))), "bad-index")).message, "line 2");
});

test("request bodies go into keys", async () => {
  const part = (name, value) => `--B\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${value}\r\n`;
  const cases = [
    ["application/x-www-form-urlencoded", "a=x+y%21&b=%zz", "a=x y!&b=%zz"],
    ["application/json", '{"a":[true,null],"b":{"a":1.0,"c":"x y"},"9":1}', "a=true&a.2_=null&a.3_=1&c=x+y&9=1"],
    ["application/json", "{broken", ""],
    ["text/plain", "hi", "__wb_post_data=aGk="],
    ["multipart/form-data; boundary=B", `${part("f", "1 2")}${part("g", "&")}--B--\r\n`, "f=1+2&g=%26"],
  ];
  for (const [type, body, query] of cases) {
    const url = "http://a.com/?z";
    const request = createRecord({
      type: "request",
      url,
      http: { method: "POST", headers: { "content-type": type } },
      body,
    });
    const answer = createRecord({ type: "response", url, http: {}, headers: { "WARC-Concurrent-To": request.id } });
    for (const pair of [
      [request, answer],
      [answer, request],
    ]) {
      const [entry] = await collect(
        readIndex(utf8((await linesOf(await written(pair), { postAppend: true })).join(""))),
      );
      assert.equal(
        [entry.url, entry.method, entry.requestBody, entry.key],
        [url, "POST", query, surt(`${url}&__wb_method=POST${query && "&"}${query}`)],
      );
    }
  }
});

test("odd records give one well-formed line each", async () => {
  const odd = ["a:bad:port", "a b\x1b[1m", "%", '"\\'].map((name) =>
    bytes(text(response("x", "Content-Type: \x01 ;\r\n", "")).replace("example.com/x", name)),
  );
  const connect = bytes(record("c", "CONNECT a:443 HTTP/1.1\r\n\r\n", { type: "request" }), response("c", "", ""));
  for (const format of ["cdxj", "cdx11"]) {
    const lines = await linesOf(bytes(...odd, connect), { format, postAppend: true });
    assert.not.match(lines.join(""), /[\0-\x09\x0b-\x1f]/);
    assert.is((await collect(readIndex(utf8(lines.join(""))))).length, 5);
  }
});

const random = seeded(3);
const entries = Array.from({ length: 6000 }, () => {
  const url = `http://${["a.com", "sub.a.com", "ab.com", "a.com:81"][random(4)]}/${["blog", "blog/", "blogroll"][random(3)]}${random(2) ? random(300) : ""}`;
  return { key: surt(url), timestamp: `${2000 + random(20)}0${1 + random(9)}01000000`, url, offset: random(1e6) };
});
const lines = entries.map((entry) => `${formatCdxj(entry)}\n`);
const sorted = [...lines].sort();

test("sorting gives the same lines when it spills, and merging refuses what is not sorted", async () => {
  for (const memory of [undefined, 20_000])
    assert.equal(await collect(streamOf(lines).pipeThrough(sortLines({ memory }))), sorted);
  const thirds = [0, 1, 2].map((third) => utf8(sorted.filter((_, index) => index % 3 === third).join("")));
  assert.equal(await collect(mergeIndexes(thirds)), sorted);
  await fails(collect(mergeIndexes([utf8(lines.join(""))])), "bad-index");
});

test("lookups find what a scan finds", async () => {
  const index = await openIndex(new Blob(sorted));
  const agree = async (url, options, wanted) => {
    const expected = entries.filter(wanted).map(formatCdxj).sort();
    assert.equal(
      (await collect(index.lookup(url, options))).map(formatCdxj).sort(),
      expected,
      `${url} ${JSON.stringify(options)}`,
    );
  };
  for (const { url, key } of [...entries.slice(0, 30), { url: "http://a.a/" }, { url: "http://z.z/" }])
    await agree(url, {}, (one) => one.key === key);
  await agree("a.com/blog/", { match: "prefix" }, ({ key }) => /^com,a\)\/blog(\/|$)/.test(key));
  await agree("a.com/blog", { match: "prefix" }, ({ url }) => url.startsWith("http://a.com/blog"));
  await agree("www.a.com", { match: "host" }, ({ url }) => url.startsWith("http://a.com/"));
  await agree("a.com", { match: "domain" }, ({ url }) => !url.includes("ab.com"));
  await agree(
    "a.com/blog",
    { from: "2005-03", to: "2007" },
    ({ key, timestamp }) => key === "com,a)/blog" && timestamp >= "200503" && timestamp < "2008",
  );
  const nearest = await collect(index.lookup("a.com/blog", { near: new Date("1990-01-01"), limit: 3 }));
  assert.equal(nearest, (await collect(index.lookup("a.com/blog"))).slice(0, 3));
  await fails(collect(index.lookup("a.com", { from: "01/02/2024" })), "invalid-argument");
  await fails(collect((await openIndex(new Blob(lines))).lookup("a.com/blog")), "bad-index");
});

test("a remote index is searched in a few requests", async () => {
  const url = await upload(sorted.join(""));
  assert.ok((await collect((await openIndex(url)).lookup(entries[0].url))).length > 0);
  assert.ok(Number(await (await fetch(`${url}?requests`)).text()) < 16);
});

test.run();
