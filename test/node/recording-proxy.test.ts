import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bytes, fails, gzip, nameOf, text } from "../support/archives.ts";
import { COMMAND, directoryWith, recordsIn, start, warcStreams, warcsIn } from "../support/command.ts";
import { serve } from "../support/http-server.ts";
import { caDirectory, proxyFor, talkTo, tunnelTo } from "../support/proxy.ts";
import { closedOrigin, hasTinyproxy, ok, startRawServer, startTinyproxy } from "../support/raw-server.ts";

const get = (url, headers = "") => `GET ${url} HTTP/1.1\r\nHost: site\r\n${headers}\r\n`;
const responsesIn = async (directory) => (await recordsIn(directory)).filter(({ type }) => type === "response");

for (const secure of [false, true]) {
  test(`a request goes on as it was sent, and both heads are stored so (${secure ? "HTTPS" : "HTTP"})`, async () => {
    const head = "HTTP/1.1 200 Fine\r\nx-odd-CASE: 1\r\nContent-Encoding: gzip\r\nX-Odd-case: 2\r\n";
    const body = gzip("page");
    const server = await startRawServer(() => bytes(head, `Content-Length: ${body.length}\r\n\r\n`, body), { secure });
    const directory = directoryWith();
    const proxy = await proxyFor(directory);
    const client = secure ? await tunnelTo(proxy, server.origin) : talkTo(proxy);
    const rest =
      "/a/../b?q=%7e HTTP/1.1\r\nzebra: 1\r\nHOST: site\r\nAccept: a\r\nzebra: 2\r\ncontent-length: 2\r\n\r\nhi";
    const answer = await client.ask(`POST ${secure ? "" : server.origin}${rest}`, /\r\n\r\n[\s\S]{24}/);
    // The client has its whole answer only once that is stored.
    const [request, response] = await recordsIn(directory);
    await proxy.close();
    server.close();
    assert.equal(
      [server.requests, answer.startsWith(head), answer.endsWith(text(body))],
      [[`POST ${rest}`], true, true],
    );
    assert.is(text(await request.block.bytes()), `POST ${rest}`);
    assert.equal(
      [response.url, text(response.http.headers.raw).startsWith(head), await response.body.text()],
      [`${server.origin}/b?q=%7e`, true, "page"],
    );
  });
}

test("bodies stream in both directions", async () => {
  const directory = directoryWith();
  await using site = await serve(() => {});
  site.server.removeAllListeners("request").on("request", (request, response) => request.pipe(response));
  const proxy = await proxyFor(directory);
  const { ask } = talkTo(proxy);
  const head = `POST ${site.origin}/ HTTP/1.1\r\nHost: site\r\nTransfer-Encoding: chunked\r\n\r\n`;
  assert.match(await ask(`${head}3\r\none\r\n`, /one/), "one");
  assert.match(await ask("3\r\ntwo\r\n", /two/), "two");
  await ask("0\r\n\r\n", /0\r\n\r\n/);
  await proxy.close();
  assert.equal(await Promise.all((await recordsIn(directory)).map(({ body }) => body.text())), ["onetwo", "onetwo"]);
});

test("a WebSocket passes through, with TLS and without", async () => {
  for (const secure of [false, true]) {
    const server = await startRawServer(
      (_, socket) => {
        socket.removeAllListeners("data").on("data", (data) => socket.write(`echo ${data}`));
        return "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n";
      },
      { secure },
    );
    await using proxy = await proxyFor(directoryWith());
    const { ask } = secure ? await tunnelTo(proxy, server.origin) : talkTo(proxy);
    const upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\n";
    assert.match(await ask(get(`${secure ? "" : server.origin}/live`, upgrade), /\r\n\r\n/), "101 Switching");
    assert.equal([await ask("ping", /ping/), server.requests], ["echo ping", [get("/live", upgrade)]]);
    server.close();
  }
});

test("an offer of HTTP/2 is declined, and the request is recorded", async () => {
  const server = await startRawServer(() => ok("plain"));
  const directory = directoryWith();
  await using proxy = await proxyFor(directory);
  await talkTo(proxy).ask(get(`${server.origin}/a`, "Connection: Upgrade\r\nUpgrade: h2c\r\n"), /plain/);
  server.close();
  assert.equal((await responsesIn(directory)).map(nameOf), ["a"]);
});

