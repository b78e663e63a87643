import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord } from "warc-streams";
import { bytes, gzip, nameOf, noise, readAll, response, text, written } from "../support/archives.ts";
import { directoryWith, warcStreams, warcsIn } from "../support/command.ts";
import { crawl } from "../support/crawl.ts";

const page = (url, body, status = 200) =>
  createRecord({ type: "response", url, http: { status, headers: { "content-type": "text/html" } }, body });
const parsed = ({ lines }) => lines.map((line) => JSON.parse(line));

test("text, grep and unpack resolve revisits across files, and name one whose original is not there", async () => {
  const directory = directoryWith();
  const body = `<title>T</title>${"<p>needle\n".repeat(200)}`;
  for (const name of ["a", "b"])
    await crawl(join(directory, "in"), { dedupe: true, prefix: name }, [
      [page(`http://example.com/${name}`, body)],
      [page(`http://example.com/gone-${name}`, "sorry", 404)],
    ]);
  const result = await warcStreams(directory, "text in");
  assert.equal(
    parsed(result).map((one) => [Object.keys(one).join(), nameOf(one), one.title]),
    ["a", "b"].map((name) => ["url,date,title,text", name, "T"]),
  );
  assert.match(result.err, "2 captures without a status of 2xx");
  assert.equal((await warcStreams(directory, "grep -l -i NEEDLE in")).lines, [
    "http://example.com/a",
    "http://example.com/b",
  ]);
  assert.is((await warcStreams(directory, "grep sor+y in --include /gone-b")).out, "http://example.com/gone-b:sorry\n");
  assert.equal(
    [(await warcStreams(directory, "grep absent in")).code, (await warcStreams(directory, "grep ( in")).code],
    [1, 2],
  );
  await warcStreams(directory, "unpack in -o out");
  assert.is(readFileSync(join(directory, "out/example.com/b"), "utf8"), body);
  const { code, err } = await warcStreams(directory, `text in/${warcsIn(join(directory, "in"))[1]}`);
  assert.match(`${code} ${err}`, /^1 .*example.com\/b.*no input that is a local file has its original/);
});

test("text and grep give the same on several threads, and text writes what its output's name says", async () => {
  const members = Array.from({ length: 90 }, (_, at) =>
    gzip(response(at, "Content-Type: text/html\r\n", `<p>page \x1b${at}\n<!--${btoa(text(noise(40_000, at)))}-->`)),
  );
  const directory = directoryWith({ "in.warc.gz": bytes(...members) });
  for (const args of ["text in.warc.gz", "grep page.+7 in.warc.gz"]) {
    const [one, two] = [await warcStreams(directory, `${args} -j 1`), await warcStreams(directory, `${args} -j 2`)];
    assert.equal([two.out, one.lines.length, one.out.includes("\x1b")], [one.out, args[0] === "t" ? 90 : 18, false]);
  }
  for (const name of ["a.jsonl.gz", "a.warc.wet", "a.wet.gz"])
    await warcStreams(directory, `text in.warc.gz -o ${name}`);
  const read = (name) => readFileSync(join(directory, name));
  assert.equal(
    [gunzipSync(read("a.jsonl.gz")), read("a.warc.wet"), gunzipSync(read("a.wet.gz"))].map((file) =>
      text(file).slice(0, 5),
    ),
    ['{"url', "WARC/", "WARC/"],
  );
});

