// manuals-server.js FOLDER...: serves folder N under /N/, with a robots.txt, and prints its origin.
// /asked gives the paths that were asked for since the last time.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname } from "node:path";

const folders = process.argv.slice(2);
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".txt": "text/plain" };
const files = new Map([["/robots.txt", Buffer.from("User-agent: *\nDisallow: /0/whatsnew/\nDisallow: /1/release-\n")]]);
const asked = [];

function read(path) {
  const [, number, rest] = /^\/(\d)(\/.*)/.exec(path) ?? [];
  try {
    return readFileSync(folders[number] + decodeURIComponent(rest));
  } catch {
    return undefined;
  }
}

const server = createServer(({ url }, response) => {
  if (url === "/asked") return response.end(JSON.stringify(asked.splice(0)));
  asked.push(url);
  const { pathname } = new URL(url, "http://site");
  if (!files.has(pathname)) files.set(pathname, read(pathname));
  const body = files.get(pathname);
  const type = TYPES[extname(pathname)] ?? "application/octet-stream";
  response.writeHead(body ? 200 : 404, { "Content-Type": type, "Content-Length": body?.length ?? 0 }).end(body);
});
server.listen(0, "127.0.0.1", () =>
  console.log(JSON.stringify({ origin: `http://127.0.0.1:${server.address().port}` })),
);
