import { test } from "uvu";
import * as assert from "uvu/assert";
import { readWarc } from "warc-streams";
import { grepRecords } from "warc-streams/content";
import { bytes, collect, fails, gzip, nameOf, response, seeded } from "../support/archives.ts";

const typed = (name, type, body) => response(name, `Content-Type: ${type}\r\n`, body);
const grep = (source, pattern, options?) => collect(readWarc(source).pipeThrough(grepRecords(pattern, options)));

test("bodies are searched decoded, each in its own charset", async () => {
  const source = bytes(
    response("gzip", "Content-Type: text/plain\r\nContent-Encoding: gzip\r\n", gzip("no\r\nCaf\xc3\xa9 one\r\n")),
    typed("latin", "text/html", '<meta charset="latin1">\nCaf\xe9 two'),
    typed("utf16", "text/plain", "\xff\xfeC\0a\0f\0\xe9\0"),
    typed("utf16be", "text/plain; charset=utf-16be", "\x67\x71\x4e\xac\0C\0a\0f\0\xe9"),
    typed("picture", "image/png", "Caf\xc3\xa9"),
    typed("sjis", "text/plain; charset=shift_jis", "\x93\x8c\x8b\x9e"),
  );
  for (const [pattern, options] of [["Café"], ["cAFÉ", { ignoreCase: true }], ["C.f[é]"]])
    assert.equal(
      (await grep(source, pattern, options)).flatMap(({ lines }) => lines),
      ["Café one", "Café two", "Café", "東京Café"],
    );
  assert.equal((await grep(source, "東京")).map(nameOf), ["utf16be", "sjis"]);
});

test("a pattern may be plain text, and may be looked for in the visible text", async () => {
  const source = typed("a", "text/html", '<p class="price">a.b <b>pri</b>ce\naxb');
  assert.is((await grep(source, "a.b"))[0].lines.length, 2);
  assert.is((await grep(source, "a.b", { fixed: true }))[0].lines.length, 1);
  assert.equal((await grep(source, "price", { visible: true }))[0].lines, ["a.b price axb"]);
  for (const pattern of ["(?<=a)b", "(", "a\nb"]) await fails(grep(source, pattern), "invalid-argument");
});

test("a pattern that would make a backtracking engine run for ever finishes", async () =>
  assert.equal(await grep(typed("a", "text/plain", `${"a".repeat(5000)}!`), "^(a+)+$"), []));

test("random patterns match the lines that the language's own engine matches", async () => {
  const pick = seeded(16);
  const some = (parts, most) => Array.from({ length: pick(most) }, () => parts[pick(parts.length)]).join("");
  const lines = Array.from({ length: 60 }, () => some("aAbc.1 ", 7));
  const source = typed("a", "text/plain", `${lines.join("\n")}\n`);
  const parts = "a b c ab \\. . \\d \\x61 [ab] [^a] (a|bc) (b)? | a* b+ c? a{0,2} b{2} ^ $ \\b".split(" ");
  for (let round = 0; round < 300; round++) {
    const [pattern, ignoreCase] = [some(parts, 5), round % 2 === 0];
    const regex = new RegExp(pattern, ignoreCase ? "i" : "");
    const [match] = await grep(source, pattern, { ignoreCase });
    assert.equal(
      match?.lines ?? [],
      lines.filter((line) => regex.test(line)),
      pattern,
    );
  }
});

test.run();