test("unpack puts nothing outside its folder and replaces nothing, whatever the URL", async () => {
  const paths = [
    ...[
      "/",
      "/",
      "/index.html",
      "/index~2.html",
      "/a",
      "/a/b",
      "/c/d",
      "/c",
      "/Case",
      "/case",
      "/DIR/x",
      "/dir/x",
      "/caf%C3%A9",
      "/cafe%CC%81",
    ],
    ...[
      "/../../up",
      "/%2e%2e%2f%2e%2e%2fup",
      "/..%5C..%5Cup",
      "/x?p=../../up",
      "/s.css?v=1",
      "/s.css?v=2",
      "/CON",
      "/nul.txt",
      "/dot./a%20",
      "/.git/config",
      "/a%00b%0Ac",
      "/%FF",
    ],
    ...[`/${"é".repeat(900)}1.pdf`, `/${"é".repeat(900)}2.pdf`, "/d".repeat(3000), "/link/x", "/mine"],
  ];
  const urls = [
    ...paths.map((path) => `http://example.com${path}`),
    "http://[::1]:8080/",
    "http://../x",
    "file:///etc/passwd",
    "urn:x:../../y",
    "dns:example.com",
  ];
  const directory = directoryWith({ "in.warc.gz": await written(urls.map((url, at) => page(url, `body ${at}`))) });
  const [out, elsewhere] = [join(directory, "out"), directoryWith()];
  mkdirSync(join(out, "example.com"), { recursive: true });
  symlinkSync(elsewhere, join(out, "example.com/link"));
  writeFileSync(join(out, "example.com/mine"), "mine");
  const result = await warcStreams(directory, "unpack in.warc.gz -o out --json");
  const files = parsed(result).map(({ path }) => path);
  assert.equal(
    files.map((path) => readFileSync(join(out, path), "utf8")),
    urls.map((_, at) => `body ${at}`),
    result.err,
  );
  assert.equal(
    [readdirSync(directory).sort(), readdirSync(elsewhere), readFileSync(join(out, "example.com/mine"), "utf8")],
    [["in.warc.gz", "out"], [], "mine"],
  );
  const names = readdirSync(out, { recursive: true });
  assert.is(new Set(names.map((name) => name.normalize().toLowerCase())).size, names.length);
  for (const name of files.flatMap((path) => path.split("/")))
    assert.not.match(name, /^\.|[. ]$|[\0-\x1f<>:"\\|?*]|^(con|nul)\b|^.{201}/i);
  assert.equal(
    [files[0], files[1], files[5], files[18]],
    ["index.html", "index~2.html", "a~2/b", "s@v=1.css"].map((path) => `example.com/${path}`),
  );
});

test("split keeps captures whole and unchanged, within the size, each part after a warcinfo", async () => {
  const info = createRecord({ type: "warcinfo", fields: { operator: "Ann" } });
  const pairs = Array.from({ length: 30 }, (_, at) => {
    const url = `http://${["a.test", "B.test:8080", "[::1]"][at % 3]}/${at}`;
    const request = createRecord({ type: "request", url, http: {} });
    return [
      request,
      page(url, noise(at === 7 ? 30_000 : 2000, at)).with({ headers: { "WARC-Concurrent-To": request.id } }),
    ];
  });
  // Every request comes before any response.
  const records = [...pairs.map(([request]) => request), ...pairs.map(([, answer]) => answer)];
  const directory = directoryWith({ "in.warc.gz": await written([info, ...records]) });
  const headsOf = (some) => some.map(({ headers }) => text(headers.bytes())).sort();
  for (const [out, flag] of [
    ["sized", "--size 10kB"],
    ["hosts", "--by host"],
  ]) {
    assert.is((await warcStreams(directory, `split in.warc.gz -o ${out} ${flag}`)).code, 0);
    const copied = [];
    for (const name of readdirSync(join(directory, out))) {
      const [own, given, ...rest] = await readAll(readFileSync(join(directory, out, name)));
      assert.equal([own.headers.get("warc-filename"), given.id], [name, info.id]);
      assert.is(new Set(rest.map(({ url }) => url)).size * 2, rest.length);
      assert.ok(out === "hosts" || statSync(join(directory, out, name)).size <= 10_000 || rest.length === 2);
      copied.push(...rest);
    }
    assert.equal(headsOf(copied), headsOf(records));
  }
  assert.equal(readdirSync(join(directory, "hosts")).sort(), ["[%3A%3A1].warc.gz", "a.test.warc.gz", "b.test.warc.gz"]);
  assert.match((await warcStreams(directory, "split in.warc.gz -o hosts --by host")).err, "--force");
  assert.is((await warcStreams(directory, "split in.warc.gz -o none")).code, 2);
});

test("import writes a WARC from a HAR, or nothing", async () => {
  const entry = {
    startedDateTime: "2024-05-31T12:00:00Z",
    request: { method: "GET", url: "http://example.com/" },
    response: { status: 200, content: { text: "hello" } },
  };
  const directory = directoryWith({
    "a.har": JSON.stringify({ log: { entries: [entry] } }),
    "cut.har": '{"log": {"password": "s3cret',
  });
  await warcStreams(directory, "import a.har -o a.warc.gz");
  assert.is((await warcStreams(directory, "extract a.warc.gz --url http://example.com/ --payload")).out, "hello");
  const { code, err } = await warcStreams(directory, "import cut.har -o b.warc.gz");
  assert.equal(
    [code, /cut.har: .*cut short/.test(err), err.includes("s3cret"), existsSync(join(directory, "b.warc.gz"))],
    [1, true, false, false],
  );
});

test("split --force replaces no input, and leaves no mix of old and new parts", async () => {
  const pages = Array.from({ length: 12 }, (_, at) => page(`http://a.test/${at}`, noise(4000, at)));
  const directory = directoryWith({ "in.warc.gz": await written(pages) });
  const parts = () =>
    readdirSync(join(directory, "out")).map((name) => text(readFileSync(join(directory, "out", name))));
  await warcStreams(directory, "split in.warc.gz -o out --size 20kB");
  const before = parts();
  for (const [args, message] of [
    ["out/part-00001.warc.gz --size 5kB", "part-00001.warc.gz is an input"],
    ["in.warc.gz --size 40kB", "part-00002.warc.gz would be left over"],
  ]) {
    const { code, err } = await warcStreams(directory, `split ${args} -o out --force`);
    assert.equal([code, err.includes(message), parts()], [1, true, before]);
  }
  assert.is((await warcStreams(directory, "split in.warc.gz -o out --size 10kB --force")).code, 0);
});

test.run();
