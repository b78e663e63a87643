// server.js PAGES MODE: serves page N at /N, and prints its origin.
// "stored": as it was. "gzip": compressed. "repeats": so, with 3 in 10 a repeat. "distinct": small, and each different.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { unpackPages } from "./pages.js";

const [path, mode] = process.argv.slice(2);
const GZIP = { "Content-Type": "text/html", "Content-Encoding": "gzip" };
const stored = unpackPages(readFileSync(path));
// Shuffled, so that the repeats are a fair sample of the pages.
const pages =
  mode === "stored"
    ? stored
    : stored.map((_, at) => ({ headers: GZIP, body: gzipSync(stored[(at * 7919) % stored.length].body) }));

const server = createServer((request, response) => {
  const number = Number(request.url.slice(1));
  const isRepeat = mode === "repeats" && number % 10 >= 7;
  const { headers, body } =
    mode === "distinct"
      ? { headers: GZIP, body: gzipSync(`page ${number} `.repeat(99)) }
      : pages[(isRepeat ? number - 7 : number) % pages.length];
  const kept = Object.entries(headers).filter(([name]) => /^content-(type|encoding)$/i.test(name));
  response
    .writeHead(200, {
      ...Object.fromEntries(kept),
      "Content-Length": body.length,
      "Access-Control-Allow-Origin": "*",
      "Cache-Control": "no-store",
    })
    .end(body);
});
server.listen(0, "127.0.0.1", () =>
  console.log(JSON.stringify({ origin: `http://127.0.0.1:${server.address().port}`, count: pages.length })),
);
