import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { replayFetch, verifyRecord } from "warc-streams";
import { createArchive, openArchive } from "warc-streams/node";
import { encodeZstdFrame } from "../../src/platform/zstd.ts";
import {
  bytes,
  collect,
  fails,
  gzip,
  MiB,
  noise,
  ORIGIN,
  PAGE,
  sameBytes,
  sleep,
  streamOf,
  text,
} from "../support/archives.ts";
import { directoryWith, recordsIn, startScript, warcStreams } from "../support/command.ts";
import { certificate, closedOrigin, hasTinyproxy, ok, startRawServer, startTinyproxy } from "../support/raw-server.ts";

const withProxy = hasTinyproxy || process.env.CI ? test : test.skip;
const packed = gzip(PAGE);
const chunked = bytes(
  "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\ntransfer-encoding: chunked\r\n\r\n5;x=y\r\n",
  packed.subarray(0, 5),
  `\r\n${(packed.length - 5).toString(16)}\r\n`,
  packed.subarray(5),
  "\r\n0\r\nX-Trailer: 1\r\n\r\n",
);
const REPLIES = {
  "/plain": ok(PAGE, "X-Name: caf\xe9\r\n"),
  "/gzip": ok(packed, "Content-Encoding: gzip\r\n"),
  "/br": ok(brotliCompressSync(PAGE), "Content-Encoding: br\r\n"),
  "/zstd": ok(await encodeZstdFrame(bytes(PAGE)), "Content-Encoding: zstd\r\n"),
  "/chunked": chunked,
};
const ODD = {
  "/odd": ok(PAGE, "x-oDd:   spaced \r\nSet-Cookie: a\r\nSet-Cookie: b\r\n"),
  "/hints": bytes("HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n", ok(PAGE)),
};

async function captured(options, answer, use, serverOptions?) {
  const server = await startRawServer(answer, serverOptions);
  const directory = directoryWith();
  const archive = await createArchive(directory, {
    proxy: false,
    tls: { ca: certificate.cert },
    compression: "none",
    ...options,
  });
  await use((path, init) => archive.fetch(new URL(path, server.origin), init), server);
  await archive.close();
  server.close();
  const records = await recordsIn(directory);
  for (const one of records) assert.ok((await verifyRecord(one)).ok);
  const ofType = (type) => records.filter((one) => one.type === type);
  return { server, directory, records, requests: ofType("request"), responses: ofType("response") };
}

async function fetchAll(options, replies, serverOptions?) {
  const use = async (fetch) => {
    for (const path of Object.keys(replies)) assert.is(await (await fetch(path)).text(), PAGE, path);
  };
  const result = await captured(options, (path) => replies[path], use, serverOptions);
  const offline = replayFetch(await openArchive(result.directory));
  await use((path) => offline(result.server.origin + path));
  return result;
}

const blocksOf = (records) => Promise.all(records.map(async ({ block }) => text(await block.bytes())));

for (const secure of [false, true]) {
  const scheme = secure ? "https" : "http";

  test(`wire stores exactly the bytes of both sides over ${scheme}, on one connection`, async () => {
    const { server, requests, responses } = await fetchAll({ fidelity: "wire" }, { ...REPLIES, ...ODD }, { secure });
    assert.equal(
      await blocksOf(responses),
      Object.values({ ...REPLIES, ...ODD }).map((reply) => text(reply)),
    );
    assert.equal(
      [await blocksOf(requests), server.connections, responses[0].headers.get("warc-ip-address")],
      [server.requests, 1, "127.0.0.1"],
    );
    assert.match(
      server.requests[0],
      /User-Agent: warc-streams\/\d.*\r\n.*\r\nAccept-Encoding: gzip, deflate, br, zstd\r\n/,
    );
  });

  withProxy(`wire stores the bytes sent over ${scheme} through a proxy, and never its credentials`, async () => {
    const proxy = await startTinyproxy();
    try {
      const { directory, responses } = await fetchAll(
        { fidelity: "wire", proxy: proxy.url, keepCredentials: true },
        REPLIES,
        { secure },
      );
      // Outside a tunnel, the proxy may reorder the lines of a head.
      const comparable = (block) =>
        secure ? block : block.replace(/^[\s\S]*?\r\n\r\n/, (head) => head.split("\r\n").sort().join());
      assert.equal(
        (await blocksOf(responses)).map(comparable),
        Object.values(REPLIES).map((reply) => comparable(text(reply))),
      );
      assert.not.ok(responses[0].headers.has("warc-ip-address"));
      for (const name of readdirSync(directory))
        assert.not.match(readFileSync(join(directory, name), "latin1"), /pr0xy|c2NyYXBlcj|proxy-auth/i);

      const refused = async (fetch) =>
        assert.match(
          (await fails(fetch("/plain"))).message,
          /^fetch failed: the proxy at [\d.:]+ refused with status 407/,
        );
      assert.equal(
        (await captured({ proxy: proxy.url.replace(/\/\/.*@/, "//") }, () => {}, refused, { secure })).records,
        [],
      );
    } finally {
      proxy.close();
    }
  });
}

