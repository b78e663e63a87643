import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord, verifyRecord } from "warc-streams";
import { bytes, readAll, record, response, text } from "../support/archives.ts";

const verified = async (...parts) => verifyRecord((await readAll(response(...parts)))[0]);

test("digests are compared as bytes, in any spelling", async () => {
  const check = async (digest) =>
    (await verified("a", "", "abc", { fields: `WARC-Payload-Digest: ${digest}\r\n` })).payload.result;
  const right = [
    "sha1:VGMT4NSHA2AWVOR6EVYXQUGCNSONBWE5",
    "SHA-1:vgmt4nsha2awvor6evyxqugcnsonbwe5",
    "sha1:A9993E364706816ABA3E25717850C26C9CD0D89D",
    "sha1:qZk+NkcGgWq6PiVxeFDCbJzQ2J0=",
    "sha-256:ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0",
    "sha256:XJ4BNP4PAHH6UQKBIDPF3LRCEOYAGYNDSYLXVHFUCD7WD4QACWWQ====",
    "md5:900150983cd24fb0d6963f7d28e17f72",
    "md5:SAAVBGB42JH3BVUWH56SRYL7OI======",
    "sha512:3a81oZNherrMQXNJriBBMRLm+k6JqX6iCp7u5ktV05ohkpkqJ0/BqDa6PCOj/uu9RU1EI2Q86A4qmslPpUyknw==",
  ];
  for (const digest of right) assert.is(await check(digest), "passed", digest);
  assert.equal(
    [await check("sha1:AGMT4NSHA2AWVOR6EVYXQUGCNSONBWE5"), await check("sha1:short"), await check("blake9:abc")],
    ["failed", "failed", "unchecked"],
  );
});

test("a chunked payload passes under either convention, and says which", async () => {
  for (const [convention, digest] of [
    ["raw", "G775HZIMW5LWK7CYOI5L7HHTGZCQWVVO"],
    ["dechunked", "FKXGYNOJJ7H3IFO35FPUBC445EPOQRXN"],
  ]) {
    const { payload } = await verified(
      "a",
      "Transfer-Encoding: chunked\r\n",
      "5\r\nhello\r\n6\r\n world\r\n0\r\n\r\n",
      { fields: `WARC-Payload-Digest: sha1:${digest}\r\n` },
    );
    assert.equal(payload, { result: "passed", convention });
  }
});

test("fields are checked against the standard, and a bare revisit passes", async () => {
  const check = async (file) => verifyRecord((await readAll(file))[0]);
  assert.ok((await check(record("a", "", { type: "revisit" }))).ok);
  const odd = await check(
    record("a", "", { fields: "WARC-Filename: x\r\nWARC-IP-Address: here\r\nWARC-Type: resource\r\n" }),
  );
  assert.equal(
    [odd.ok, odd.problems.map(({ field }) => field)],
    [true, ["WARC-Filename", "WARC-IP-Address", "WARC-Type"]],
  );
  assert.not.ok((await check(bytes(text(record("a")).replace(/WARC-Date.*\r\n/, "")))).ok);
});

test("a writer's habit with digests is a warning that names it, and another wrong digest is still an error", async () => {
  const digestOf = (body) => createRecord({ type: "metadata", body }).headers.get("warc-block-digest");
  const block = "HTTP/1.1 200 OK\r\n\r\nhello";
  const check = async (type, field, body) => {
    const fields = `WARC-Profile: x:y\r\n${field}: ${digestOf(body)}\r\n`;
    const { ok, problems } = await verifyRecord((await readAll(record("a", block, { type, fields })))[0]);
    return [ok, ...problems.map(({ severity, message }) => `${severity} ${/Wget|warcio/.exec(message)}`)];
  };
  assert.equal(await check("revisit", "WARC-Block-Digest", ""), [true, "warning Wget"]);
  assert.equal(await check("response", "WARC-Payload-Digest", block), [true, "warning warcio"]);
  assert.equal(await check("response", "WARC-Block-Digest", ""), [false]);
  assert.equal(await check("revisit", "WARC-Block-Digest", "other"), [false]);
  assert.equal(await check("response", "WARC-Payload-Digest", "other"), [false]);
});

test.run();
