import { createHash } from "node:crypto";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { recordingFetch, replayFetch, WarcWriter } from "warc-streams";
import { createArchive, openArchive } from "warc-streams/node";
import { collect, fails, MiB, nameOf, sleep } from "../support/archives.ts";
import { directoryWith, recordsIn, startScript, warcStreams } from "../support/command.ts";
import { serve } from "../support/http-server.ts";
import { ok, startRawServer } from "../support/raw-server.ts";

const isDeno = "Deno" in globalThis;
const inNode = isDeno ? test.skip : test;
const DIRECT = { proxy: false };
const bothWays = (archive) => [archive.fetch, recordingFetch(archive)];

test("a page that crashes its parser is in the archive", async () => {
  await using site = await serve(({ url }, response) =>
    url === "/moved"
      ? response.writeHead(302, { location: "/page" }).end()
      : response.writeHead(url === "/empty" ? 204 : 200).end("x\n".repeat(150_000)),
  );
  for (const [path, fetcher, expected] of [
    ["/moved", "archive.fetch", ["moved", "page"]],
    ["/empty", "archive.fetch", ["empty"]],
    ["/page", "recordingFetch(archive)", ["page"]],
  ]) {
    const directory = directoryWith();
    const script = `const archive = await createArchive(args[0], { proxy: false }); JSON.parse(await (await ${fetcher}(args[1])).text());`;
    assert.match((await startScript(script, [directory, site.origin + path]).done).err, "SyntaxError");
    assert.equal((await collect(await openArchive(directory))).map(nameOf), expected);
  }
});

inNode("a dispatcher is used, however it is given, and nothing goes direct", async () => {
  await using site = await serve((_, response) => response.end("direct"));
  const script = `
    const dispatcher = { dispatch() { throw new Error("the proxy"); } };
    const archive = await createArchive(args[0], { proxy: false });
    const report = (answer) => answer.then(() => console.log("direct"), (error) => console.log(error.cause?.message));
    for (const send of [archive.fetch, recordingFetch(archive)]) {
      await report(send(args[1], { dispatcher }));
      await report(send(new Request(args[1], { dispatcher })));
    }
    for (const version of [1, 2]) globalThis[Symbol.for("undici.globalDispatcher." + version)] = dispatcher;
    await report(archive.fetch(args[1]));
    await archive.close();`;
  const { lines, err } = await startScript(script, [directoryWith(), site.origin]).done;
  assert.equal([lines, site.requests.length], [Array(5).fill("the proxy"), 0], err);
  await using wire = await createArchive(directoryWith(), { ...DIRECT, fidelity: "wire" });
  await fails(wire.fetch(site.origin, { dispatcher: {} }), "invalid-argument");
});

(isDeno ? test : test.skip)("a Deno client is used, or refused", async () => {
  await using proxy = await serve(({ url }, response) => response.end(`proxied ${url}`));
  const client = Deno.createHttpClient({ proxy: { url: proxy.origin } });
  await using archive = await createArchive(directoryWith(), DIRECT);
  for (const fetch of bothWays(archive)) {
    assert.is(await (await fetch(`${proxy.origin}/a`, { client })).text(), `proxied ${proxy.origin}/a`);
    await fails(fetch(new Request(proxy.origin, { client })), "invalid-argument");
  }
  client.close();
});

inNode("referrer and cache give the headers that fetch sends, also in a Request", async () => {
  await using site = await serve(({ headers }, response) =>
    response.end(`${headers.referer} ${headers["cache-control"]} ${headers.pragma}`),
  );
  await using archive = await createArchive(directoryWith(), DIRECT);
  const referrer = `${site.origin}/from?a=1#b`;
  for (const init of [
    { referrer },
    { referrer: "http://localhost:1/x" },
    { referrer, referrerPolicy: "origin" },

    { cache: "no-store" },
    { cache: "no-cache" },
  ]) {
    const expected = await (await fetch(site.origin, init)).text();
    for (const send of bothWays(archive))
      for (const given of [[site.origin, init], [new Request(site.origin, init)]])
        assert.is(await (await send(...given)).text(), expected, JSON.stringify(init));
  }
});