test("the proxy comes from the environment, and NO_PROXY is honoured", async () => {
  const proxy = await startRawServer(() => ok("from the proxy"));
  const target = await closedOrigin();
  const run = (NO_PROXY) =>
    warcStreams(directoryWith(), `fetch ${target}/a -o out --retries 0`, {
      env: {
        PATH: process.env.PATH,
        HOME: process.env.HOME,
        HTTP_PROXY: proxy.origin.replace("//", "//u:p%40ss@"),
        NO_PROXY,
      },
    });
  assert.equal([(await run("")).code, (await run("127.0.0.1")).code, proxy.requests.length], [0, 1, 1]);
  assert.match(proxy.requests[0], new RegExp(`^GET ${target}/a HTTP[^]*Proxy-Authorization: Basic ${btoa("u:p@ss")}`));
  proxy.close();
  assert.not.match(
    (await fails(createArchive(directoryWith(), { proxy: "socks5://u:secret@127.0.0.1" }), "invalid-argument")).message,
    "secret",
  );
});

test("encoded keeps the head and the coding, drops the chunks, and notes what does not fit", async () => {
  const { records, responses } = await fetchAll({}, { ...REPLIES, ...ODD });
  const blocks = await blocksOf(responses);
  assert.is(
    blocks[4],
    text(bytes("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nX-Crawler-transfer-encoding: chunked\r\n\r\n", packed)),
  );
  assert.equal(
    [blocks[1], blocks[5], blocks[6]],
    [REPLIES["/gzip"], ODD["/odd"], ok(PAGE)].map((reply) => text(reply)),
  );
  assert.equal(await blocksOf(records.filter(({ type }) => type === "metadata")), [
    "trailer: X-Trailer: 1\r\n",
    "interim: HTTP/1.1 103 Early Hints\r\ninterim: Link: </a>\r\n",
  ]);
});

test("decoded stores the plain body with a true length", async () => {
  for (const { encodedBody, http } of (await fetchAll({ fidelity: "decoded" }, REPLIES)).responses) {
    assert.equal(
      [await encodedBody.text(), http.headers.get("content-length"), http.headers.has("content-encoding")],
      [PAGE, `${PAGE.length}`, false],
    );
  }
});

test("a response that comes a byte at a time, or ends with its connection, is read", async () => {
  const answer = async (path, socket) => {
    if (path === "/close") return void socket.end(`HTTP/1.0 200 OK\n\n${PAGE}`);
    for (const byte of chunked)
      await new Promise((written) => socket.write(Uint8Array.of(byte), () => setImmediate(written)));
  };
  const { responses } = await captured({ fidelity: "wire" }, answer, async (fetch) => {
    for (const path of ["/slow", "/close", "/slow"]) assert.is(await (await fetch(path)).text(), PAGE);
  });
  sameBytes(await responses[2].block.bytes(), chunked);
});

test("uploads are sent and stored, streamed or not", async () => {
  for (const fidelity of ["wire", "encoded"]) {
    const { server, requests } = await captured(
      { fidelity },
      () => ok(""),
      async (fetch) => {
        await fetch("/", { method: "POST", body: streamOf([bytes("str"), bytes("eam")]), duplex: "half" });
        await fetch("/", { method: "PUT", body: "whole" });
        const failing = new ReadableStream({ pull: (controller) => controller.error(new Error("no body")) });
        assert.match((await fails(fetch("/", { method: "POST", body: failing, duplex: "half" }))).message, "no body");
      },
    );
    assert.equal(await Promise.all(requests.map(({ body }) => body.text())), ["stream", "whole"]);
    if (fidelity === "wire") assert.equal(await blocksOf(requests), server.requests);
    else assert.not.ok(requests[0].http.headers.has("transfer-encoding"));
  }
});

test("a redirect to another origin drops credentials, and every hop is stored without them", async () => {
  const headers = { authorization: "s3cret", "x-api-key": "s3cret", cookie: "s3cret", "x-kept": "1" };
  const answer = (path) =>
    `HTTP/1.1 302 Found\r\nLocation: ${path === "/" ? "/next" : `${ORIGIN}/echo`}\r\nContent-Length: 0\r\n\r\n`;
  const { server, records } = await captured({}, answer, async (fetch) => {
    const response = await fetch("/", { headers });
    const echoed = (await response.json()).headers;
    assert.equal(
      [response.url, response.redirected, echoed["x-kept"], JSON.stringify(echoed).includes("s3cret")],
      [`${ORIGIN}/echo`, true, "1", false],
    );
  });
  assert.equal([server.requests[1].match(/s3cret/g).length, records.length], [3, 6]);
  assert.not.match((await blocksOf(records)).join(), "s3cret");
});

