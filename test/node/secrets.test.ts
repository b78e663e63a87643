import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { gunzipSync, gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { recordingFetch, replayFetch } from "warc-streams";
import { createArchive, openArchive, prune } from "warc-streams/node";
import { fails } from "../support/archives.ts";
import { directoryWith, recordsIn, warcStreams } from "../support/command.ts";
import { serve } from "../support/http-server.ts";

/** Every secret has this in it, in any case, and nothing else does. */
const MARK = /zq[a-z]+\d-0123/gi;
const secret = (name, version = 1) => `zq${name}${version}-0123456789abcdef`;

function site({ address, body, headers }, response) {
  const json = (value, more = {}) =>
    response
      .writeHead(200, { "content-type": "application/json", "content-encoding": "gzip", ...more })
      .end(gzipSync(JSON.stringify(value)));
  if (address.pathname === "/login") {
    const cookies = [`hidden=${secret("httponly")}; HttpOnly`, `PHPSESSID=${secret("session")}`, "theme=dark"];
    return json(
      { user: "ann", auth: { access_token: secret("access"), token: secret("bare") } },
      { "set-cookie": cookies, "x-auth-token": secret("issued"), "x-next-token": "next-7" },
    );
  }
  if (address.pathname === "/download")
    return response.writeHead(302, { location: `/file?X-Amz-Signature=${secret("signature")}&part=1` }).end();
  const page = address.searchParams.get("page_token") ?? headers["x-page-token"];
  json({ path: address.pathname, page, size: body.length > 0, next_page_token: "next-8" });
}

async function scrape(fetch, origin, version) {
  const own = (name) => secret(name, version);
  const read = async (path, init?) => (await fetch(origin + path, init)).json();
  const form = new FormData();
  form.set("note", "hello");
  form.set("client_secret", own("multipart"));
  const login = await read("/login", {
    method: "POST",
    body: new URLSearchParams({ user: "ann", password: own("form"), _csrf: own("csrf") }),
  });
  const headers = {
    authorization: `Bearer ${login.auth.access_token}`,
    "x-master-key": own("header"),
    cookie: `a=${own("cookie")}`,
    referer: `${origin}/?api_key=${own("referer")}`,
  };
  return {
    login,
    pages: [
      await read(`/items?api_key=${own("query")}&page_token=p1`, { headers }),
      await read(`/items?api_key=${own("query")}&page_token=p2`, { headers }),
      await read("/paged", { headers: { ...headers, "x-page-token": "h1" } }),
      await read(`/reused?t=${login.auth.token}`),
      await read("/json", {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ a: [{ b: { refresh_token: own("json") } }] }),
      }),
      await read("/multipart", { method: "POST", body: form }),
      await read(`/custom?pin=${own("custom")}`),
      await read("/download"),
    ],
  };
}

function textOf(directory) {
  const files = readdirSync(directory).map((name) => [name, readFileSync(join(directory, name))]);
  return files
    .map(([name, content]) => (name.endsWith(".gz") ? gunzipSync(content) : content).toString("latin1"))
    .join();
}

test("no secret reaches a file or a message, and the archive replays with rotated values", async () => {
  await using server = await serve(site);
  const { origin } = server;
  for (const way of ["encoded", "wire", "decoded", "recordingFetch"]) {
    const directory = directoryWith();
    const options = { redact: ["pin"], proxy: false };
    const archive = await createArchive(directory, {
      ...options,
      fidelity: way === "recordingFetch" ? undefined : way,
    });
    const live = await scrape(way === "recordingFetch" ? recordingFetch(archive, options) : archive.fetch, origin, 1);
    await archive.close();
    assert.is(live.login.auth.access_token, secret("access"));
    assert.match(server.requests.findLast(({ url }) => url === "/login").body, secret("form"));

    const replay = replayFetch(await openArchive(directory));
    const replayed = await scrape(replay, origin, 2);
    assert.equal(
      replayed,
      { ...live, login: { user: "ann", auth: { access_token: "REDACTED", token: "REDACTED" } } },
      way,
    );
    const misses = [
      await fails(replay(`${origin}/items?api_key=${secret("miss")}&page_token=p3`), "not-archived"),
      await fails(replay(`${origin}/custom?pin=${secret("miss")}&more=1`), "not-archived"),
    ];
    const records = await recordsIn(directory);
    assert.equal(records[0].headers.get("warc-redacted").split(", "), ["password", "_csrf"]);
    const bodies = await Promise.all(records.map((record) => record.body.text()));
    const commands = ["check .", "cdx . --post-append", "wacz . -o all.wacz"];
    const printed = [];
    for (const command of way === "encoded" ? commands : commands.slice(0, 1)) {
      const { code, out, err } = await warcStreams(directory, command);
      assert.is(code, 0, out + err);
      printed.push(out, err);
    }
    const everything = [textOf(directory), bodies, printed, misses.map(({ stack }) => stack)].join();
    assert.equal(everything.match(MARK), null, way);
    for (const kept of ["theme=dark", "next-7", "next-8", "page_token=p2", ": h1"]) assert.match(everything, kept);
  }
});