test("integrity is checked on the last hop, and a body has a BYOB reader", async () => {
  await using site = await serve(({ url }, response) =>
    url === "/moved" ? response.writeHead(302, { location: "/" }).end() : response.end("ok"),
  );
  const directory = directoryWith();
  const integrity = `sha256-AAAA sha384-${createHash("sha384").update("ok").digest("base64")}`;
  async function check(fetch) {
    assert.is(await (await fetch(new Request(`${site.origin}/moved`, { integrity }))).text(), "ok");
    assert.match((await fails(fetch(site.origin, { integrity: "sha256-AAAA" }))).message, "integrity");
    const reader = (await fetch(site.origin)).body.getReader({ mode: "byob" });
    assert.equal(
      [(await reader.read(new Uint8Array(9))).value.length, (await reader.read(new Uint8Array(9))).done],
      [2, true],
    );
  }
  const archive = await createArchive(directory, DIRECT);
  for (const fetch of bothWays(archive)) await check(fetch);
  await archive.close();
  await check(replayFetch(await openArchive(directory)));
});

test("on a redirect to another origin, recordingFetch sends what fetch sends", async () => {
  await using other = await serve(({ headers }, response) =>
    response.end(`${headers["x-api-key"]} ${headers.authorization}`),
  );
  await using site = await serve((_, response) => response.writeHead(302, { location: other.origin }).end());
  await using archive = await createArchive(directoryWith(), DIRECT);
  const seen = (send) =>
    send(site.origin, { headers: { "x-api-key": "k", authorization: "a" } }).then((answer) => answer.text());
  assert.equal(await Promise.all([fetch, ...bothWays(archive)].map(seen)), [
    "k undefined",
    "undefined undefined",
    "k undefined",
  ]);
});

test("a failing temporary directory fails close, even if nobody reads the body", async () => {
  await using site = await serve((_, response) => response.end(Buffer.alloc(17 * MiB)));
  const spool = { directory: join(directoryWith(), "missing") };
  const writer = new WarcWriter(new WritableStream(), { compression: "none" });
  const archive = await createArchive(directoryWith(), { ...DIRECT, spool, compression: "none" });
  await Promise.all([archive.fetch(site.origin), recordingFetch(writer, { spool })(site.origin)]);
  for (const one of [archive, writer]) await fails(one.close(), "spool");
});

(isDeno || process.platform !== "linux" ? test.skip : test)(
  "many large bodies share one budget of memory, and unread ones hold no descriptor of their own",
  async () => {
    const body = Buffer.alloc(4 * MiB, 1);
    await using site = await serve((_, response) => response.end(body));
    const script = `
    const writer = new WarcWriter(new WritableStream(), { compression: "none" });
    const send = recordingFetch(writer);
    const held = [];
    for (let round = 0; round < 10; round++) held.push(...(await Promise.all(Array.from({ length: 8 }, () => send(args[0])))));
    await writer.close();
    (await import("node:v8")).setFlagsFromString("--expose-gc");
    const gc = (await import("node:vm")).runInNewContext("gc");
    await new Promise((resolve) => setTimeout(resolve, 100, gc()));
    const { readdirSync, readlinkSync, existsSync } = await import("node:fs");
    const open = readdirSync("/dev/fd").map((name) => "/dev/fd/" + name).filter(existsSync);
    console.log(process.memoryUsage().arrayBuffers, open.filter((path) => readlinkSync(path).includes(".spool")).length);
    for (const response of held) if ((await response.arrayBuffer()).byteLength !== ${body.length}) console.log("cut");`;
    const { lines, err } = await startScript(script, [site.origin]).done;
    assert.equal([lines.length, err], [1, ""]);
    const [memory, descriptors] = lines[0].split(" ").map(Number);
    assert.ok(memory < 100 * MiB && descriptors === 1, lines[0]);
  },
);

test("a response that cannot be stored fails its URL, and no other", async () => {
  const long = `HTTP/1.1 302 Found\r\nLocation: /?${"\xe9".repeat(400_000)}\r\nContent-Length: 0\r\n\r\n`;
  const full = `HTTP/1.1 200 OK\r\nContent-Length: 0\r\n${"A: b\r\n".repeat(20_000)}\r\n`;
  const server = await startRawServer((path) => ({ "/long": long, "/full": full })[path] ?? ok("ok"));
  const urls = ["long", "full", "a", "b"].map((name) => `${server.origin}/${name}`);
  const { code, err } = await warcStreams(directoryWith(), ["fetch", ...urls, "-o", ".", "-c", "1"]).finally(
    server.close,
  );
  assert.equal([code, server.requests.length], [1, 4]);
  assert.match(err, "2 URLs fetched into ., 2 failed");
});

