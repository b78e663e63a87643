import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { findProgram } from "./runtimes.ts";

/** From Debian's python3.11-doc, postgresql-doc-15 and cppreference-doc-en-html. */
export const MANUALS = [
  "/usr/share/doc/python3.11/html",
  "/usr/share/doc/postgresql-doc-15/html",
  "/usr/share/cppreference/doc/html",
];

export function htmlFilesIn(folders: string[]): string[] {
  const files = folders
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`))
    .filter((path) => path.endsWith(".html"));
  if (!files.length)
    throw new Error(`no HTML in ${folders}; install python3.11-doc, postgresql-doc-15 and cppreference-doc-en-html`);
  return files.sort();
}

/** Serves the files on loopback, and has Wget record them in `${prefix}.warc.gz`. */
export async function recordWithWget(files: string[], prefix: string) {
  const server = createServer((request, response) => {
    const page = readFileSync(decodeURIComponent(request.url));
    response.writeHead(200, { "Content-Type": "text/html", "Content-Length": page.length }).end(page);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  const flags = ["--quiet", "--no-proxy", "--no-warc-keep-log", "--input-file=-", "--output-document=/dev/null"];
  const wget = spawn(findProgram("wget"), [...flags, `--warc-file=${prefix}`], {
    stdio: ["pipe", "inherit", "inherit"],
  });
  wget.stdin.end(files.map((path) => origin + path.split("/").map(encodeURIComponent).join("/")).join("\n"));
  const [code] = await once(wget, "close");
  server.close();
  if (code) throw new Error(`wget ended with ${code}`);
  return `${prefix}.warc.gz`;
}
