import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { replayFetch } from "warc-streams";
import { createArchive, openArchive } from "warc-streams/node";
import { fails } from "../support/archives.ts";
import { directoryWith, warcsIn } from "../support/command.ts";
import { serve } from "../support/http-server.ts";

/** Records runs of requests against a server that numbers its answers. */
async function recorded(runs, head = (_request) => [200]) {
  await using site = await serve((request, response) =>
    response.writeHead(...head(request)).end(`${site.requests.length}`),
  );
  const directory = directoryWith();
  for (const run of runs) {
    await using archive = await createArchive(directory, { proxy: false });
    for (const { path = "/", ...init } of run) await (await archive.fetch(site.origin + path, init)).text();
  }
  async function replay(requests, options?) {
    const fetch = replayFetch(await openArchive(directory), options);
    const answers = [];
    for (const { path = "/", ...init } of requests) answers.push(await (await fetch(site.origin + path, init)).text());
    return answers.join();
  }
  return { directory, replay };
}

const each = (name, ...values) => values.map((value) => ({ headers: { [name]: value } }));
const post = (body, type = "application/json") => ({ method: "POST", body, headers: { "content-type": type } });

test("a rotating user agent does not choose, and a time zone or a date that pages does", async () => {
  assert.is(
    await (await recorded([each("user-agent", "a", "b", "c")])).replay(each("user-agent", "c", "c", "c")),
    "1,2,3",
  );
  for (const name of ["time-zone", "x-since-date", "x-start-time", "x-page-token"])
    assert.is(await (await recorded([each(name, "a", "b")])).replay(each(name, "b", "a")), "2,1", name);
  const varying = await recorded([each("x-date", "a", "b")], () => [200, { vary: "X-Date" }]);
  assert.is(await varying.replay(each("x-date", "b", "a")), "2,1");
});

test("a value that Vary names and no run has is a miss", async () => {
  const { replay } = await recorded([each("accept-language", "de"), each("accept-language", "fr")], () => [
    200,
    { vary: "Accept-Language" },
  ]);
  assert.is(await replay(each("accept-language", "de", "fr")), "1,2");
  await fails(replay(each("accept-language", "ja")), "not-archived");
});

test("a 416 answers only its own range", async () => {
  const { replay } = await recorded([[{}], each("range", "bytes=9-")], ({ headers }) => [headers.range ? 416 : 200]);
  assert.is(await replay([{}, ...each("range", "bytes=9-")]), "1,2");
});

test("bodies match under another type, and among many with one key", async () => {
  const queries = Array.from({ length: 20 }, (_, page) => post(JSON.stringify({ query: "x".repeat(5000), page })));
  const { replay } = await recorded([[...queries, post('{"a":1}')]]);
  assert.is(await replay([queries[7], queries[2], post('{"a":1}', "text/other")]), "8,3,21");
});

test("loose keeps a parameter named dc, and a miss blames nothing that is ignored", async () => {
  const { replay } = await recorded([[{ path: "/?dc=east&nonce=1" }]]);
  const { message } = await fails(replay([{ path: "/?dc=west&nonce=2" }], { loose: true, ignoreParams: ["nonce"] }));
  assert.ok(message.endsWith('differs in the parameter "dc"'), message);
});

test("another tool's spelling of a body hides no capture", async () => {
  for (const [request, isWarcio] of [
    [{ method: "DELETE" }, true],
    [post('{"after":null}'), false],
  ]) {
    const { directory, replay } = await recorded([[request]]);
    const [name] = warcsIn(directory);
    const ours = readFileSync(join(directory, `${name}.cdxj`), "utf8");
    const theirs = isWarcio
      ? spawnSync("node", [resolve("node_modules/.bin/warcio"), "cdx-index", name], {
          cwd: directory,
          encoding: "utf8",
        }).stdout
      : ours.replace("=null", "=none").replace("=null", "=None");
    assert.match(theirs, isWarcio ? "__wb_post_data" : "None");
    rmSync(join(directory, `${name}.cdxj`));
    writeFileSync(join(directory, "index.cdxj"), theirs);
    assert.is(await replay([request]), "1");
  }
});

test.run();
