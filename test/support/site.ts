// The loopback server that the portable suite fetches from, in every runtime.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { encodeZstdFrame } from "../../src/platform/zstd.ts";

const ENCODERS = { gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync, zstd: encodeZstdFrame };
export const PAGE = "<p>Hello, archive.</p>\n".repeat(200);

/** Files that tests upload, and read back with range requests. The query makes the server misbehave. */
function serveFile(file, url: URL, request, response) {
  const { bytes, version } = file;
  const range = /bytes=(\d+)-(\d*)/.exec(request.headers.range ?? "");
  file.requests++;
  if (!range || url.searchParams.has("no-ranges"))
    return response.writeHead(200, { etag: `"${version}"`, "content-length": bytes.length }).end(bytes);
  const start = Number(range[1]);
  const end = Math.min(range[2] ? Number(range[2]) + 1 : Infinity, bytes.length);
  if (start >= end) return response.writeHead(416, { "content-range": `bytes */${bytes.length}` }).end();
  response.writeHead(206, {
    etag: `"${version}"`,
    "content-range": `bytes ${start}-${end - 1}/${bytes.length}`,
    "content-length": end - start,
  });
  const dropAfter = Number(url.searchParams.get("drop-after") ?? Infinity);
  if (end - start <= dropAfter) return response.end(bytes.subarray(start, end));
  response.write(bytes.subarray(start, start + dropAfter), () => setTimeout(() => response.destroy(), 60));
}

export async function startSite() {
  const pages = new Map();
  const files = new Map();
  let counter = 0;
  const server = createServer(async (request, response) => {
    const url = new URL(request.url, "http://site");
    const [, route, argument] = url.pathname.split("/");
    const body = await buffer(request).catch(() => Buffer.of());
    const page = pages.get(url.pathname);
    response.setHeader("cache-control", "no-store");
    if (page) return response.writeHead(200, { "content-type": page.type }).end(page.body);
    switch (route) {
      case "report":
        site.onReport(body.toString());
        return response.end();
      case "file":
        if (request.method === "PUT") files.set(argument, { bytes: body, version: counter++, requests: 0 });
        else if (url.searchParams.has("requests")) return response.end(`${files.get(argument).requests}`);
        else if (files.has(argument)) return serveFile(files.get(argument), url, request, response);
        return response.writeHead(files.has(argument) ? 200 : 404).end();
      case "page":
      case "Page":
        return response
          .writeHead(200, { "content-type": "text/html", "content-length": PAGE.length, "x-route": route })
          .end(PAGE);
      case "coded":
        response.writeHead(200, { "content-encoding": argument, "content-type": "text/html" });
        return response.end(await (ENCODERS[argument] ?? ((bytes) => bytes))(Buffer.from(PAGE)));
      case "gzipped-file":
        return response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(gzipSync(PAGE)));
      case "echo":
        return response.end(
          JSON.stringify({ method: request.method, body: body.toString(), headers: request.headers }),
        );
      case "count":
        return response.end(`${counter++}`);
      case "redirect":
        return response
          .writeHead(Number(argument), { location: url.searchParams.get("to") ?? request.url })
          .end("moved");
      case "status":
        return response.writeHead(Number(argument)).end(["204", "304"].includes(argument) ? undefined : "status");
      case "bytes":
        return response.end(Buffer.alloc(Number(argument), "0123456789"));
      case "drop":
        response.writeHead(200, { "content-length": 100_000, "content-type": "application/octet-stream" });
        return response.write(PAGE, () => setTimeout(() => response.destroy(), 200));
      case "stall":
        return response.writeHead(200, { "content-type": "application/octet-stream" }).write(PAGE);
      default:
        return response.writeHead(404).end("not found");
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const site = {
    origin: `http://127.0.0.1:${server.address().port}`,
    add: (path, type, body) => pages.set(path, { type, body }),
    onReport(_text) {},
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  return site;
}
