import { test } from "uvu";
import * as assert from "uvu/assert";
import { recordFromResponse, recordingFetch, verifyRecord, WarcWriter } from "warc-streams";
import { encodeZstdFrame } from "../../src/platform/zstd.ts";
import {
  bytes,
  fails,
  gzip,
  inBrowser,
  MiB,
  memoryWriter,
  ORIGIN,
  PAGE,
  readAll,
  sameBytes,
  sleep,
  streamOf,
  text,
} from "../support/archives.ts";

const outsideBrowsers = inBrowser ? () => {} : test;

/** Runs `use` with a recording fetch, and gives what was archived. */
async function recorded(use, options?, closeOptions?) {
  const { writer, finish } = memoryWriter({ compression: "none" });
  const recording = recordingFetch(writer, options);
  await use((path, init) => recording(typeof path === "string" ? new URL(path, ORIGIN) : path, init));
  const file = await finish(closeOptions);
  const records = await readAll(file);
  for (const one of records) assert.equal([(await verifyRecord(one)).ok, one.warnings], [true, []]);
  const ofType = (type) => records.filter((one) => one.type === type);
  return { file: text(file), records, requests: ofType("request"), responses: ofType("response") };
}

test("an exchange is a linked request and response, and the caller gets what fetch gives", async () => {
  const { records } = await recorded(async (fetch) => {
    const response = await fetch("/page#top");
    assert.equal(
      [response.status, response.ok, response.url, response.redirected],
      [200, true, `${ORIGIN}/page`, false],
    );
    assert.equal(
      [await response.clone().text(), response.clone().url, await response.text()],
      [PAGE, `${ORIGIN}/page`, PAGE],
    );
  });
  const [request, response] = records;
  assert.equal(
    [request.http.method, request.http.target, request.url, await response.body.text()],
    ["GET", "/page", `${ORIGIN}/page`, PAGE],
  );
  assert.equal(
    [request.headers.get("warc-concurrent-to"), response.headers.get("warc-concurrent-to")],
    [response.id, request.id],
  );
  assert.equal(request.date, response.date);
});

test("a body reads back decoded, whatever the runtime decoded", async () => {
  for (const coding of ["gzip", "deflate", "br", "zstd"]) {
    const { responses } = await recorded((fetch) => fetch(`/coded/${coding}`));
    assert.is(await responses[0].body.text(), PAGE, coding);
    assert.is(await (await recordFromResponse(await fetch(`${ORIGIN}/coded/${coding}`))).body.text(), PAGE, coding);
  }
  const undecoded = new Response(await encodeZstdFrame(bytes(PAGE)), { headers: { "content-encoding": "zstd" } });
  assert.is(await (await recordFromResponse(undecoded, { url: ORIGIN })).body.text(), PAGE);
  const { responses } = await recorded((fetch) => fetch("/gzipped-file"));
  sameBytes((await responses[0].body.bytes()).subarray(0, 3), gzip("").subarray(0, 3));
});

test("an unread or cancelled response is archived whole", async () => {
  const { responses } = await recorded(async (fetch) => {
    await fetch(`/bytes/${18 * MiB}`);
    await (await fetch(`/bytes/${MiB}`)).body.cancel();
  });
  assert.equal((await Promise.all(responses.map(async ({ body }) => (await body.bytes()).length))).sort(), [
    MiB,
    18 * MiB,
  ]);
});

test("a large response can be read after the writer has closed", async () => {
  let response;
  await recorded(async (fetch) => {
    response = await fetch(`/bytes/${18 * MiB}`);
  });
  assert.is((await response.arrayBuffer()).byteLength, 18 * MiB);
});

test("request bodies are sent and stored", async () => {
  const form = new FormData();
  form.set("field", "value");
  const posts = [
    ["/echo", { method: "POST", body: "plain" }],
    ["/echo", { method: "PUT", body: form }],
    [new Request(`${ORIGIN}/echo`, { method: "POST", body: new URLSearchParams("a=1") })],
  ];
  if (!inBrowser)
    posts.push(["/echo", { method: "POST", body: streamOf([bytes("str"), bytes("eam")]), duplex: "half" }]);
  for (const post of posts) {
    let seen;
    const { requests } = await recorded(async (fetch) => {
      seen = await (await fetch(...post)).json();
    });
    assert.ok(seen.body.length > 2);
    assert.equal(
      [await requests[0].body.text(), requests[0].http.headers.get("content-type")],
      [seen.body, seen.headers["content-type"]],
    );
  }
});

test("HEAD, 204, 304 and 999 work as they do with fetch", async () => {
  const { responses } = await recorded(async (fetch) => {
    assert.is(await (await fetch("/page", { method: "HEAD" })).text(), "");
    for (const status of [204, 304, 999]) assert.is((await fetch(`/status/${status}`)).status, status);
  });
  assert.equal(responses.map(({ http }) => http.status).sort(), [200, 204, 304, 999]);
  assert.is(responses.find(({ http }) => http.status === 200).http.headers.get("content-length"), `${PAGE.length}`);
});

