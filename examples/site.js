// A small site on loopback, for the examples to fetch when they are given no URL.
import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";

const page = (title, text) =>
  `<!doctype html><meta charset="utf-8"><title>${title}</title><h1>${title}</h1><p>${text}</p>`;

export async function startSite() {
  const server = createServer((request, response) => {
    const html = { "Content-Type": "text/html; charset=utf-8" };
    if (request.url === "/") response.writeHead(200, html).end(page("Tide tables", "High water is at 06:12."));
    else if (request.url === "/old") response.writeHead(301, { Location: "/about" }).end();
    else if (request.url === "/about")
      response.writeHead(200, { ...html, "Content-Encoding": "gzip" }).end(gzipSync(page("About", "Sent with gzip.")));
    else response.writeHead(200, { "Content-Type": "application/json" }).end('{"height":4.2}');
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    urls: ["/", "/old", "/tides.json"].map((path) => origin + path),
    close: () => server.close().closeAllConnections(),
  };
}
