import { zipSync } from "fflate";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { openArchive, replayFetch } from "warc-streams";
import { readHar } from "warc-streams/content";
import { bytes, collect, fails, gzip, text, written } from "../support/archives.ts";

const pairs = (headers = {}) => Object.entries(headers).map(([name, value]) => ({ name, value }));
const entry = (second, path, content, { request = {}, sent = {}, status = 200, headers = {} } = {}) => ({
  startedDateTime: `2024-05-31T14:00:0${second}.000+02:00`,
  serverIPAddress: "[2001:db8::1]",
  request: { method: "GET", url: `https://example.com${path}`, headers: pairs({ ":path": path, ...sent }), ...request },
  response: { status, statusText: "", httpVersion: "http/2.0", headers: pairs(headers), content },
});
const harOf = (...entries) => new TextEncoder().encode(JSON.stringify({ log: { entries } }, null, 2));
const login = (password) => JSON.stringify({ user: "ann", password });
const JSON_TYPE = { "content-type": "application/json" };

const HAR = harOf(
  entry(2, "/poll", { text: "done" }),
  entry(1, "/poll", { text: "busy" }),
  entry(
    3,
    "/login",
    { text: '{"access_token":"s3cret"}' },
    {
      request: { method: "POST", postData: { text: login("s3cret") } },
      sent: { ...JSON_TYPE, cookie: "sid=s3cret" },
      headers: { ...JSON_TYPE, "set-cookie": "theme=dark\nsid=s3cret; HttpOnly" },
    },
  ),
  entry(4, "/old?api_key=s3cret", { size: 0 }, { status: 302, headers: { location: "/page" } }),
  entry(
    5,
    "/page",
    { text: "café" },
    { headers: { "content-type": "text/html; charset=latin1", "content-encoding": "br", "content-length": "3" } },
  ),
  entry(6, "/picture", { text: btoa("\x89\0\xff"), encoding: "base64" }),
  entry(7, "/cached", { text: "kept" }, { status: 304, sent: { "if-none-match": "1" } }),
  entry(
    8,
    "/form",
    { text: "sent" },
    {
      request: {
        method: "POST",
        postData: { mimeType: "application/x-www-form-urlencoded", params: pairs({ q: "a b" }) },
      },
    },
  ),
  entry(9, "/unsaved", { size: 500 }),
  entry(9, "/blocked", {}, { status: 0 }),
);

test("a HAR becomes records that replay, with no secret in them", async () => {
  const told = [];
  const records = await collect(readHar(HAR, { onIncomplete: (url) => told.push(url) }));
  const file = await written(records, { compression: "none" });
  assert.not.match(text(file), "s3cret");
  const archive = await openArchive(file);
  const fetch = replayFetch(archive);
  const get = async (path, init?) => (await fetch(`https://example.com${path}`, init)).text();
  assert.equal(
    [await get("/poll"), await get("/poll"), await get("/old?api_key=new"), await get("/cached")],
    ["busy", "done", "café", "kept"],
  );
  assert.is(
    await get("/login", { method: "POST", headers: JSON_TYPE, body: login("new") }),
    '{"access_token":"REDACTED"}',
  );
  assert.is(await get("/form", { method: "POST", body: new URLSearchParams({ q: "a b" }) }), "sent");
  assert.is(text(await (await archive.get("https://example.com/picture")).body.bytes()), "\x89\0\xff");
  assert.equal(
    [told, records.at(-1).headers.get("warc-truncated")],
    [["https://example.com/unsaved", "https://example.com/blocked"], "unspecified"],
  );
  assert.equal(
    ["warc-date", "warc-ip-address", "warc-protocol"].map((name) => records[2].headers.get(name)),
    ["2024-05-31T12:00:01.000Z", "2001:db8::1", "h2"],
  );
});

test("a HAR as people save it gives what a clean one does", async () => {
  const blocksOf = async (har) =>
    Promise.all((await collect(readHar(har))).map(async ({ block }) => text(await block.bytes())));
  const utf16 = Array.from(new TextDecoder().decode(HAR), (character) => `${character}\0`).join("");
  for (const saved of [
    bytes("\xef\xbb\xbf\r\n", text(HAR).replaceAll("\n", "\r\n\r\n")),
    bytes("\xff\xfe", utf16),
    gzip(HAR),
  ])
    assert.equal(await blocksOf(saved), await blocksOf(HAR));
});

test("what is no HAR, or too large, is refused with the cause", async () => {
  for (const wrong of [
    HAR.subarray(0, 900),
    bytes("{}"),
    bytes("<html>"),
    harOf({}),
    harOf({ ...entry(1, "/", {}), startedDateTime: "" }),
  ])
    await fails(collect(readHar(wrong)), "not-archive");
  const gigabyte = {
    size: async () => 1e9,
    async *chunks(_, end) {
      assert.ok(end < 100);
      yield bytes('{"log"');
    },
  };
  await fails(collect(readHar(gigabyte)), "limit");
});

const post = (second, path, length, postData, answer, more = {}) =>
  entry(second, path, answer, { request: { method: "POST", postData }, sent: { "content-length": length }, ...more });

test("a request whose body the browser did not save is named and marked, and answers no other", async () => {
  const moved = post(4, "/moved", "3", { text: "a=1" }, {}, { status: 307, headers: { location: "/again" } });
  const har = harOf(
    post(1, "/blob", "3", undefined, { text: "x" }),
    post(2, "/bytes", "4", { text: "", params: [] }, { text: "x" }),
    post(3, "/mangled", "3", { text: "\b\ufffd\x01" }, { text: "x" }),
    { ...moved, response: { ...moved.response, redirectURL: "https://example.com/again" } },
    post(5, "/again", "3", { text: "" }, { text: "got a=1" }),
  );
  const told = [];
  const records = await collect(readHar(har, { onIncomplete: (url) => told.push(url) }));
  const lacking = ["blob", "bytes", "mangled"].map((name) => `https://example.com/${name}`);
  const marked = records.filter(({ type, headers }) => type === "request" && headers.has("warc-truncated"));
  assert.equal([told, marked.map(({ url }) => url)], [lacking, lacking]);
  const fetch = replayFetch(await openArchive(await written(records)));
  assert.is(await (await fetch("https://example.com/moved", { method: "POST", body: "a=1" })).text(), "got a=1");
  await fails(fetch(lacking[0], { method: "POST" }), "not-archived");
});

test("Playwright's attached bodies are read, and no other file", async () => {
  const [sent, page] = ["a", "b"].map((digit) => `${digit.repeat(40)}.bin`);
  const har = harOf(
    post(1, "/page", "2", { text: "", _file: sent }, { mimeType: "text/html; charset=latin1", _file: page }),
    entry(2, "/theft", { size: 6, _file: "key.pem" }),
  );
  const files = { [sent]: bytes("\0\xff"), [page]: bytes("caf\xc3\xa9"), "key.pem": bytes("s3cret") };
  const records = await collect(readHar(zipSync({ "har.har": har, ...files })));
  assert.equal(
    [text(await records[1].body.bytes()), await records[2].body.text(), await records[4].body.text()],
    ["\0\xff", "café", ""],
  );
});

test.run();