test("a connection that the server closed while it was idle is replaced", async () => {
  const served = new Set();
  const answer = (_, socket) => (served.has(socket) ? void socket.destroy() : served.add(socket) && ok("fine"));
  const { responses } = await captured({}, answer, async (fetch) => {
    for (let count = 0; count < 3; count++) assert.is(await (await fetch("/")).text(), "fine");
  });
  assert.is(responses.length, 3);
});

test("silence, a drop and bad chunks truncate the record, and fail for the caller", async () => {
  const answer = async (path, socket) => {
    if (path === "/mute") return;
    socket.write(
      path === "/chunks"
        ? "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\npart\r\nzz\r\n"
        : "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\npart",
    );
    if (path === "/drop") socket.end();
  };
  const { responses } = await captured({ idleTimeout: 200 }, answer, async (fetch) => {
    await fails(fetch("/mute"), "timeout");
    for (const path of ["/stall", "/drop", "/chunks"]) await fails((await fetch(path)).text());
  });
  const stored = responses.map(async ({ headers, body }) => `${headers.get("warc-truncated")} ${await body.text()}`);
  assert.equal(await Promise.all(stored), ["time part", "disconnect part", "disconnect part"]);
});

test("what is no HTTP answer, a refused connection and an unknown certificate fail as in fetch", async () => {
  const { records } = await captured(
    {},
    (path) =>
      path === "/ssh" ? "SSH-2.0-x\r\n" : "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
    async (fetch) => {
      for (const path of ["/ssh", "/lengths", await closedOrigin()])
        assert.instance(await fails(fetch(path)), TypeError);
    },
  );
  assert.equal(records, []);
  await captured(
    { tls: {} },
    () => ok(""),
    async (fetch) => assert.instance(await fails(fetch("/")), TypeError),
    { secure: true },
  );
});

test("a large response, left unread, is stored whole", async () => {
  const body = bytes(new Uint8Array(17 * MiB), noise(100));
  const { responses } = await captured(
    { compression: "gzip", level: 1 },
    () => ok(body),
    (fetch) => fetch("/").then(() => sleep(1)),
  );
  sameBytes(await responses[0].body.bytes(), body);
});

test("a whole answer whose compression was never finished gives its text, live and in replay", async () => {
  const body = gzip(PAGE).subarray(0, -8);
  const framings = {
    "/length": bytes(`Content-Length: ${body.length}\r\n\r\n`, body),
    "/chunks": bytes(`Transfer-Encoding: chunked\r\n\r\n${body.length.toString(16)}\r\n`, body, "\r\n0\r\n\r\n"),
  };
  const server = await startRawServer((path) => bytes("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n", framings[path]));
  const textsFrom = (fetch) =>
    Promise.all(Object.keys(framings).map(async (path) => (await fetch(server.origin + path)).text()));
  for (const fidelity of ["encoded", "wire", "decoded"]) {
    const directory = directoryWith();
    const archive = await createArchive(directory, { fidelity, proxy: false });
    assert.equal(await textsFrom(archive.fetch), [PAGE, PAGE]);
    await archive.close();
    assert.equal(await textsFrom(replayFetch(await openArchive(directory))), [PAGE, PAGE]);
  }
  server.close();
});

test("a capture with a 103 or trailers has one index line, so that viewers find its page", async () => {
  const server = await startRawServer(() => bytes("HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n", ok(PAGE)));
  const directory = directoryWith();
  const archive = await createArchive(directory, { proxy: false });
  await archive.fetch(server.origin);
  await archive.close();
  server.close();
  const [, answer, note] = await recordsIn(directory);
  assert.equal(
    [note.headers.get("content-type"), answer.headers.getAll("warc-protocol")],
    ["application/warc-fields", ["http/1.1"]],
  );
  assert.equal(
    (await collect((await openArchive(directory)).lookup(server.origin))).map(({ status }) => status),
    [200],
  );
});

test("an answer that comes before the upload is over is not lost when the server closes", async () => {
  const server = startScript(`const { createServer } = await import("node:http");
    const server = createServer((_, response) => response.writeHead(413, { connection: "close" }).end("too large"));
    server.listen(0, "127.0.0.1", () => console.log(server.address().port));`);
  const port = Number((await once(server.child.stdout, "data"))[0]);
  const archive = await createArchive(directoryWith(), { proxy: false });
  const post = () => archive.fetch(`http://127.0.0.1:${port}/`, { method: "POST", body: new Uint8Array(8_000_000) });
  try {
    for (let round = 0; round < 8; round++) assert.is((await post()).status, 413);
  } finally {
    server.child.kill();
    await archive.close();
  }
});

test.run();
