import { test } from "uvu";
import * as assert from "uvu/assert";
import { readWarc } from "warc-streams";
import { recordsToText, textToWet } from "warc-streams/content";
import { bytes, collect, gzip, nameOf, readAll, record, response, written } from "../support/archives.ts";

const html = (name, body, type = "text/html", options = {}) =>
  response(name, `Content-Type: ${type}\r\n`, body, options);
const pagesIn = (records, options?) => collect(readWarc(bytes(...records)).pipeThrough(recordsToText(options)));

test("text is what a reader sees, with a line for each block", async () => {
  const cases = [
    ["<h1>One</h1><p>Two\n  words<br>three</p><ul><li>a<li>b</ul>", "One\nTwo words\nthree\na\nb"],
    ["<p>un<b>broken</b> <span>and</span><span>joined</span><img>apart", "unbroken andjoined apart"],
    ["<table><tr><th>a</th> <th>b</th><tr><td>1<td>2</table>", "a\tb\n1\t2"],
    ["<table><tr><td>a<td> </td><td>c<td><tr><td></td><td>b</td><td>c<tr><td><td></table>", "a\t\tc\n\tb\tc"],
    ["<table><tr><td><p>a</p></td><td>b<br>c</td><td>d</table>", "a\nb\nc\td"],
    ["<div><p hidden>no<br>no<p>a<p hidden>no</div>b<p hidden>no</p>c", "a\nbc"],
    ["<ul><li hidden>no<ul><li>no</li></ul>no<li>a<li hidden>no</ul>b", "a\nb"],
    ["<table><tr hidden><td>no<tr><td hidden><table><tr><td>no</table><td>a<td>b</table>", "a\tb"],
    [`<script><!-- write("<script src=a></script>"); no(); //--></script>a<script><!-- no //--></script>b`, "ab"],
    ["<p>x</p><pre>\nif a:\n\n    b &lt; c\n</pre>y", "x\nif a:\n\n    b < c\ny"],
    ["a<script>if (a<b) '</p>'</script><style>p {}</style><!-- no --><template><p>no</p></template>b", "ab"],
    ['<div hidden><div>no</div>no</div><span style="display: none">no</span>yes', "yes"],
    ['<body style="display:none"><p hidden>never closed', "never closed"],
    ["<svg><title>icon</title><path/></svg>caf&eacute; &#x1F600; &amp;amp; &bogus;", "café 😀 &amp; &bogus;"],
  ];
  const pages = await pagesIn(cases.map(([source], at) => html(at, source)));
  assert.equal(
    pages.map(({ text, title }) => text + title),
    cases.map(([, text]) => text),
  );
  assert.is((await pagesIn([html("x", "<p><![CDATA[a < b]]></p>", "application/xhtml+xml")]))[0].text, "a < b");
});

test("pages are decoded and read in their charset; other bodies and statuses are passed over", async () => {
  const records = [
    response(
      "coded",
      "Content-Type: text/html; charset=latin1\r\nContent-Encoding: gzip\r\n",
      gzip("<title>\n Caf\xe9 &amp; tea </title>x"),
    ),
    html("plain", "a\n  b", "text/plain"),
    response("untyped", "", "<!DOCTYPE html>y"),
    response("binary", "", "\x89PNG"),
    html("picture", "<p>", "image/png"),
    html("missing", "sorry", "text/html", { line: "HTTP/1.1 404 Not Found" }),
    html("head", ""),
  ];
  assert.equal(
    (await pagesIn(records)).map((page) => [nameOf(page), page.title, page.text]),
    [
      ["coded", "Café & tea", "x"],
      ["plain", "", "a\n  b"],
      ["untyped", "", "y"],
    ],
  );
  assert.is((await pagesIn(records, { anyStatus: true })).at(-1).text, "sorry");
});

test("a body that cannot be had is told of, and the rest go on", async () => {
  const told = [];
  const records = [
    response("bad", "Content-Type: text/html\r\nContent-Encoding: gzip\r\n", gzip("x".repeat(99)).fill(7, 10)),
    html("again", "", "text/html", { type: "revisit" }),
    html("good", "fine"),
  ];
  const pages = await pagesIn(records, { onUnreadable: ({ code }) => told.push(code) });
  assert.equal([pages.map(nameOf), told], [["good"], ["bad-coding", "missing-original"]]);
});

test("WET has a conversion record for each page, and reads back as text", async () => {
  const source = bytes(html("a", "<title>T</title><p>one<p>two"), record("b", "x", { type: "metadata" }));
  const wet = await written(await collect(readWarc(source).pipeThrough(recordsToText()).pipeThrough(textToWet())));
  const [info, page] = await readAll(wet);
  assert.equal(
    [info.type, page.type, page.url, page.headers.get("warc-refers-to"), page.headers.get("warc-date")],
    ["warcinfo", "conversion", "http://example.com/a", "<urn:x:a>", "2020-01-02T03:04:05Z"],
  );
  assert.is((await pagesIn([wet]))[0].text, "T\none\ntwo");
});

test.run();
