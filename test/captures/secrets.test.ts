import { test } from "uvu";
import * as assert from "uvu/assert";
import { redactBody } from "../../src/captures/secrets/body.ts";
import { isCredential } from "../../src/captures/secrets/names.ts";
import { Redactor } from "../../src/captures/secrets/redactor.ts";
import { Spool } from "../../src/io/bodies/spool.ts";
import { MemoryStore } from "../../src/io/bodies/store.ts";
import { bytes, collect, gzip, MiB, text } from "../support/archives.ts";

const redactor = new Redactor();
const hides = (name) => redactor.url(`/?a=1&${name}=v`) !== `/?a=1&${name}=v`;

test("parameters are secrets by narrow names, in any spelling", () => {
  const secret =
    `password passwd pwd user%5Bpassword%5D password[first] ctl00$txtPassword new_password2 api_key apiKey APIKEY
    x-api-key client_secret access_token refreshToken id_token csrf_token _csrf csrfmiddlewaretoken authenticity_token
    __RequestVerificationToken X-Amz-Signature X-Amz-Security-Token X-Goog-Signature Signature sig`.split(/\s+/);
  const plain =
    `key token page_token pageToken next_token continuationToken cursor keyword compass passenger bypass pass author
    secretary signature_dish show_password password_policy valid_token sort_key q`.split(/\s+/);
  assert.equal([secret.filter((name) => !hides(name)), plain.filter(hides)], [[], []]);
});

test("request headers that end in key, token or secret are credentials, but for paging and idempotency", () => {
  const secret = "x-master-key x-rapidapi-key x-vault-token x-clientsecret authorization cookie x-csrf-token".split(
    " ",
  );
  const plain = "x-page-token x-next-token x-continuation-token idempotency-key x-amz-next-token accept".split(" ");
  assert.equal([secret.filter((name) => !isCredential(name)), plain.filter(isCredential)], [[], []]);
});

test("only the value changes, at any depth and inside other values", () => {
  for (const [given, expected] of [
    [
      '{ "a": [{"password" : "x\\"y", "n": 1e400}], "pin": 1 }',
      '{ "a": [{"password" : "REDACTED", "n": 1e400}], "pin": 1 }',
    ],
    [
      '{"password":{"old":"a","new":1234},"api_key":null}',
      '{"password":{"old":"REDACTED","new":"REDACTED"},"api_key":null}',
    ],
    ['{"to":"https://a.test/\\u20ac?api_key=k&b=1"}', '{"to":"https://a.test/\\u20AC?api_key=REDACTED&b=1"}'],
    ["user=a+b&pass=x&password=", "user=a+b&pass=REDACTED&password="],
    ["variables=%7B%22password%22%3A%22x%22%7D", "variables=%7B%22password%22%3A%22REDACTED%22%7D"],
    [
      '{"query":"mutation{in(user:\\"a\\", password: \\"x\\"){token}}"}',
      '{"query":"mutation{in(user:\\"a\\", password: \\"REDACTED\\"){token}}"}',
    ],
    ['{"password":"cut', '{"password":"REDACTED"'],
  ]) {
    assert.is(redactor.body(given, ""), expected);
    assert.is(redactor.body(expected, ""), expected);
  }
  assert.is(
    redactor.url("https://u:p@a.test/#access_token=t&state=s"),
    "https://a.test/#access_token=REDACTED&state=s",
  );
});

test("an answer loses its tokens, and keeps its data", () => {
  const data = '{"token":"ETH","password":"Passwort","next_page_token":"p2","list":[{"token":"a"}],"access_token":"t"}';
  assert.is(redactor.body(data, "", "answer"), data.replace('"t"}', '"REDACTED"}'));
  assert.is(redactor.body(data, "", "login"), data.replace('"t"}', '"REDACTED"}').replace("ETH", "REDACTED"));
});

test("keepCredentials and redact take names, for headers, cookies and parameters alike", () => {
  const custom = new Redactor({ keepCredentials: ["api_key", "sid"], redact: [/^pin/] });
  assert.is(custom.url("/?api_key=a&password=b&pin2=c"), "/?api_key=a&password=REDACTED&pin2=REDACTED");
  const lines = [
    "Pin: 1",
    "Set-Cookie: sid=a",
    "Set-Cookie: x=a; HttpOnly",
    "Set-Cookie: session=; Max-Age=0",
    "Set-Cookie: author=a",
  ];
  assert.equal(custom.headerLines(lines, false, new Set()), lines.slice(1).with(1, "Set-Cookie: x=REDACTED; HttpOnly"));
  assert.throws(() => new Redactor({ redact: "pin" }), /list of names/);
});

test("a secret is found anywhere in a large or compressed body", async () => {
  const filler = (size) => "x".repeat(size);
  const part = (name, value) => `--b\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${value}\r\n`;
  for (const size of [MiB - 60, MiB - 20, MiB - 3, 3 * MiB]) {
    for (const [contentType, make] of [
      [
        "multipart/form-data; boundary=b",
        (secret) => `${part("file", filler(size))}${part("password", secret)}${part("z", filler(MiB))}--b--`,
      ],
      ["application/json", (secret) => `{"a":["${filler(size)}"],"b":{"password":"${secret}"},"z":"${filler(MiB)}"}`],
      ["application/x-www-form-urlencoded", (secret) => `a=${filler(size)}&password=${secret}&z=${filler(MiB)}`],
    ]) {
      const layers = size === 3 * MiB ? ["gzip"] : [];
      const body = new MemoryStore(layers.length ? gzip(make("hunter2"), 1) : bytes(make("hunter2")));
      const result = await redactBody(redactor, { body, layers, contentType }, "body", new Set(), () => new Spool());
      assert.ok(
        text(bytes(...(await collect(result.chunks(0, result.size))))) === make("REDACTED"),
        `${contentType} ${size}`,
      );
    }
  }
});

test.run();
