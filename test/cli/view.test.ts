import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bytes, gzip, read, record, sameBytes } from "../support/archives.ts";
import { COMMAND, directoryWith, start, warcStreams } from "../support/command.ts";

const archive = bytes(gzip(record("a")), gzip(record("b")));
const ODD_NAME = "$&'<b>.warc";
const setUp = () => directoryWith({ "named.warc.gz": archive, [ODD_NAME]: record("c"), "secret.txt": "secret" });

async function whileServing(args, work, cwd = setUp()) {
  const { child, done } = start([...COMMAND, "view", ...args], { cwd });
  try {
    const failed = done.then(({ err }) => Promise.reject(new Error(err)));
    const [line] = await Promise.race([once(child.stdout, "data"), failed]);
    await work(new URL(`${line}`.trim()), cwd);
  } finally {
    child.kill("SIGINT");
  }
  return done;
}

/** `fetch` would tidy the path and choose the host. */
async function statusOf({ port, host }, path, { method = "GET", as = host } = {}) {
  const socket = connect(Number(port), "127.0.0.1");
  socket.write(`${method} ${path} HTTP/1.1\r\nHost: ${as}\r\nConnection: close\r\n\r\n`);
  return Number((await buffer(socket)).toString().split(" ")[1]);
}

async function listedAt(url) {
  const [, list] = /<meta name="files" content="([^"]*)">/.exec(await (await fetch(url)).text());
  return JSON.parse(decodeURIComponent(list));
}

test("view serves the page and the named file on loopback, until it is interrupted", async () => {
  const { code, lines } = await whileServing(["named.warc.gz"], async (url) => {
    assert.match(url.href, /^http:\/\/127\.0\.0\.1:\d+\/[\da-f]{32}\/$/);
    assert.equal(await listedAt(url), [{ name: "named.warc.gz", size: archive.length }]);
    assert.equal((await read(new URL("files/0", url))).names, ["a", "b"]);
  });
  assert.is(lines.length, 1);
  // As a parent, Deno reports the signal that it sent, however the child ended.
  if (!("Deno" in globalThis)) assert.is(code, 0);
});

test("view lists the archives of a directory, and nothing when given nothing", async () => {
  const paths = [];
  const lists = (names) => async (url) => {
    paths.push(url.pathname);
    assert.equal(
      (await listedAt(url)).map(({ name }) => name),
      names,
    );
  };
  await whileServing(["."], lists([ODD_NAME, "named.warc.gz"]));
  await whileServing([], lists([]));
  assert.is.not(paths[0], paths[1]);
});

test("view answers ranges", async () => {
  const size = archive.length;
  await whileServing(["named.warc.gz"], async (url) => {
    for (const [range, status, from, to] of [
      ["3-9", 206, 3, 10],
      ["5-", 206, 5, size],
      ["-4", 206, size - 4, size],
      ["5-99999", 206, 5, size],
      ["9-3", 200, 0, size],
      ["0-1,4-5", 200, 0, size],
      [`${size}-`, 416],
    ]) {
      const response = await fetch(new URL("files/0", url), { headers: { range: `bytes=${range}` } });
      const body = new Uint8Array(await response.arrayBuffer());
      assert.is(response.status, status, range);
      if (status !== 416) sameBytes(body, archive.subarray(from, to), range);
      if (status === 206) assert.is(response.headers.get("content-range"), `bytes ${from}-${to - 1}/${size}`);
    }
  });
});

test("view exposes nothing else, and to no other host name", async () => {
  await whileServing(["named.warc.gz"], async (url) => {
    const root = url.pathname;
    for (const path of ["/", "/files/0", `${root}files/1`, `${root}secret.txt`, `${root}files/../../secret.txt`])
      assert.is(await statusOf(url, path), 404, path);
    for (const as of ["rebound.example", `127.0.0.1.rebound.example:${url.port}`])
      assert.is(await statusOf(url, `${root}files/0`, { as }), 403, as);
    assert.is(await statusOf(url, `${root}files/0`, { as: `localhost:${url.port}`, method: "HEAD" }), 200);
    assert.is(await statusOf(url, `${root}files/0`, { method: "DELETE" }), 405);
  });
});

test("view refuses a file that was rewritten", async () => {
  await whileServing(["named.warc.gz"], async (url, directory) => {
    writeFileSync(join(directory, "named.warc.gz"), "other");
    assert.is(await statusOf(url, `${url.pathname}files/0`), 410);
  });
});

test("view explains a missing file, wrong usage and a port in use", async () => {
  await whileServing([], async ({ port }, directory) => {
    for (const [args, code, message] of [
      ["view absent.warc", 1, /absent\.warc: no such file/],
      ["view -", 2, /only files and directories/],
      ["view --port 70000", 2, /up to 65535/],
      [`view --port ${port}`, 1, /is in use/],
    ]) {
      const result = await warcStreams(directory, args);
      assert.is(result.code, code, args);
      assert.match(result.err, message);
    }
  });
});

test.run();
