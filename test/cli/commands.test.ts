import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord } from "warc-streams";
import { openWacz } from "warc-streams/wacz";
import {
  bytes,
  collect,
  gzip,
  PAGE,
  read,
  record,
  response,
  sameBytes,
  sleep,
  text,
  upload,
  written,
} from "../support/archives.ts";
import { COMMAND, directoryWith, warcStreams } from "../support/command.ts";

const records = [
  record("a"),
  response("b", "Content-Type: text/html\r\nContent-Encoding: gzip\r\n", gzip(PAGE)),
  record("\x1b[31m\xc2\x9b"),
];
const members = records.map((one) => gzip(one));
const good = bytes(...members);
const damaged = good.map((byte, at) => (at === members[0].length + 60 ? ~byte : byte));
const setUp = () => directoryWith({ "good.warc.gz": good, "bad.gz": damaged, "page.html": "<html>" });
const shared = setUp();
const run = (args, options?) => warcStreams(shared, args, options);

test("every command has help with examples", async () => {
  const names = [...(await run("--help")).out.matchAll(/^ {2}(\w+) /gm)].map(([, name]) => name);
  assert.ok(names.length > 8);
  for (const name of names)
    assert.match((await run([name, "--help"])).out, new RegExp(`Examples:\n  warc-streams ${name} `));
});

test("wrong usage exits with 2, and a failure with 1, each with a plain message", async () => {
  const cases = [
    ["nope", 2, "no command"],
    ["ls", 2, "at least one input"],
    ["ls --nope x", 2, "--nope"],
    ["check --jobs 0 good.warc.gz", 2, "--jobs"],
    ["repair bad.gz", 2, "-o FILE"],
    ["recompress good.warc.gz x --compression lz4", 2, "lz4"],
    ["extract good.warc.gz --url x --at 1/2/2024", 2, "not a time"],
    ["ls missing.warc", 1, "missing.warc: no such file"],
    ["stats page.html", 1, "page.html: this is not a WARC"],
    ["extract good.warc.gz 3", 1, "no record starts here"],
    ["cdx good.warc.gz -o no/where", 1, "no such file"],
  ];
  for (const [args, code, message] of cases) {
    const result = await run(args);
    assert.equal(
      [result.code, result.out, result.err.includes(message), /\n\s+at /.test(result.err)],
      [code, "", true, false],
      `${args}: ${result.err}`,
    );
  }
});

test("ls reads a file, a directory, stdin and a URL, and escapes control characters", async () => {
  const table = await run("ls good.warc.gz");
  assert.match(
    table.lines[2],
    new RegExp(`^ +${members[0].length} +${members[1].length} +response +200 .* text/html +http://example.com/b$`),
  );
  for (const [args, options] of [["."], ["-", { input: good }], [`${await upload(good)}`]])
    assert.is((await run(`ls ${args}`, options)).out, table.out);
  const json = await run("ls --json good.warc.gz");
  assert.is(JSON.parse(json.lines[2]).url, "http://example.com/\x1b[31m\x9b");
  for (const { out } of [table, json, await run("index good.warc.gz"), await run("cdx --cdx11 good.warc.gz")])
    assert.not.match(out, /[\x1b\x9b]/);
  const cut = await run("ls --json bad.gz");
  assert.equal([cut.code, cut.lines.length], [1, 1]);
});

test("check names each problem, and goes on", async () => {
  assert.equal([(await run("check good.warc.gz")).code], [0]);
  const wrong = bytes(
    text(
      await written([createRecord({ type: "resource", url: "x:y", body: "right" })], { compression: "none" }),
    ).replace("right", "wrong"),
  );
  const { code, lines, err } = await run("check bad.gz none - good.warc.gz", { input: wrong });
  assert.equal(
    lines.map((line) => line.split(" ", 3).join(" ")).filter((line) => line.includes("error")),
    [
      `bad.gz:${members[0].length}: error: bad-gzip:`,
      "none: error: ENOENT:",
      "-:0: error: block-digest:",
      "-:0: error: payload-digest:",
    ],
  );
  assert.equal([code, err.split(";")[0].split(",")[0]], [1, "6 records in 4 files: 4 errors"]);
});

test("repair copies what it can and lists the loss", async () => {
  const directory = setUp();
  const { code, lines } = await warcStreams(directory, "repair bad.gz -o fixed.warc");
  assert.equal([code, lines.length, lines[0].includes(`${members[1].length} bytes lost`)], [1, 1, true]);
  sameBytes(readFileSync(join(directory, "fixed.warc")), bytes(records[0], records[2]));
  assert.is((await warcStreams(directory, "repair good.warc.gz -o copy.warc.gz")).code, 0);
});

test("recompress goes from whole-file gzip through zstd and gzip to plain, and changes nothing", async () => {
  const directory = directoryWith({ whole: gzip(bytes(...records)) });
  assert.match((await warcStreams(directory, "cdx whole")).err, "recompress");
  for (const step of ["whole a.warc.zst", "a.warc.zst b.warc.gz", "b.warc.gz c.warc"])
    assert.is((await warcStreams(directory, `recompress ${step}`)).code, 0);
  assert.ok((await read(readFileSync(join(directory, "a.warc.zst")))).records.every(({ offset }) => offset >= 0));
  sameBytes(readFileSync(join(directory, "c.warc")), bytes(...records));
});

