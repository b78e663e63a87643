import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { replayFetch } from "warc-streams";
import { createArchive, openArchive } from "warc-streams/node";
import { bytes, fails, gzip, sleep, streamOf } from "../support/archives.ts";
import { directoryWith } from "../support/command.ts";
import { serve } from "../support/http-server.ts";
import { startStatefulSite } from "../support/stateful-site.ts";

/** Runs `work` in a new run of the archive, and gives its result with the requests that reached the site. */
async function session(site, location, options, work) {
  await using archive = await createArchive(location, { replay: "missing", proxy: false, ...options });
  site.requests.length = 0;
  const get = async (path, init?) =>
    (await archive.fetch(typeof path === "string" ? site.origin + path : path, init)).text();
  return [await work(get), [...site.requests]];
}

function withSite(title, check) {
  test(title, async () => {
    const site = await startStatefulSite();
    await check(site).finally(site.close);
  });
}

withSite("a request is fetched once: on the first run, with a body, and when calls overlap", async (site) => {
  for (const [location, options] of [
    [join(directoryWith(), "new", "deep"), {}],
    [join(directoryWith(), "one.warc.gz"), {}],
    [join(directoryWith(), "plain.warc"), {}],
    [directoryWith(), { dedupe: true, maxSize: 1 }],
  ]) {
    const post = (body) => new Request(`${site.origin}/echo`, { method: "POST", body, duplex: "half" });
    const work = async (get) => [
      await Promise.all([1, 2, 3].map(() => get("/counter"))),
      await get("/to-counter?status=302"),
      [await get(post("a")), await get(post("b")), await get(post(streamOf([bytes("a")])))],
      [await get("/one"), await get("/two"), await get("/two")],
    ];
    const [seen, fetched] = await session(site, location, options, work);
    assert.equal(fetched, [
      "GET /counter",
      "GET /to-counter?status=302",
      "POST /echo",
      "POST /echo",
      "GET /one",
      "GET /two",
    ]);
    assert.equal([new Set([...seen[0], seen[1]]).size, seen[2][2], seen[3][2]], [1, seen[2][0], "the same page"]);
    assert.equal(await session(site, location, options, work), [seen, []]);
  }
});

withSite("a request with another cursor or language is missing, and replay finds each in its own run", async (site) => {
  const directory = directoryWith();
  const requests = [{ "x-cursor": "1" }, {}, { "x-cursor": "2" }].map((headers) => ["/by-header", { headers }]);
  requests.push(...[{ "accept-language": "de" }, {}].map((headers) => ["/price", { headers }]));
  const seen = [];
  for (const [path, { headers }] of requests) {
    const traced = () => ({ headers: { ...headers, traceparent: crypto.randomUUID() } });
    const [[first, again], fetched] = await session(site, directory, {}, async (get) => [
      await get(path, traced()),
      await get(path, traced()),
    ]);
    assert.equal([again, fetched], [first, [`GET ${path}`]]);
    seen.push(first);
  }
  const fetch = replayFetch(await openArchive(directory));
  for (const [n, [path, init]] of requests.entries())
    assert.is(await (await fetch(site.origin + path, init)).text(), seen[n]);
});

withSite("what is stale, a passing fault, or asked for afresh is fetched again", async (site) => {
  const directory = directoryWith();
  const twice = (path, init?) => async (get) => [await get(path, init), await get(path)];
  assert.equal((await session(site, directory, {}, twice("/flaky")))[0], ["0", "1"]);
  assert.equal(await session(site, directory, { maxStale: 60_000 }, twice("/flaky")), [["1", "1"], []]);
  await sleep(1100);
  assert.equal((await session(site, directory, { maxStale: 1000 }, twice("/flaky")))[0], ["2", "2"]);
  assert.equal((await session(site, directory, {}, twice("/flaky", { cache: "reload" })))[0], ["3", "3"]);
  assert.equal((await session(site, directory, { maxStale: 0 }, twice("/flaky")))[0], ["4", "5"]);
});

withSite("near matches count as present, also those just written", async (site) => {
  const work = async (get) => [await get("/counter?nonce=1"), await get("/counter?nonce=2")];
  assert.equal(await session(site, directoryWith(), { ignoreParams: ["nonce"] }, work), [
    ["0", "0"],
    ["GET /counter?nonce=1"],
  ]);
  for (const options of [{ replay: "all" }, { maxStale: 1 }, { replay: "missing", maxStale: "1d" }])
    await fails(createArchive(directoryWith(), options), "invalid-argument");
});