test("a server that is not trusted or not there gives a 502 that says so, and a cut body breaks the connection", async () => {
  const untrusted = await startRawServer(() => ok("x"), { secure: true });
  const cutting = await startRawServer(
    (_, socket) => void socket.end("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\npart\r\n"),
  );
  const [directory, errors] = [directoryWith(), []];
  const proxy = await proxyFor(directory, { tls: undefined, onError: (_, url) => errors.push(url) });
  const dead = await closedOrigin();
  assert.match(
    await (await tunnelTo(proxy, untrusted.origin)).ask(get("/"), /proxy: .*\n/),
    /502[\s\S]*(certificate|UnknownIssuer)/i,
  );
  assert.match(await talkTo(proxy).ask(get(`${dead}/?api_key=s3cret`), /proxy: .*\n/), /502[\s\S]*ECONNREFUSED/);
  assert.match(await talkTo(proxy).ask(get(`${cutting.origin}/`), /<closed>/), /part\r\n<closed>$/);
  assert.match(await talkTo(proxy).ask(get("/"), /proxy: .*\n/), /400[\s\S]*this is a proxy/);
  await proxy.close();
  for (const server of [untrusted, cutting]) server.close();
  assert.equal([untrusted.requests, errors[1]], [[], `${dead}/?api_key=REDACTED`]);
  assert.equal(
    (await responsesIn(directory)).map(({ headers }) => headers.get("warc-truncated")),
    ["disconnect"],
  );
});

test("any address but loopback needs a password, which reaches neither the server nor the archive", async () => {
  await fails(proxyFor(directoryWith(), { host: "0.0.0.0" }), "invalid-argument");
  const server = await startRawServer(() => ok("in"));
  const directory = directoryWith();
  const proxy = await proxyFor(directory, { password: "s3cret", compression: "none" });
  const as = (password) => `Proxy-Authorization: Basic ${btoa(`anyone:${password}`)}\r\n`;
  for (const request of [get(server.origin), get(server.origin, as("wrong")), "CONNECT 127.0.0.1:1 HTTP/1.1\r\n\r\n"])
    assert.match(await talkTo(proxy).ask(request, /\r\n\r\n/), /^HTTP\/1.1 407/);
  assert.match(await talkTo(proxy).ask(get(server.origin, as("s3cret")), /in$/), "200 OK");
  await proxy.close();
  server.close();
  assert.equal(server.requests, [get("/")]);
  assert.not.match(readFileSync(join(directory, warcsIn(directory)[0]), "latin1"), /Proxy-Auth/i);
});

test("the CA is made once, even by two first runs, and its key is private", async () => {
  const caDirectory = join(directoryWith(), "ca");
  const open = () => proxyFor(directoryWith(), { caDirectory });
  const proxies = [...(await Promise.all([open(), open()])), await open()];
  await Promise.all(proxies.map((proxy) => proxy.close()));
  assert.is(new Set(proxies.map(({ caFingerprint }) => caFingerprint)).size, 1);
  assert.equal(
    [readdirSync(caDirectory).sort(), statSync(join(caDirectory, "ca-key.pem")).mode & 0o777],
    [["ca-key.pem", "ca.pem"], 0o600],
  );
  assert.not.match(readFileSync(proxies[0].caPath, "utf8"), "PRIVATE");
  chmodSync(join(caDirectory, "ca-key.pem"), 0o644);
  await fails(open(), "invalid-argument");
});

test('replay "missing" fetches each thing once, and "only" never connects', async () => {
  const server = await startRawServer((path) => ok(`page ${path};`));
  const directory = directoryWith();
  const visit = (proxy, path) => talkTo(proxy).ask(get(server.origin + path), /;$|proxy: .*\n/);
  const missing = await proxyFor(directory, { replay: "missing" });
  for (const path of ["/a?x=1&y=2", "/a?y=2&x=1", "/b"]) await visit(missing, path);
  await missing.close();
  await using only = await proxyFor(directory, { replay: "only" });
  assert.match(await visit(only, "/a?x=1&y=2&_=1700000000000"), "page /a?x=1&y=2;");
  assert.match(await visit(only, "/a?x=9&y=2"), /^HTTP\/1.1 404[\s\S]*Proxy-Status[\s\S]*nearest/);
  server.close();
  assert.is(server.requests.length, 2);
});

