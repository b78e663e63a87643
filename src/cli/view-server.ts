import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import type { ArchiveFile } from "../archive/wacz/read.ts";

/** The same place from src/cli, dist/cli and dist/bundled. */
const PAGE = new URL("../../dist/viewer.html", import.meta.url);
const FILE_LIST = '<meta name="files" content="">';
/** Any port will do, so that a tunnel works. Another name would be a site that has pointed its DNS here. */
const LOOPBACK_HOST = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i;
const ALWAYS = {
  "cache-control": "no-store",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

async function pageListing(files: ArchiveFile[]): Promise<Buffer> {
  const page = await readFile(PAGE, "utf8").catch((cause) => {
    throw new Error('dist/viewer.html is missing; "npm run build" makes it', { cause });
  });
  const list = await Promise.all(files.map(async ({ name, source }) => ({ name, size: await source.size() })));
  return Buffer.from(
    page.replace(FILE_LIST, () => FILE_LIST.replace('""', `"${encodeURIComponent(JSON.stringify(list))}"`)),
  );
}

/** The one range asked for. As HTTP allows, any other form of the header is ignored. */
function rangeIn(header: string | undefined, size: number): { start: number; end: number } | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? "") ?? [];
  if (!first) return last ? { start: Math.max(size - Number(last), 0), end: size } : undefined;
  if (last && Number(last) < Number(first)) return undefined;
  return { start: Number(first), end: last ? Math.min(Number(last) + 1, size) : size };
}

function refuse(response: ServerResponse, status: number, reason: string, headers = {}): void {
  response.writeHead(status, { ...ALWAYS, "content-type": "text/plain", ...headers }).end(`${reason}\n`);
}

async function sendFile({ source }: ArchiveFile, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const size = await source.size();
  const range = rangeIn(request.headers.range, size);
  if (range && range.start >= size)
    return refuse(response, 416, "Past the end", { "content-range": `bytes */${size}` });
  const { start, end } = range ?? { start: 0, end: size };
  try {
    // Once the head is sent, it is too late to say why.
    for await (const _ of source.chunks(start, start + 1));
  } catch {
    return refuse(response, 410, "The file has changed or gone");
  }
  response.writeHead(range ? 206 : 200, {
    ...ALWAYS,
    "accept-ranges": "bytes",
    "content-disposition": "attachment",
    "content-length": end - start,
    "content-type": "application/octet-stream",
    ...(range && { "content-range": `bytes ${start}-${end - 1}/${size}` }),
  });
  if (request.method === "HEAD") response.end();
  else await pipeline(source.chunks(start, end), response);
}

/** Serves the viewer and these files on loopback, under a path that other users and other sites cannot guess. */
export async function serveViewer(files: ArchiveFile[], port: number): Promise<{ url: string; server: Server }> {
  const page = await pageListing(files);
  const root = `/${randomBytes(16).toString("hex")}/`;
  const byPath = new Map(files.map((file, index) => [`${root}files/${index}`, file]));
  const server = createServer((request, response) => {
    const [path] = (request.url ?? "").split("?");
    const file = byPath.get(path);
    if (!LOOPBACK_HOST.test(request.headers.host ?? "")) refuse(response, 403, "Unknown host");
    else if (!file && path !== root) refuse(response, 404, "Not found");
    else if (request.method !== "GET" && request.method !== "HEAD")
      refuse(response, 405, "Read only", { allow: "GET, HEAD" });
    else if (file) sendFile(file, request, response).catch(() => response.destroy());
    else response.writeHead(200, { ...ALWAYS, "content-type": "text/html; charset=utf-8" }).end(page);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${root}`, server };
}