test("an output file appears whole or not at all, and replaces nothing unasked", async () => {
  const directory = setUp();
  const before = readdirSync(directory);
  assert.is((await warcStreams(directory, "recompress bad.gz out.warc")).code, 1);
  assert.match((await warcStreams(directory, "recompress good.warc.gz page.html")).err, "--force");
  const child = spawn(COMMAND[0], [...COMMAND.slice(1), "recompress", "-", "out.warc"], { cwd: directory });
  child.stdin.write(good);
  while (readdirSync(directory).length === before.length) await sleep(10);
  child.kill("SIGINT");
  await once(child, "exit");
  assert.equal([readdirSync(directory), readFileSync(join(directory, "page.html"), "utf8")], [before, "<html>"]);
  assert.is((await warcStreams(directory, "recompress good.warc.gz page.html --force")).code, 0);
});

test("a closed pipe ends the command quietly", async () => {
  const directory = directoryWith({ many: bytes(...Array(20_000).fill(members[0])) });
  const child = spawn(COMMAND[0], [...COMMAND.slice(1), "ls", "many"], { cwd: directory });
  let errors = "";
  child.stderr.on("data", (data) => (errors += data));
  child.stdout.once("data", () => child.stdout.destroy());
  assert.equal([(await once(child, "close"))[0], errors], [0, ""]);
});

test("stats counts by type, status, MIME type and host", async () => {
  const { type, status, mime, host } = JSON.parse((await run("stats --json good.warc.gz")).out);
  assert.equal(
    [type.resource.records, status[200].records, mime["text/html"].bytes, host["example.com"].records],
    [2, 1, type.response.bytes, 3],
  );
  assert.match((await run("stats good.warc.gz")).out, /text\/html +1 /);
});

test("index prints warcio's lines", async () => {
  assert.is(
    (await run("index good.warc.gz")).lines[0],
    '{"offset": "0", "warc-type": "resource", "warc-target-uri": "http://example.com/a"}',
  );
  assert.is(
    (await run("index good.warc.gz -f length,http:status,http:content-type")).lines[1],
    `{"length": "${members[1].length}", "http:status": "200", "http:content-type": "text/html"}`,
  );
});

test("extract prints a record, its heads or its body, by offset or by URL, also from a WACZ", async () => {
  const directory = setUp();
  const extract = (args) => warcStreams(directory, `extract ${args}`);
  sameBytes((await extract(`good.warc.gz ${members[0].length}`)).bytes, records[1].subarray(0, -4));
  assert.match((await extract(`good.warc.gz ${members[0].length} --headers`)).out, /^WARC[\s\S]*gzip\r\n\r\n$/);
  assert.is((await warcStreams(directory, "wacz good.warc.gz -o a.wacz")).code, 0);
  for (const place of ["good.warc.gz", "a.wacz"])
    assert.is((await extract(`${place} --url http://example.com/b --at 2020 --payload`)).out, PAGE);
  assert.match((await extract(". --url https://example.com/b")).err, 'it has "http://example.com/b"');
  assert.is((await warcStreams(directory, "ls --json a.wacz")).lines.length, 3);
});

test("check gives one line for each kind of warning in a file, and all of them with -v", async () => {
  const bracketed = (name) => text(record(name)).replace(/http:\S+/, "<$&>");
  const wget = bytes(..."abcdefg".split("").map(bracketed), "\0\0");
  const directory = directoryWith({ "a.warc": wget, "b.warc": bytes(bracketed("h")) });
  const { code, lines } = await warcStreams(directory, "check a.warc b.warc");
  assert.is(code, 0);
  assert.equal(
    lines.map((line) => line.replace(/(warning: [\w-]+):[^[]*/, "$1 ")),
    [
      "a.warc:0: warning: bracketed-uri [7 in all; -v lists them]",
      `a.warc:${wget.length - 2}: warning: stray-bytes `,
      "b.warc:0: warning: bracketed-uri ",
    ],
  );
  assert.is((await warcStreams(directory, "check -v a.warc b.warc")).lines.length, 9);
});

test("wacz takes a main page and a list of pages, and check compares a WACZ with its manifest", async () => {
  const directory = directoryWith({
    "in.warc": bytes(...records),
    pages: '\ufeffMy pages\r\n\r\nhttp://example.com/a\r\n{"url": "http://example.com/b", "title": "Bee"}\r\n',
  });
  await warcStreams(directory, "wacz in.warc -o a.wacz --url http://example.com/b --pages pages");
  const zip = readFileSync(join(directory, "a.wacz"));
  assert.equal(
    (await collect((await openWacz(zip)).pages())).map(({ url, title }) => title ?? url),
    ["Bee", "http://example.com/a"],
  );
  assert.is((await warcStreams(directory, "check a.wacz")).code, 0);
  const { code, lines } = await warcStreams(
    directoryWith({ "b.wacz": bytes(text(zip).replace("body of a", "body of z")) }),
    "check b.wacz",
  );
  assert.equal([code, lines.at(-1)], [1, "b.wacz: error: bad-wacz: archive/in.warc: it does not match its hash"]);
});

test.run();