(hasTinyproxy ? test : test.skip)("it records through an upstream proxy, with dedupe and rules", async () => {
  const upstream = await startTinyproxy();
  const server = await startRawServer(() => ok("same ".repeat(300)), { secure: true });
  const directory = directoryWith();
  const accept = ([{ url }]) => !url.endsWith("/skip");
  const proxy = await proxyFor(directory, { proxy: upstream.url, dedupe: true, accept });
  const { ask } = await tunnelTo(proxy, server.origin);
  for (const path of ["/a", "/skip", "/b"]) await ask(get(path), /(same ){300}/);
  await proxy.close();
  upstream.close();
  server.close();
  const stored = (await recordsIn(directory)).filter(({ type }) => type !== "request");
  assert.equal(
    stored.map((one) => [one.type, nameOf(one), one.headers.has("warc-ip-address")]),
    [
      ["response", "a", false],
      ["revisit", "b", false],
    ],
  );
});

test('under "missing", no-store is fetched again, and so is a private page for a client with no cookie', async () => {
  const server = await startRawServer(() => ok(`${server.requests.length};`, "Vary: Cookie\r\n"));
  await using proxy = await proxyFor(directoryWith(), { replay: "missing" });
  const { ask } = talkTo(proxy);
  const answers = [];
  for (const headers of ["Cookie: sid=1\r\n", "Cookie: sid=1\r\n", "", "Cache-Control: no-store\r\n"])
    answers.push((await ask(get(server.origin, headers), /;$/)).at(-2));
  server.close();
  assert.equal(answers, ["1", "1", "2", "3"]);
});

test("the command does not send to itself when the shell names it as the proxy, and its rules drop a repeat", async () => {
  const [own, server, cwd] = [await closedOrigin(), await startRawServer(() => ok("page;")), directoryWith()];
  const args = ["proxy", ".", "--port", new URL(own).port, "--ca-dir", caDirectory];
  const { child, done } = start([...COMMAND, ...args, "--unique-urls"], {
    cwd,
    env: { ...process.env, HTTP_PROXY: own, http_proxy: own, NO_PROXY: "", no_proxy: "" },
  });
  await once(child.stdout, "data");
  for (let count = 0; count < 2; count++) await talkTo({ url: own }).ask(get(server.origin), /;$/);
  child.kill("SIGINT");
  await done;
  server.close();
  assert.equal([server.requests.length, (await responsesIn(cwd)).length], [2, 1]);
  assert.is((await warcStreams(cwd, [...args, "--proxy", own])).code, 2);
});

test("header bytes past ASCII pass unchanged, and a 205 ends, live and in replay", async () => {
  const header = "Location: /caf\xc3\xa9\r\n";
  const answers = {
    "/empty": `HTTP/1.1 302 Found\r\n${header}Content-Length: 0\r\n\r\n`,
    "/chunked": `HTTP/1.1 302 Found\r\n${header}Transfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n`,
    "/reset": `HTTP/1.1 205 Reset\r\n${header}Content-Length: 1\r\n\r\nx`,
    "/head": `HTTP/1.1 205 Reset\r\n${header}\r\n`,
  };
  const server = await startRawServer((request) => answers[/\/\w+/.exec(request)[0]]);
  const directory = directoryWith();
  for (const options of [{}, { replay: "only" }]) {
    await using proxy = await proxyFor(directory, options);
    for (const path of Object.keys(answers)) {
      const request = get(server.origin + path, "Connection: close\r\n").replace(
        "GET",
        path === "/head" ? "HEAD" : "GET",
      );
      const answer = await talkTo(proxy).ask(request, /<closed>/);
      assert.match(answer, header.slice(1));
      if (path === "/reset") assert.not.match(answer, /content-length: 1/i);
    }
  }
  server.close();
});

test.run();
