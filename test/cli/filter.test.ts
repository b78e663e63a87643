import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bytes, gzip, read, record, response, sameBytes, upload } from "../support/archives.ts";
import { directoryWith, warcStreams } from "../support/command.ts";

const html = (name, body, options?) => response(name, "Content-Type: text/html\r\n", body, options);
const info = record("info", "a: b\r\n", { type: "warcinfo" });
const pages = [
  info,
  html("page1", "First"),
  html("page2", "Second page"),
  html("page1", "First again"),
  html("gone", "Gone", { line: "HTTP/1.1 404 Not Found" }),
  record("logo.png"),
  html("wall", "Access denied at 10:00:01"),
  html("fence", "Access denied at 10:00:02"),
];
const directory = directoryWith({ "in.warc": bytes(...pages) });

test("each flag drops what it names, and none is on by default", async () => {
  const cases = {
    "--compression none": "",
    "--unique-urls": "page1",
    "--similar-urls 2": "page1",
    "--drop-static": "logo.png",
    "--drop-static --static-suffixes=-png": "",
    "--static-suffixes +csv": "logo.png",
    "--include /page* --include *.png": "gone wall fence",
    "--exclude example.com --keep re:page|png": "gone wall fence",
    "--status 2xx": "gone",
    "--mime text/*": "logo.png",
    "--type response": "logo.png",
    "--size 5..20": "gone wall fence",
    "--from 2020-01-02 --to 2020": "",
    "--to 2019 --keep /page* --keep *.png": "gone wall fence",
    "--block-text DENIED": "wall fence",
    "--max-repeats 1": "fence",
  };
  for (const [flags, dropped] of Object.entries(cases)) {
    const { code, lines } = await warcStreams(directory, `filter in.warc --dry-run ${flags}`);
    assert.equal([code, lines.map((line) => /com\/(.*?): /.exec(line)[1]).join(" ")], [0, dropped], flags);
  }
});

test("the output is the kept records unchanged, and the report stays out of it", async () => {
  const flags = "--unique-urls --status 200 --drop-static --report --compression none";
  const { bytes: output, err } = await warcStreams(directory, `filter in.warc -o - ${flags}`);
  sameBytes(output, bytes(...pages.toSpliced(3, 3)));
  assert.match(err, "http://example.com/gone: status: status 404\n");
  assert.match(err, "5 of 8 records kept; unique-urls dropped 1 capture");
  await warcStreams(directory, "filter in.warc -o dry.warc --dry-run --drop-static");
  assert.not.ok(existsSync(join(directory, "dry.warc")));
});

test("an original stays in its place, whichever input it is in, and is not reported", async () => {
  const revisit = response("again", "", "", { type: "revisit", fields: "WARC-Refers-To: <urn:x:page2>\r\n" });
  const folder = directoryWith({ "revisit.warc.gz": gzip(revisit), "in.warc": bytes(...pages) });
  const runs = [
    ["revisit.warc.gz in.warc", [revisit, info, pages[2]]],
    ["- revisit.warc.gz", [info, pages[2], revisit]],
    [`${await upload(bytes(...pages))} revisit.warc.gz`, [info, pages[2], revisit]],
  ];
  for (const [inputs, expected] of runs) {
    const args = `filter ${inputs} -o out.warc --force --include /again --report`;
    const { out, err } = await warcStreams(folder, args, { input: bytes(...pages) });
    sameBytes(readFileSync(join(folder, "out.warc")), bytes(...expected));
    assert.equal([out.includes("page1"), out.includes("page2")], [true, false]);
    assert.match(err, "1 original kept for revisits");
  }
});

test("a request far from its response shares its fate", async () => {
  const request = (name) => record(`q${name}`, "GET / HTTP/1.1\r\n\r\n", { type: "request" });
  const answer = (name, body) => html(name, body, { fields: `WARC-Concurrent-To: <urn:x:q${name}>\r\n` });
  const filler = Array.from({ length: 1100 }, () => info);
  const input = bytes(request("a"), request("b"), ...filler, answer("a", "Hello"), answer("b", "Denied"));
  for (const rule of ["--block-text denied", "--size 5..5"]) {
    const { bytes: output } = await warcStreams(directory, `filter - -o - ${rule}`, { input });
    assert.equal(
      (await read(output)).names.filter((name) => name !== "info"),
      ["qa", "a"],
    );
  }
});

test("an undecodable body is kept with a warning, and damage leaves no output", async () => {
  const input = response("bad", "Content-Encoding: gzip\r\n", gzip("Access denied").subarray(0, 14));
  const kept = await warcStreams(directory, "filter - -o - --compression none --block-text denied", { input });
  sameBytes(kept.bytes, input);
  assert.match(kept.err, 'the body of "http://example.com/bad" was not checked');
  const cut = await warcStreams(directory, "filter - -o cut.warc", { input: bytes(...pages).subarray(0, -9) });
  assert.equal([cut.code, existsSync(join(directory, "cut.warc"))], [1, false]);
});

test("a bad value is a usage error that names its flag", async () => {
  const mistakes =
    "similar-urls=0 max-repeats=x status=ok mime=html type=page size=5 size=2..1 from=then to=1/2/3 include=re:( exclude=^a$ keep= block-text= static-suffixes=,";
  for (const mistake of mistakes.split(" ")) {
    const { code, err } = await warcStreams(directory, `filter in.warc --dry-run --${mistake}`);
    assert.equal([code, err.startsWith(`warc-streams: --${mistake.split("=")[0]}`)], [2, true], err);
  }
  assert.is((await warcStreams(directory, "filter in.warc --drop-static")).code, 2);
});

test.run();
