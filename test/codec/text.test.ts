import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord, decodeText } from "warc-streams";
import { utf8 } from "../../src/platform/bytes.ts";
import { bytes, fails, gzip, MiB, noise, readAll, response } from "../support/archives.ts";

const textOf = async (type, body, options?) =>
  (await readAll(response("b", `Content-Type: ${type}\r\n`, body)))[0].body.text(options);
const GBK = "\xd6\xd0";

test("text() gives what a browser shows", async () => {
  const padding = `<script>${" ".repeat(50_000)}</script>`;
  const cases = [
    ['text/html; charset="GBK"', GBK, "中"],
    ["text/plain; charset=iso-8859-1", "\x80 caf\xe9", "€ café"],
    ["text/html; charset=iso-8859-1", "\xef\xbb\xbf\xc3\xa9", "é"],
    ["application/json", "\xff\xfe\xe9\0", "é"],
    ["text/html; charset=gbk", "\xfe\xff\0\xe9", "é"],
    ["text/plain; charset=klingon", "\xc3\xa9", "é"],
    ["text/plain; charset=gb2312", "\x81\x40\xa2\xe3\x95\x32\x82\x36", "丂€𠀀"],
    ["text/plain; charset=big5", "\x87\x40\x88\x62", "䏰Ê̄"],
    ["text/plain; charset=euc-kr", "\x8c\x63", "똠"],
    ["text/plain; charset=shift_jis", "\x87\x40\x5c", "①\\"],
    ["text/plain; charset=iso-8859-16", "\xa4", "€"],
  ];
  for (const [type, body, shown] of cases) assert.is(await textOf(type, body), shown, type);

  const declared = [
    ["text/html", "<meta charset=gb2312>", GBK],
    ["text/html; charset=utf-4", '<meta http-equiv="Content-Type" content="text/html; charset=gbk">', GBK],
    ["text/html", "<!-- <meta charset=latin1> --><meta charset=nonsense><meta charset=gbk>", GBK],
    ["text/html", `${" ".repeat(1010)}<meta charset="gbk">`, GBK],
    ["text/html", `${padding}<meta charset=gbk>`, GBK],
    ["application/rss+xml", '<?xml version="1.0" encoding="GBK"?>', GBK],
    ["text/css", '@charset "gbk";', GBK],
    ["text/html", "<meta charset=utf-16>", utf8("中")],
    ["text/html", '<meta name="x" content="charset=gbk">', utf8("中")],
    ["text/xml", '<?xml version="1.0"?><![CDATA[<x><meta charset=gbk>]]>', utf8("中")],
    ["text/plain", "<meta charset=gbk>", utf8("中")],
    ["application/xhtml+xml", "<meta charset=gbk>", utf8("中")],
    ["text/html", `${padding}<textarea><meta charset=gbk></textarea>`, utf8("中")],
    ["text/html", '<script>write("<meta charset=koi8-r>")</script><meta charset=gbk>', GBK],
    ["text/html", '<?xml version="1.0" encoding="GBK"?>', GBK],
    ["", "<meta charset=gbk>", GBK],
    ["text/html\r\nContent-Type: text/html; charset=gbk", "", GBK],
  ];
  for (const [type, markup, body] of declared)
    assert.is(await textOf(type, bytes(markup, body)), `${markup}中`, markup.slice(-60));
});

test("a charset that the caller names wins, and an unknown one is refused", async () => {
  assert.is(await textOf("text/plain; charset=utf-8", GBK, { charset: "gbk" }), "中");
  await fails(textOf("text/plain", "x", { charset: "klingon" }), "unknown-charset");
});

test("a string reads back as itself, whatever it declares", async () => {
  const pages = [
    ["text/html", `${" ".repeat(3000)}<meta charset=gbk>中`],
    ["text/plain; charset=utf-16", "ascii"],
    ["text/css", '@charset "gbk"; 中'],
  ];
  for (const [type, body] of pages) {
    const made = createRecord({ type: "response", url: "a:b", http: { headers: { "Content-Type": type } }, body });
    assert.is(await made.body.text(), body);
  }
});

test("start() gives the first bytes, whether more follow, and what kept them from decoding", async () => {
  const packed = gzip(bytes(GBK, noise(100_000)));
  const [whole, cut] = await readAll(
    bytes(...[packed, packed.subarray(0, 50_000)].map((body) => response("b", "Content-Encoding: gzip\r\n", body))),
  );
  const first = await whole.body.start(2);
  assert.equal([await decodeText(first.bytes, { charset: "gbk" }), first.hasMore], ["中", true]);
  assert.is((await whole.body.start(100_002)).hasMore, false);
  const { bytes: part, error } = await cut.body.start(MiB);
  assert.equal([part.length > 40_000, error.code], [true, "bad-coding"]);
});

test.run();
