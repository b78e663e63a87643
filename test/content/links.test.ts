import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { linksInHtml } from "../../src/markup/links.ts";

const PARTS = [
  ...`<p> </p> <br/> <a href=one> <img <div <script> </script> <style> <style/> </style> <title> </title> <textarea>
    </textarea> <!-- --> <![CDATA[ ]]> <? < > " ' / = text url(two) &amp;`.split(/\s+/),
  " ",
  ' class="x"',
  ' title="<a href=three>"',
  ' href="four"',
  ' style="color:red"',
  ' style="background:url(five)"',
  ' style="background:url&#40;six)"',
  '<span class="a" id="b">',
  '<a class="a" href="seven">',
  '<a href="twelve?a&amp;b">',
  '<a href="" title="a > b">',
  '<a href="thirteen" href="fourteen">',
  '<a href="fifteen" style="background:url(sixteen)">',
  '<img alt="a > b" srcset="eight 2x">',
  '<object data="nine">',
  '<base href="ten">',
  '<meta http-equiv="refresh" content="0;eleven">',
  '<meta name="robots" content="nofollow">',
];

function described(html) {
  const { pages, requisites, ...rest } = linksInHtml(html);
  return JSON.stringify([[...pages], [...requisites], rest]).toLowerCase();
}

test("passing over plain markup loses no link, and finds none in a comment, a script or a value", () => {
  let withLinks = 0;
  const agree = (parts) => {
    const html = parts.join("");
    withLinks += Number(linksInHtml(html).pages.size > 0);
    // Only tags in lower case are passed over, so the tokenizer sees all of these.
    const shouted = html.replace(/<\/?[a-z]/g, (start) => start.toUpperCase());
    assert.is(described(html), described(shouted));
  };
  fc.assert(fc.property(fc.array(fc.constantFrom(...PARTS), { maxLength: 24, size: "max" }), agree), {
    seed: 1,
    numRuns: 10_000,
  });
  assert.ok(withLinks > 1000);
});

test("a link is found after any amount of markup, closed or not", () => {
  for (const filler of ["<b>x</b>", "<", '<p a="b" ', "<p>>", '<p style="a'])
    assert.equal([...linksInHtml(`${filler.repeat(200_001)}"><a href="last">`).pages], ["last"], filler);
});

test.run();