test("redirects are followed, and every hop that the runtime shows is stored", async () => {
  const { records } = await recorded(async (fetch) => {
    const response = await fetch("/redirect/307?to=/redirect/302%3Fto=/echo", { method: "POST", body: "x" });
    assert.equal([response.url, response.redirected, (await response.json()).method], [`${ORIGIN}/echo`, true, "GET"]);
  });
  assert.equal(
    records.map(({ http }) => http.method ?? http.status),
    inBrowser ? ["POST", 302, "GET", 200] : ["POST", 307, "POST", 302, "GET", 200],
  );
});

outsideBrowsers("redirect modes and loops behave as in fetch", async () => {
  await recorded(async (fetch) => {
    assert.is((await fetch("/redirect/301?to=/page", { redirect: "manual" })).status, 301);
    assert.instance(await fails(fetch("/redirect/301?to=/page", { redirect: "error" })), TypeError);
    assert.instance(await fails(fetch("/redirect/301")), TypeError);
    assert.instance(await fails(fetch("/redirect/301?to=data:,x")), TypeError);
  });
});

test("no credential reaches the archive unless asked", async () => {
  const headers = {
    authorization: "s3cret-1",
    "x-api-key": "s3cret-2",
    "x-auth-token": "s3cret-3",
    cookie: "s3cret-4",
    "x-mine": "private",
  };
  const send = (fetch) => fetch("/page", { headers });
  const { file, requests } = await recorded(send);
  assert.not.match(file, "s3cret");
  assert.match(requests[0].headers.get("warc-redacted"), "authorization");
  assert.not.match((await recorded(send, { redact: [/^x-mine/, "X-Route"] })).file, /private|x-route: /);
  assert.equal((await recorded(send, { keepCredentials: ["X-Api-Key"] })).file.match(/s3cret-\d/g), ["s3cret-2"]);
  assert.match((await recorded(send, { keepCredentials: true })).file, "s3cret-1");
  assert.is(
    (await recordFromResponse(new Response("x"), { url: "http://me:s3cret@example.com/" })).url,
    "http://example.com/",
  );
});

test("a body that ends early is stored as truncated, and fails for the caller", async () => {
  const aborting = async (fetch) => {
    const stop = new AbortController();
    const response = await fetch("/stall", { signal: stop.signal });
    await sleep(150);
    stop.abort();
    return response;
  };
  const cases = [
    ["disconnect", (fetch) => fetch("/drop")],
    ["time", (fetch) => fetch("/stall"), { timeout: 400 }],
    ["length", (fetch) => fetch("/page"), { maxBodySize: 100 }],
    ["unspecified", aborting],
  ];
  for (const [reason, send, options] of cases) {
    const { responses } = await recorded(async (fetch) => fails((await send(fetch)).text()), options);
    assert.equal(
      [responses[0].headers.get("warc-truncated"), await responses[0].body.text()],
      [reason, PAGE.slice(0, options?.maxBodySize)],
    );
  }
  const dropped = await recordFromResponse(await fetch(`${ORIGIN}/drop`));
  assert.equal(
    [dropped.headers.get("warc-truncated"), dropped.http.headers.get("content-length")],
    ["disconnect", "100000"],
  );
});

test("close({ signal }) truncates what remains", async () => {
  const stop = new AbortController();
  const stall = (fetch) => fetch("/stall").then(() => setTimeout(() => stop.abort(), 150));
  const { responses } = await recorded(stall, {}, { signal: stop.signal });
  assert.equal([responses[0].headers.get("warc-truncated"), await responses[0].body.text()], ["unspecified", PAGE]);
});

test("close waits for a request that has no response yet, and refuses later ones", async () => {
  let later;
  const { records } = await recorded((fetch) => {
    later = fetch;
    fetch("/page");
  });
  assert.is(records.length, 2);
  await fails(later("/page"), "closed");
});

test("a failed write rejects the body, later fetches and close", async () => {
  const writer = new WarcWriter(new WritableStream({ write: () => Promise.reject(new Error("full")) }));
  const fetch = recordingFetch(writer);
  await fails((await fetch(`${ORIGIN}/page`)).text());
  assert.is((await fails(writer.close())).message, "full");
  assert.is((await fails(fetch(`${ORIGIN}/page`))).message, "full");
});

test("a request is stored with the headers that the runtime is known to add, and a response with its protocol", async () => {
  let received;
  const { records } = await recorded(async (fetch) => {
    const answers = await Promise.all(["a", "b"].map((name) => fetch("/echo", { headers: { "x-name": name } })));
    received = await Promise.all(answers.map(async (answer) => (await answer.json()).headers));
  });
  const isNode = globalThis.process?.getBuiltinModule && !("Deno" in globalThis);
  for (const request of records.filter(({ type }) => type === "request")) {
    const stored = new Headers(request.http.headers);
    const sent = received.find((headers) => headers["x-name"] === stored.get("x-name"));
    for (const [name, value] of stored) assert.is(value, sent[name], name);
    if (isNode)
      assert.equal(
        [...stored.keys()],
        Object.keys(sent)
          .filter((name) => name !== "connection")
          .sort(),
      );
    else if (inBrowser || "Deno" in globalThis) assert.ok(stored.has("user-agent"));
  }
  if (isNode) assert.is(records.at(-1).headers.get("warc-protocol"), "http/1.1");
});

test.run();
