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

async function replayerOf(site, directory) {
  const fetch = replayFetch(await openArchive(directory));
  return async (path, init?) => (await fetch(site.origin + path, init)).text();
}

/** Checks that a first run, a second one and replay all give `wanted`, and says what the second one fetched. */
async function sameEachTime(site, work, wanted, directory = directoryWith(), options = {}) {
  assert.equal((await session(site, directory, options, work))[0], wanted);
  assert.equal(await work(await replayerOf(site, directory)), wanted);
  const [seen, fetched] = await session(site, directory, options, work);
  assert.equal(seen, wanted);
  return fetched;
}

/** A form whose result page shows the last query of that visitor. The result of "!" fails the first time. */
function serveForm() {
  const queries = new Map();
  let hasFailed = false;
  return serve(async ({ url, body, headers: { cookie } }, response) => {
    if (url === "/search") {
      queries.set(cookie, body);
      await sleep(body === "1" ? 30 : 0);
      return response.writeHead(303, { location: "/results" }).end();
    }
    const isFailure = queries.get(cookie) === "!" && !hasFailed;
    hasFailed ||= isFailure;
    response.writeHead(isFailure ? 503 : 200).end(isFailure ? "?" : (queries.get(cookie) ?? "-"));
  });
}

for (const redirect of ["follow", "manual"]) {
  const search = async (get, body, headers?) =>
    (await get("/search", { method: "POST", body, redirect, headers })) || get("/results", { headers });
  /** A dash stands for a plain visit to the result page. */
  const searchAll = (queries) => async (get) => {
    let results = "";
    for (const query of queries) results += await (query === "-" ? get("/results") : search(get, query));
    return results;
  };

  test(`the redirect of a POST leads to its own result, in this run and in later ones (${redirect})`, async () => {
    for (const options of [{}, { maxStale: 1e9 }]) {
      await using site = await serveForm();
      const directory = directoryWith();
      for (const queries of ["-", "-abcdefa", "ggb", "cga"])
        assert.equal(await sameEachTime(site, searchAll(queries), queries, directory, options), []);
    }
  });

  test(`a POST whose result failed is sent again, once (${redirect})`, async () => {
    for (const runs of [["a!!b"], ["a!b", "!"]]) {
      await using site = await serveForm();
      const directory = directoryWith();
      let seen = "";
      for (const queries of runs) seen += (await session(site, directory, {}, searchAll(queries)))[0];
      assert.is(seen, runs.join("").replace("!", "?"));
      assert.equal(await session(site, directory, {}, searchAll("!ab")), ["!ab", []]);
      assert.is((await searchAll("!!")(await replayerOf(site, directory))).at(-1), "!");
    }
  });

  test(`overlapping POSTs keep their results, and equal ones are sent once (${redirect})`, async () => {
    await using site = await serveForm();
    const work = (get) => Promise.all([..."123"].map((query) => search(get, query, { cookie: `visitor=${query}` })));
    await sameEachTime(site, work, [..."123"]);
    const plain = directoryWith();
    await session(site, plain, { replay: undefined }, work);
    assert.equal(await work(await replayerOf(site, plain)), [..."123"]);
    const [seen, fetched] = await session(site, directoryWith(), {}, (get) =>
      Promise.all([1, 2, 3].map(() => search(get, "a"))),
    );
    assert.equal([seen.join(""), fetched.length], ["aaa", 2]);
  });
}

test("the result of a replayed POST is not fetched without it", async () => {
  await using site = await serveForm();
  const directory = directoryWith();
  const post = (get, body) => get("/search", { method: "POST", body, redirect: "manual" });
  await session(site, directory, {}, (get) => post(get, "a"));
  await session(site, directory, {}, async (get) => {
    assert.is((await post(get, "b")) || (await get("/results")), "b");
    await post(get, "a");
    await fails(get("/results"), "not-archived");
    assert.is((await post(get, "a")) || (await get("/results")), "a");
  });
});

test("replay repeats an answer where the run that recorded it did", async () => {
  await using site = await serve(({ headers }, response) => response.end(headers.authorization));
  const asEach = (users) => async (get) => {
    let seen = "";
    for (const authorization of users) seen += await get("/me", { headers: { authorization } });
    return seen;
  };
  for (const options of [{}, { maxStale: 1e9 }]) {
    for (const runs of [["aba"], ["aaba"], ["a", "ab", "abcb"]]) {
      const directory = directoryWith();
      for (const users of runs) assert.equal(await sameEachTime(site, asEach(users), users, directory, options), []);
    }
  }
  await using counter = await serve((_, response) => response.end(`${counter.requests.length}`));
  const directory = directoryWith();
  const work = async (get) => [await get("/"), await get("/"), await get("/", { cache: "no-store" }), await get("/")];
  const [live] = await session(counter, directory, {}, work);
  const replayed = await work(await replayerOf(counter, directory));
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

test("clients that share one POST get its result, whatever cookies each has from it", async () => {
  await using site = await serve(({ url }, response) =>
    url === "/"
      ? response.writeHead(303, { location: "/done", "set-cookie": "session=1" }).end()
      : response.end("done"),
  );
  await using archive = await createArchive(directoryWith(), { replay: "missing", proxy: false });
  async function submit() {
    const { headers } = await archive.fetch(site.origin, { method: "POST", redirect: "manual" });
    return (await archive.fetch(`${site.origin}/done`, { headers: { cookie: headers.get("set-cookie") } })).text();
  }
  assert.equal([await Promise.all([submit(), submit()]), site.requests.length], [["done", "done"], 2]);
});

test.run();
