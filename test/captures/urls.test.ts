import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { surt } from "warc-streams";
import { sentUrl } from "../../src/captures/urls/sent-url.ts";
import { fails, seeded } from "../support/archives.ts";

const H = "0123456789abcdef0123456789abcdef";
const KEYS = {
  "http://www2.example.com": "com,example)/",
  "https://WWW.Example.COM/A/B.html": "com,example)/a/b.html",
  "http://www.www.a.com/": "com,a,www)/",
  "http://u:p@a.com:80/x": "com,a)/x",
  "https://a.com:80/": "com,a:80)/",
  "http://a.com./x#frag": "com,a)/x",
  "http://a.com/x?": "com,a)/x",
  "http://a.com/x/?b=2&a=1": "com,a)/x?a=1&b=2",
  "http://a.com?Q=Z": "com,a)/?q=z",
  "http://a.com/?a-b=1&a=2&a": "com,a)/?a&a=2&a-b=1",
  "http://a.com/a/./b/../c//d": "com,a)/a/c/d",
  "http://a.com/../x": "com,a)/../x",
  "http://a.com/%7Eu/%2541%2Fb": "com,a)/~u/a/b",
  "http://a.com/a b?q=c d+e": "com,a)/a%20b?q=c%20d+e",
  "http://a.com/100%?x=%23": "com,a)/100%25?x=%23",
  "http://a.com/é": "com,a)/%c3%a9",
  "http://a.com/?q=x%26a%3D1": "com,a)/?a=1&q=x",
  "http://bücher.de/": "de,xn--bcher-kva)/",
  "http://faß.de/": "de,fass)/",
  "http://2130706433/": "1,0,0,127)/",
  "http://[::1]:8080/x": "::1:8080)/x",
  [`http://a.com/?PHPSESSID=${H}&x=1`]: "com,a)/?x=1",
  [`http://a.com/?x=1&sid=${H}`]: "com,a)/?&x=1",
  "ftp://a.com:21/F": "com,a:21)/f",
  "dns:www.A.com": "dns:www.a.com",
  "file:///A/b": "file:/a/b",
  "": "-",
  " a.com/\tx ": "com,a)/x",
  "http://https://a.com:443/": "com,a)/",
  "http://a.com/(S(abcdefghijklmnopqrstuvwx))/b.aspx": "com,a)/b.aspx",
};

test("surt gives pywb's keys", async () => {
  assert.equal(Object.fromEntries(Object.keys(KEYS).map((url) => [url, surt(url)])), KEYS);
  await fails(() => surt("http://a.com:x/"), "invalid-argument");
});

test("the shortcut for simple URLs gives the keys that the full steps do", () => {
  const part = fc.constantFrom("/", "a", "B", ".", "..", "?", "&", "=", "-", "www.", ":8080", "1", `sid=${H}`, "@");
  const agree = (parts) => {
    const url = `http://x${parts.join("")}`;
    // A fragment takes the full steps, and so does a bad port, which fails them.
    return /:8080[^/?]/.test(url.split(/\/\/|[/?]/)[1]) || surt(url) === surt(`${url}#`);
  };
  fc.assert(fc.property(fc.array(part, { maxLength: 8 }), agree), { seed: 1, numRuns: 5000 });
  for (const host of ["127.0.0.1", "0.0.0.0", "10.199.249.255:8080", "1.2.3.256", "1.02.3.4", "1.2.3"])
    assert.is(surt(`http://${host}/a`), surt(`http://${host}/a#`), host);
});

test("the shortcut for URLs that are as fetch sends them gives what parsing does", () => {
  const random = seeded(5);
  const parts = [
    "/",
    "/",
    ".",
    "..",
    "%2e",
    "a",
    "A",
    "0",
    "?",
    "#",
    "'",
    "^",
    "|",
    "@",
    ":",
    "\\",
    " ",
    "xn--",
    "-",
    "%",
  ];
  for (let round = 0; round < 20_000; round++) {
    const url = `http://${["a.b/", "a", "1.", "a:8", "a:8080", "a:9999", "1.2.3.", "1.2.3.0", "1.02.3.4", "1.2.3.25"][random(10)]}${Array.from({ length: random(6) }, () => parts[random(parts.length)]).join("")}`;
    assert.is(sentUrl(url), sentUrl(`${url}#`), url);
  }
});

test.run();
