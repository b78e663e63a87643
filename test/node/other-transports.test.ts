import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { replayFetch } from "warc-streams";
import { createArchive, openArchive } from "warc-streams/node";
import { fails, gzip } from "../support/archives.ts";
import { directoryWith, recordsIn, warcsIn } from "../support/command.ts";
import { serve } from "../support/http-server.ts";

const replayed = async (directory, ...request) => (await replayFetch(await openArchive(directory))(...request)).text();

test("a given fetch sends every hop, and the archive still rotates and indexes", async () => {
  await using site = await serve(({ url }, response) =>
    url === "/old"
      ? response.writeHead(301, { location: "/new" }).end()
      : response.writeHead(200, { "content-encoding": "gzip" }).end(gzip(url)),
  );
  const [directory, sent] = [directoryWith(), []];
  const own = (url, init) => sent.push(url) && fetch(url, init);
  const archive = await createArchive(directory, { fetch: own, maxSize: 1 });
  assert.is(await (await archive.fetch(`${site.origin}/old`)).text(), "/new");
  await archive.close();
  assert.equal(
    [sent.length, warcsIn(directory).length, await replayed(directory, `${site.origin}/old`)],
    [2, 2, "/new"],
  );
  assert.match(readFileSync(join(directory, `${warcsIn(directory)[1]}.cdxj`), "utf8"), "/new");
  await fails(createArchive(directory, { fetch: own, fidelity: "wire" }), "invalid-argument");
});

test("record takes a Request and a Response and leaves them readable, with secrets replaced", async () => {
  const directory = directoryWith();
  const archive = await createArchive(directory);
  const post = (password) =>
    new Request("https://example.com/login", { method: "POST", body: new URLSearchParams({ user: "ann", password }) });
  const [request, response] = [
    post("s3cret"),
    new Response("welcome", { headers: { "set-cookie": "sid=s3cret; HttpOnly" } }),
  ];
  await archive.record({ request, response });
  assert.equal([await request.text(), await response.text()], ["user=ann&password=s3cret", "welcome"]);
  await fails(archive.record({ request, response }), "invalid-argument");
  const records = await recordsIn(directory);
  await archive.close();
  assert.is(records[0].headers.get("warc-concurrent-to"), records[1].id);
  for (const { block } of records) assert.not.match(await block.text(), "s3cret");
  assert.is(await replayed(directory, post("rotated")), "welcome");
});

test("record takes parts as Node's clients give them, and no head misdescribes its body", async () => {
  const directory = directoryWith();
  const archive = await createArchive(directory);
  const headers = {
    "content-type": "text/html; charset=latin1",
    "content-encoding": "gzip",
    "content-length": gzip("plain").length,
    link: ["a", "b"],
  };
  const give = (name, body) =>
    archive.record({
      request: { url: `https://example.com/${name}`, method: "get" },
      response: { status: 200, headers, body },
    });
  await give("text", "café");
  await give("coded", gzip("plain"));
  await fails(give("parsed", { a: 1 }), "invalid-argument");
  for (const response of [
    { status: 200, data: "as axios has it" },
    { statusCode: 404, body: "as got has it" },
  ])
    await fails(archive.record({ request: { url: "https://example.com/" }, response }), "invalid-argument");
  await archive.close();
  const opened = await openArchive(directory);
  const texts = ["text", "coded"].map(async (name) => (await opened.get(`https://example.com/${name}`)).body.text());
  assert.equal(await Promise.all(texts), ["café", "plain"]);
});

test("exchanges that were made before the archive was opened replay in the order of their dates", async () => {
  const directory = directoryWith();
  const archive = await createArchive(directory);
  const request = { url: "https://example.com/poll" };
  for (const day of [1, 2])
    await archive.record({ request, response: { status: 200, body: `${day}` }, date: new Date(2024, 0, day) });
  await archive.close();
  const offline = replayFetch(await openArchive(directory));
  assert.equal([await (await offline(request.url)).text(), await (await offline(request.url)).text()], ["1", "2"]);
});

test.run();