test("the command shows no secret, and resume and prune know a URL by its rotated key", async () => {
  await using server = await serve(({ url }, response) =>
    response.writeHead(/missing/.test(url) ? 404 : /broken/.test(url) ? 500 : 200).end("x"),
  );
  const directory = directoryWith();
  const urls = (version) =>
    ["page", "missing", "broken"].map(
      (name) => `${server.origin}/${name}?api_key=${secret("key", version)}&pin=${secret("pin", version)}`,
    );
  const run = (version) =>
    warcStreams(directory, [
      "fetch",
      ...urls(version),
      "-o",
      ".",
      "--resume",
      "--retries",
      "0",
      "--redact",
      "pin",
      "-H",
      `X-Master-Key: ${secret("header")}`,
    ]);
  const [first, second] = [await run(1), await run(2)];
  assert.match(second.err, "1 failed, 2 already there");
  assert.equal([textOf(directory), first.err, second.err].join().match(MARK), null);
  assert.ok(await (await openArchive(directory)).get(urls(3)[0]));
  await prune(directory, { urls: urls(3)[0] });
  assert.is(await (await openArchive(directory)).get(urls(1)[0]), undefined);
});

test("keepCredentials stores every byte, and such an archive answers both true and rotated values", async () => {
  await using server = await serve(site);
  const directory = directoryWith();
  const archive = await createArchive(directory, { keepCredentials: true, proxy: false });
  const live = await scrape(archive.fetch, server.origin, 1);
  await archive.close();
  for (const name of ["form", "header", "query", "session", "signature"]) assert.match(textOf(directory), secret(name));
  assert.equal(await scrape(replayFetch(await openArchive(directory)), server.origin, 1), live);
  assert.equal(await scrape(replayFetch(await openArchive(directory), { redact: ["pin"] }), server.origin, 2), live);
  const miss = await fails(replayFetch(await openArchive(directory))(`${server.origin}/items?page_token=p9`));
  assert.equal(miss.message.match(MARK), null);
});

test("a replayed placeholder is never sent to a server", async () => {
  await using server = await serve(site);
  const directory = directoryWith();
  const login = (fetch, cache?) =>
    fetch(`${server.origin}/login`, { method: "POST", body: "password=x", cache }).then((answer) => answer.json());
  const run = async (work) => {
    await using archive = await createArchive(directory, { replay: "missing", proxy: false });
    return await work(archive.fetch);
  };
  await run(login);
  const page = (cache?) => async (fetch) =>
    fetch(`${server.origin}/new`, {
      headers: { authorization: `Bearer ${(await login(fetch, cache)).auth.access_token}` },
    });
  assert.match((await fails(run(page()), "not-archived")).message, "no-store");
  await run(page("no-store"));
  assert.equal(server.requests.map(({ headers }) => headers.authorization).filter(Boolean), [
    `Bearer ${secret("access")}`,
  ]);
});

test("only a login's answer loses a plain token, which is then known by its value", async () => {
  await using server = await serve(({ address: { pathname, href } }, response) => {
    const answers = {
      "/lookup": { token: "0x0123456789abcdef01", continuation: { token: "page-0123456789abcdef" } },
      "/oauth/token": {
        access: secret("access"),
        refreshJwt: secret("refresh"),
        key: secret("key"),
        paging: { token: "kept" },
      },
      "/feed": { next: `${href}&after=2` },
    };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answers[pathname] ?? {}));
  });
  async function scrapeAll(fetch) {
    const read = async (path, body?) =>
      (await fetch(server.origin + path, { method: body ? "POST" : "GET", body })).json();
    const data = await read("/lookup", `api_key=${secret("api")}&csrf_token=${secret("csrf")}`);
    const login = await read("/oauth/token", "grant_type=authorization_code");
    await read(`/s/${login.key}/me;jsessionid=${secret("session")}`);
    await read((await read(`/feed?access_token=${secret("feed")}`)).next.replace(server.origin, ""));
    await read("/tx?signature=public");
    return [data, login.paging];
  }
  const directory = directoryWith();
  const archive = await createArchive(directory, { proxy: false });
  const live = await scrapeAll(archive.fetch).finally(() => archive.close());
  assert.equal(
    [await scrapeAll(replayFetch(await openArchive(directory))), textOf(directory).match(MARK)],
    [live, null],
  );
  assert.match(textOf(directory), "signature=public");
});

test("a token is not stored from behind a redirect, after a prefix, or in a trailer on the wire", async () => {
  const token = JSON.stringify({ access_token: secret("access") });
  await using server = await serve(({ url }, response) => {
    if (url === "/form") return response.writeHead(303, { location: "/done" }).end();
    if (url !== "/trailer")
      return response.setHeader("content-type", "application/json").end(url === "/done" ? token : `)]}'\n${token}`);
    response.write("page");
    response.addTrailers({ "x-auth-token": secret("trailer") });
    response.end();
  });
  for (const options of [{ fidelity: "wire", proxy: false }, { fetch }]) {
    const directory = directoryWith();
    const archive = await createArchive(directory, { ...options, compression: "none" });
    const login = { method: "POST", body: new URLSearchParams({ password: secret("password") }) };
    for (const path of ["/form", "/prefixed", "/trailer"])
      await (await archive.fetch(server.origin + path, login)).text();
    await archive.close();
    for (const name of readdirSync(directory))
      assert.is(readFileSync(join(directory, name), "latin1").match(MARK), null);
    assert.is(
      await (await replayFetch(await openArchive(directory))(`${server.origin}/trailer`, login)).text(),
      "page",
    );
  }
});

test("a request that cannot be made is refused without its secrets", async () => {
  await using archive = await createArchive(directoryWith());
  for (const fetch of [archive.fetch, replayFetch(await openArchive(directoryWith()))]) {
    for (const [url, init] of [
      [`http://ann:${secret("password")}@127.0.0.1:1/`],
      [`/relative?api_key=${secret("key")}`],
      ["http://127.0.0.1:1/", { headers: { authorization: `Bearer\n${secret("bearer")}` } }],
    ]) {
      const error = await fetch(url, init).catch((reason) => reason);
      assert.equal([error instanceof Error, inspect(error).match(MARK)], [true, null]);
    }
  }
});

test.run();