test("other credentials, a refusal, a reload and a stream of events each get a fresh answer", async () => {
  let version = 0;
  await using site = await serve(({ url, headers }, response) => {
    if (url === "/events") return response.writeHead(200, { "content-type": "text/event-stream" }).write("data: 1\n\n");
    response
      .writeHead(headers.authorization === "bad" ? 401 : 200)
      .end(url === "/news" ? `v${++version}` : headers.authorization);
  });
  const directory = directoryWith();
  const as = (authorization) => ({ headers: { authorization } });
  const [first] = await session(site, directory, {}, async (get) => [
    [await get("/me", as("a")), await get("/me", as("b")), await get("/me", as("a")), await get("/page", as("bad"))],
    [await get("/news"), await get("/news", { cache: "reload" })],
  ]);
  assert.equal(first, [
    ["a", "b", "a", "bad"],
    ["v1", "v2"],
  ]);
  const [second] = await session(site, directory, {}, async (get) => [
    await get("/page", as("good")),
    await get("/news"),
  ]);
  assert.equal(second, ["good", "v2"]);
  const archive = await createArchive(directory, { replay: "missing", proxy: false });
  const streams = await Promise.all([1, 2].map(() => archive.fetch(`${site.origin}/events`)));
  assert.equal(
    streams.map(({ status }) => status),
    [200, 200],
  );
  await archive.close({ signal: AbortSignal.abort() });
});

/** Checks that a first run, a second one and replay all give `wanted`, and says what the second one fetched. */
async function sameEachTime(site, work, wanted, directory = directoryWith()) {
  assert.equal((await session(site, directory, {}, work))[0], wanted);
  const fetch = replayFetch(await openArchive(directory));
  assert.equal(await work(async (path, init?) => (await fetch(site.origin + path, init)).text()), wanted);
  const [seen, fetched] = await session(site, directory, {}, work);
  assert.equal(seen, wanted);
  return fetched;
}

for (const redirect of ["follow", "manual"]) {
  test(`the redirect of a POST leads to its own result, in this run and in later ones (${redirect})`, async () => {
    let query = "";
    await using site = await serve(({ url, body }, response) => {
      if (url === "/results") return response.end(query);
      query = body;
      response.writeHead(303, { location: "/results" }).end();
    });
    const directory = directoryWith();
    for (const queries of ["abcdefa", "gb", "cga"]) {
      const work = async (get) => {
        let results = "";
        for (const body of queries)
          results += (await get("/search", { method: "POST", body, redirect })) || (await get("/results"));
        return results;
      };
      assert.equal(await sameEachTime(site, work, queries, directory), []);
    }
  });
}

test("replay repeats an answer where the run that recorded it did", async () => {
  await using site = await serve(({ headers }, response) => response.end(headers.authorization));
  for (const users of [
    ["ann", "bob", "ann"],
    ["ann", "ann", "bob"],
  ]) {
    const work = async (get) => {
      const seen = [];
      for (const authorization of users) seen.push(await get("/me", { headers: { authorization } }));
      return seen;
    };
    assert.equal(await sameEachTime(site, work, users), []);
  }
  await using counter = await serve((_, response) => response.end(`${counter.requests.length}`));
  const directory = directoryWith();
  const work = async (get) => [await get("/"), await get("/"), await get("/", { cache: "no-store" }), await get("/")];
  const [live] = await session(counter, directory, {}, work);
  const fetch = replayFetch(await openArchive(directory));
  const replayed = await work(async (path, init?) => (await fetch(counter.origin + path, init)).text());
  assert.equal([live, replayed], Array(2).fill(["1", "1", "2", "2"]));
});

test("a call starts again when its stored redirect leads to what cannot be fetched alone", async () => {
  for (const [location, init] of [
    ["/file?X-Amz-Signature=0123456789abcdef", () => ({})],
    ["/file", () => ({ method: "POST", body: streamOf([bytes("form")]), duplex: "half" })],
  ]) {
    let status = 503;
    await using site = await serve(({ url }, response) =>
      url === "/start" ? response.writeHead(303, { location }).end() : response.writeHead(status).end(`${status}`),
    );
    const directory = directoryWith();
    const run = () => session(site, directory, {}, (get) => get("/start", init()));
    await run();
    status = 200;
    const [[mended, fetched], again] = [await run(), await run()];
    assert.equal(
      [mended, fetched.map(({ url, body }) => url + body), again],
      ["200", [init().body ? "/startform" : "/start", location], ["200", []]],
    );
  }
});

test("a streamed upload, and what another client has recorded, are not fetched again", async () => {
  await using site = await serve(({ body }, response) => response.end(body));
  const directory = directoryWith();
  const upload = (get) => get("/", { method: "POST", body: streamOf([bytes("a")]), duplex: "half" });
  assert.equal(await sameEachTime(site, upload, "a", directory), []);
  await using archive = await createArchive(directory, { replay: "missing", proxy: false });
  const url = `${site.origin}/given`;
  await archive.record({
    request: { url },
    response: { status: 200, headers: { "content-encoding": "gzip" }, body: gzip("given") },
  });
  assert.equal([await (await archive.fetch(url)).text(), site.requests], ["given", []]);
});

test.run();