test("a stalled sink does not outlast a fetch's signal or timeout", async () => {
  await using site = await serve((_, response) => response.end("ok"));
  const fetch = recordingFetch(new WarcWriter(new WritableStream({ write: () => new Promise(() => {}) })), {
    timeout: 1500,
  });
  const bodies = (await Promise.all(Array.from({ length: 70 }, () => fetch(site.origin).catch(() => {})))).filter(
    Boolean,
  );
  await sleep(200);
  assert.is((await fails(fetch(site.origin, { signal: AbortSignal.timeout(50) }))).name, "TimeoutError");
  await Promise.all([fails(fetch(site.origin), "timeout"), fails(bodies[0].text(), "timeout")]);
});

test("an endless body that is cancelled, or belongs to a redirect, is cut soon after", async () => {
  await using site = await serve(({ url }, response) =>
    url === "/page"
      ? response.end("page")
      : response.writeHead(url === "/moved" ? 302 : 200, { location: "/page" }).write("start"),
  );
  const directory = directoryWith();
  const archive = await createArchive(directory, DIRECT);
  for (const fetch of bothWays(archive)) await (await fetch(`${site.origin}/events`)).body.cancel();
  assert.is(await (await archive.fetch(`${site.origin}/moved`)).text(), "page");
  await archive.close();
  const cut = (await recordsIn(directory)).filter(({ headers }) => headers.has("warc-truncated"));
  assert.equal(await Promise.all(cut.map(({ body }) => body.text())), ["start", "start", "start"]);
});

test("a connection is not used again after Connection: close, or past the server's Keep-Alive", async () => {
  for (const [headers, answered, pause, connections] of [
    [{}, "", 0, 1],
    [{ connection: "close" }, "", 0, 2],
    [{}, "Keep-Alive: timeout=1\r\n", 0, 2],
    [{}, "Keep-Alive: timeout=2, max=9\r\n", 1100, 2],
  ]) {
    const server = await startRawServer(() => ok("ok", answered));
    await using archive = await createArchive(directoryWith(), DIRECT);
    await (await archive.fetch(server.origin, { headers })).text();
    await sleep(pause);
    await (await archive.fetch(server.origin, { method: "POST", body: "x" })).text();
    server.close();
    assert.is(server.connections, connections);
  }
});

test("idle connections are capped", async () => {
  await using proxy = await serve((_, response) => response.end("ok"));
  await using archive = await createArchive(directoryWith(), { proxy: proxy.origin });
  for (let host = 0; host < 100; host++) await (await archive.fetch(`http://h${host}.test/`)).text();
  await sleep(100);
  assert.ok(proxy.requests.filter(({ socket }) => !socket.destroyed).length <= 64);
});

test("a status line with no version, and a Latin-1 or repeated Location, lead to the page", async () => {
  const moved = (...places) =>
    `HTTP/1.1 302 Found\r\n${places.map((place) => `Location: ${place}\r\n`).join("")}Content-Length: 0\r\n\r\n`;
  const answers = {
    "/old": "HTTP 200 Document follows\r\nContent-Length: 4\r\n\r\n/old",
    "/latin": moved("/caf\xe9"),
    "/utf8": moved("/caf\xc3\xa9"),
    "/twice": moved("a", "a"),
    "/two": moved("/a", "/b"),
  };
  const server = await startRawServer((path) => answers[path] ?? ok(path));
  const directory = directoryWith();
  const pages = async (fetch) =>
    Promise.all(Object.keys(answers).map(async (path) => (await fetch(server.origin + path)).text()));
  const archive = await createArchive(directory, DIRECT);
  const live = await pages(archive.fetch).finally(() => archive.close().finally(server.close));
  assert.equal(
    [live, await pages(replayFetch(await openArchive(directory)))],
    Array(2).fill(["/old", "/caf%E9", "/caf%C3%A9", "/a", "/a"]),
  );
});

test.run();
