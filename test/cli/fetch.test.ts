import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { nameOf, sleep } from "../support/archives.ts";
import { COMMAND, directoryWith, recordsIn, start, warcStreams, warcsIn } from "../support/command.ts";
import { closedOrigin, ok, startRawServer } from "../support/raw-server.ts";

const status = (code, headers = "") => `HTTP/1.1 ${code} X\r\n${headers}Content-Length: 0\r\n\r\n`;
const pathsOf = ({ requests }) => requests.map((request) => request.split(" ")[1]);
const responsesIn = async (directory) => (await recordsIn(directory)).filter(({ type }) => type === "response");

test("a list as people save it gives what a clean one does, or a message with the line", async () => {
  const server = await startRawServer(() => ok("x"));
  const [a, b] = ["/a,1", "/b"].map((path) => server.origin + path);
  const run = (list) => warcStreams(directoryWith({ list }), "fetch -i list -o out -c 1");
  for (const list of [
    `${a}\n${b}`,
    `\ufeffMy links\r\n\r\n ${a} \r\n\r\n"${b}"\r\n`,
    `# note\r${a}\r${b} # the second\r`,
  ]) {
    assert.equal(
      [(await run(list)).code, server.requests.splice(0).map((request) => request.split(" ")[1])],
      [0, ["/a,1", "/b"]],
    );
  }
  const ambiguous = [
    [`${a}\nexample.com/x`, "line 2.*lacks http"],
    [`url,title\n${b},Home`, "line 2.*columns"],
    [`${b}\tHome`, "line 1.*space"],
    [Buffer.from(`\ufeff${a}`, "utf16le"), "UTF-8"],
    ["\n", "no URL"],
  ];
  for (const [list, message] of ambiguous) {
    const { code, err } = await run(list);
    assert.equal([code, new RegExp(message).test(err), server.requests], [2, true, []], err);
  }
  server.close();
});

test("faults are retried, Retry-After is honoured, and each URL that failed is named", async () => {
  const times = [];
  const server = await startRawServer((path) => {
    if (path === "/busy") return times.push(Date.now()) === 1 ? status(429, "Retry-After: 1\r\n") : ok("at last");
    return status(path === "/broken" ? 500 : 404);
  });
  const dead = await closedOrigin();
  const directory = directoryWith();
  const { code, err } = await warcStreams(directory, [
    "fetch",
    ...["/busy", "/broken", "/missing"].map((path) => server.origin + path),
    dead.replace("//", "//me:s3cret@"),
    "-o",
    ".",
    "--retries",
    "1",
  ]);
  server.close();
  assert.equal(
    [code, pathsOf(server).sort(), times[1] - times[0] >= 990],
    [1, ["/broken", "/broken", "/busy", "/busy", "/missing"], true],
  );
  assert.equal(err.match(/^failed: \S+/gm).sort(), [`failed: ${server.origin}/broken:`, `failed: ${dead}:`].sort());
  assert.match(err, "2 URLs fetched into ., 2 failed");
});

test("requests keep to the concurrency and the delay, and carry headers that are not stored", async () => {
  const seen = { running: 0, most: 0, times: [] };
  const server = await startRawServer(async () => {
    seen.times.push(Date.now());
    seen.most = Math.max(seen.most, ++seen.running);
    await sleep(60);
    seen.running--;
    return ok("x");
  });
  const directory = directoryWith();
  const urls = Array.from({ length: 6 }, (_, index) => `${server.origin.replace("//", "//me:s3cret@")}/${index}`);
  await warcStreams(directory, ["fetch", ...urls, "-o", "a.warc", "-c", "2", "-H", "X-Api-Key: s3cret", "-A", "bot/1"]);
  assert.is(seen.most, 2);
  assert.match(server.requests[0], new RegExp(`User-Agent: bot/1[^]*Basic ${btoa("me:s3cret")}[^]*X-Api-Key: s3cret`));
  assert.not.match(readFileSync(join(directory, "a.warc"), "latin1"), /s3cret|Basic/);
  await warcStreams(directory, ["fetch", ...urls.slice(0, 3), "-o", "a.warc", "--delay", "300ms"]);
  server.close();
  assert.equal([seen.times[8] - seen.times[6] > 400, (await responsesIn(directory)).length], [true, 9]);
});

test("rules drop URLs before they are fetched, and captures after", async () => {
  const server = await startRawServer((path) =>
    ok(path === "/blocked" ? "Access denied" : "fine", "Content-Type: text/html\r\n"),
  );
  const directory = directoryWith();
  const urls = ["/a", "/a?utm_source=x", "/b.css", "/blocked"].map((path) => server.origin + path);
  const args = ["fetch", ...urls, "--unique-urls", "--drop-static", "--block-text", "access denied"];
  assert.equal([(await warcStreams(directory, [...args, "--dry-run"])).lines.length, server.requests], [2, []]);
  const { code, lines } = await warcStreams(directory, [...args, "--report", "-o", "."]);
  server.close();
  assert.equal(
    [code, lines.length, pathsOf(server).sort(), (await recordsIn(directory)).map(nameOf)],
    [0, 3, ["/a", "/blocked"], ["a", "a"]],
  );
});

test("Ctrl-C closes the archive, and --resume fetches only what is missing", async () => {
  let stalls = true;
  const server = await startRawServer((path) => {
    if (path === "/moved") return status(302, "Location: /target\r\n");
    return path === "/stall" && stalls ? "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\npart" : ok("x");
  });
  const directory = directoryWith();
  const args = ["fetch", ...["/moved", "/stall", "/later"].map((path) => server.origin + path), "-o", ".", "-c", "1"];
  const { child, done } = start([...COMMAND, ...args], { cwd: directory });
  while (server.requests.length < 3) await sleep(10);
  process.kill(child.pid, "SIGINT");
  assert.equal([(await done).code, warcsIn(directory)[0].endsWith(".gz")], [130, true]);
  assert.equal(
    (await responsesIn(directory)).map((one) => `${nameOf(one)} ${one.headers.has("warc-truncated")}`),
    ["moved false", "target false", "stall true"],
  );

  stalls = false;
  assert.match((await warcStreams(directory, [...args, "--resume"])).err, "1 already there");
  server.close();
  assert.equal(pathsOf(server).slice(3), ["/stall", "/later"]);
});

test.run();
