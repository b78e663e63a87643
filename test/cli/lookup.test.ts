import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { openIndex, readIndex, surt } from "warc-streams";
import { openFile } from "warc-streams/node";
import { bytes, collect, fails, gzip, nameOf, noise, readAll, response, text } from "../support/archives.ts";
import { directoryWith, warcStreams } from "../support/command.ts";
import { serve } from "../support/http-server.ts";

const HOSTS = ["example.com", "blog.example.com", "example.community", "example.org"];
const captures = Array.from({ length: 12_000 }, (_, at) => ({
  url: `http://${at < 160 ? HOSTS[at % 4] : `host-${at % 997}.${at % 2 ? "com" : "net"}`}/${at % 3 ? "docs" : "news"}/${at}`,
  year: 2020 + (at % 5),
  status: at % 7 ? 200 : 404,
}));
const files = {};
const lines = [];
for (const part of [0, 1]) {
  const members = captures
    .filter((_, at) => at % 2 === part)
    .map((capture, at) => {
      const stored = text(response("x", "", capture.url))
        .replace("http://example.com/x", capture.url)
        .replace("2020-01-02T03:04:05Z", `${capture.year}-01-01T00:00:00Z`);
      // Only the first few are ever fetched.
      return { ...capture, member: at < 80 ? gzip(stored) : bytes("x") };
    });
  let offset = 0;
  for (const { url, year, status, member } of members) {
    const digest = btoa(text(noise(21, offset)));
    lines.push(
      `${surt(url)} ${year}0101000000 ${JSON.stringify({ url, mime: "text/html", status: `${status}`, digest, length: `${member.length}`, offset: `${offset}`, filename: `${part}.warc.gz`, languages: "eng" })}`,
    );
    offset += member.length;
  }
  files[`${part}.warc.gz`] = bytes(...members.map(({ member }) => member));
}
lines.sort();

// A cluster as Common Crawl has it: three shards of blocks, and a summary. As in pywb's, some blocks end without a line feed.
const summary = [];
for (let at = 0; at < lines.length; at += 50) {
  const [name, block] = [
    `cdx-0000${Math.floor(at / 4000)}.gz`,
    gzip(lines.slice(at, at + 50).join("\n") + (at % 100 ? "\n" : "")),
  ];
  summary.push(
    [lines[at].split(" ", 2).join(" "), name, files[name]?.length ?? 0, block.length, summary.length + 1].join("\t"),
  );
  files[name] = bytes(files[name] ?? "", block);
}
Object.assign(files, { "cluster.idx": bytes(`${summary.join("\n")}\n`), "index.cdxj": bytes(`${lines.join("\n")}\n`) });
const directory = directoryWith(files);

const urlsOf = (items) => items.map(({ url }) => url).sort();
const expected = (pattern, more = (_) => true) => urlsOf(captures.filter((one) => pattern.test(one.url) && more(one)));
const PATTERNS = {
  "example.com/*": /\/\/example\.com\//,
  "*.example.com": /[/.]example\.com\//,
  "https://www.example.org/docs/*": /example\.org\/docs/,
  "example.com/news/0": /example\.com\/news\/0$/,
  "*.net": /\.net\//,
  "zzz.zz/*": /^$/,
  "a.aa/*": /^$/,
};

/** Serves the files by ranges. Every seventh request is refused. */
async function startFileServer() {
  const sent = {};
  const site = await serve(({ address, headers }, reply) => {
    const name = address.pathname.replace("/data/", "");
    if (site.requests.length % 7 === 2) return reply.writeHead(503).end();
    if (!files[name]) return reply.writeHead(404).end();
    const [start, last = files[name].length] = headers.range.match(/\d+/g).map(Number);
    const part = files[name].subarray(start, last + 1);
    sent[name] = (sent[name] ?? 0) + part.length;
    reply
      .writeHead(206, { "content-range": `bytes ${start}-${start + part.length - 1}/${files[name].length}` })
      .end(part);
  });
  return Object.assign(site, { sent });
}

test("lookup fetches just the matching records through a remote cluster, and reads under 5% of the index", async () => {
  await using site = await startFileServer();
  const base = `${site.origin}/data`;
  const { code, err } = await warcStreams(
    directory,
    `lookup *.example.com --index ${base}/cluster.idx --base ${base} --from 2021 --to 2023 --status 2xx --mime text/* -o found.warc.gz`,
  );
  assert.is(code, 0, err);
  const records = await readAll(readFileSync(join(directory, "found.warc.gz")));
  assert.equal(
    urlsOf(records),
    expected(PATTERNS["*.example.com"], ({ year, status }) => year > 2020 && year < 2024 && status === 200),
  );
  const ofIndex = (sizeOf) =>
    Object.keys(files)
      .filter((name) => /^c/.test(name))
      .reduce((sum, name) => sum + sizeOf(name), 0);
  assert.ok(ofIndex((name) => site.sent[name] ?? 0) < 0.05 * ofIndex((name) => files[name].length));
  assert.ok(records.length > 30 && site.requests.length < 1.5 * records.length + 20);
});

test("a file, a cluster and a cluster with a .loc file give the same entries", async () => {
  const located = directoryWith({
    "all.summary": text(files["cluster.idx"]).replaceAll(".gz", ""),
    "all.loc": [0, 1, 2].map((at) => `cdx-0000${at}\tnowhere\t${join(directory, `cdx-0000${at}.gz`)}\n`).join(""),
  });
  for (const path of [join(directory, "index.cdxj"), join(directory, "cluster.idx"), join(located, "all.summary")]) {
    const index = await openIndex(await openFile(path));
    for (const [pattern, matching] of Object.entries(PATTERNS))
      assert.equal(urlsOf(await collect(index.lookup(pattern))), expected(matching), pattern);
    // The first and the last line of each block.
    for (const line of lines.slice(0, 600).filter((_, at) => at % 50 === 0 || at % 50 === 49))
      assert.is((await collect(index.lookup(JSON.parse(line.slice(line.indexOf("{"))).url))).length, 1, line);
  }
  await fails(openIndex(files["cluster.idx"]), "invalid-argument");
  const alone = await openIndex(
    await openFile(join(directoryWith({ "cluster.idx": files["cluster.idx"] }), "cluster.idx")),
  );
  await fails(collect(alone.lookup("example.com/*")), "bad-index");
});

test("a CDX server is read page by page, in each of its formats", async () => {
  const entries = await collect(readIndex(files["index.cdxj"]));
  const columns = ({ key, timestamp, url, mime, status, digest, length }) => [
    key,
    timestamp,
    url,
    mime,
    `${status}`,
    digest,
    `${length}`,
  ];
  const NAMES = "urlkey timestamp original mimetype statuscode digest length".split(" ");
  const DIALECTS = {
    "/CC-MAIN-2024-22-index": [
      (pages) => JSON.stringify({ pages }),
      (some) => some.map(({ key, ...rest }) => JSON.stringify({ urlkey: key, ...rest })).join("\n"),
    ],
    "/cdxj/cdx": [
      (pages) => JSON.stringify({ pages }),
      (some) => some.map((entry) => lines[entries.indexOf(entry)]).join("\n"),
    ],
    "/table/cdx": [String, (some) => JSON.stringify([NAMES, ...some.map(columns)])],
    "/columns/cdx": [String, (some) => some.map((entry) => columns(entry).join(" ")).join("\n")],
    "/unpaged/cdx": [undefined, (some) => some.map((entry) => JSON.stringify(entry)).join("\n")],
  };
  await using site = await serve(({ address: { pathname, searchParams: query } }, reply) => {
    const [count, format] = DIALECTS[pathname];
    if (!query.has("url")) return reply.end("<html>");
    if (site.requests.length % 9 === 3) return reply.writeHead(503).end();
    const all = entries.filter(
      ({ url }) => query.get("matchType") === "domain" && PATTERNS[`*.${query.get("url")}`].test(url),
    );
    if (count && query.has("showNumPages")) return reply.end(count(Math.ceil(all.length / 30) + 1));
    const some = count ? all.slice(query.get("page") * 30).slice(0, 30) : all;
    reply
      .writeHead(some.length ? 200 : 404)
      .end(some.length ? format(some) : '{"message": "No Captures found for: x"}');
  });
  for (const path of Object.keys(DIALECTS)) {
    const index = await openIndex(new URL(site.origin + path));
    assert.equal(
      urlsOf(await collect(index.lookup("*.example.com", { status: 404 }))),
      expected(PATTERNS["*.example.com"], ({ status }) => status === 404),
      path,
    );
    assert.equal(await collect(index.lookup("other.test")), []);
  }
  await using wrong = await serve((_, reply) => reply.writeHead(404).end("no such collection"));
  await fails(collect((await openIndex(new URL(`${wrong.origin}/typo-index`))).lookup("example.com")), "source-failed");
});

test("lines keep the index's other fields, and a record that is not where it says is named", async () => {
  const { lines: printed } = await warcStreams(directory, "lookup example.com/news/0 --index cluster.idx");
  assert.match(printed.join(), /^com,example\)\/news\/0 20200101000000 \{"url": .*"languages": "eng"\}$/);
  assert.is((await warcStreams(directory, "lookup nothing.test --index cluster.idx")).code, 1);
  const [good, moved, outside] = lines.filter((line) => line.startsWith("com,example)/docs"));
  const index = [
    good,
    moved.replace(/"offset":"\d+"/, '"offset":"0"').replace(/"length":"\d+",/, ""),
    outside.replace("0.warc", "../0.warc"),
  ].join("\n");
  const { code, err } = await warcStreams(
    directoryWith({ index }),
    `lookup example.com/* --index index --base ${directory} -o out.warc`,
  );
  assert.is(code, 1);
  for (const message of ["index is of another file", "not a path under the base", "1 of 3 records"])
    assert.match(err, message);
});

test("a WACZ, a directory and cdxj-indexer's blocks need no --base", async () => {
  const local = directoryWith({
    "a.warc": bytes(response("a/1", "", "x"), response("b", "", "x"), response("a/2", "", "x")),
  });
  await warcStreams(local, "wacz a.warc -o a.wacz");
  await warcStreams(local, "cdx a.warc -c blocks.cdx.gz -l 1 -o blocks.idx");
  for (const index of ["a.wacz", "blocks.idx", "."]) {
    const { bytes: out } = await warcStreams(
      local,
      `lookup example.com/a/* --index ${index} --limit ${index === "." ? 1 : 9} --force -o ${directory}/own.warc`,
    );
    const names = urlsOf(await readAll(readFileSync(join(directory, "own.warc"))));
    assert.equal(
      [out.length, names],
      [0, ["http://example.com/a/1", "http://example.com/a/2"].slice(0, index === "." ? 1 : 2)],
    );
  }
});

test("what cdx and ls print leads back to each record: in subfolders, under one name twice, and in a WACZ", async () => {
  const directory = directoryWith({ "packed.warc.gz": gzip(response("packed", "", "body")) });
  for (const name of ["a", "b"]) {
    mkdirSync(join(directory, "in", name), { recursive: true });
    writeFileSync(join(directory, "in", name, "data.warc.gz"), gzip(response(name, "", "body")));
  }
  await warcStreams(directory, "wacz packed.warc.gz -o in/c.wacz");
  await warcStreams(directory, "cdx --sort in -o in/index.cdxj");
  assert.is((await warcStreams(directory, "lookup example.com/* --index in/index.cdxj -o out.warc")).code, 0);
  assert.equal((await readAll(readFileSync(join(directory, "out.warc")))).map(nameOf), ["a", "b", "packed"]);
  for (const { file, offset, url } of (await warcStreams(directory, "ls --json in")).lines.map((line) =>
    JSON.parse(line),
  ))
    assert.match((await warcStreams(directory, `extract ${file} ${offset}`)).out, url);
  assert.match((await warcStreams(directory, "cdx --base in a/data.warc.gz")).out, '"filename": "a/data.warc.gz"');
  assert.is((await warcStreams(directory, "cdx --records respnse in")).code, 2);
});

test("a damaged file is named, and the others are searched; an index with plain keys is refused", async () => {
  const directory = directoryWith({
    "a.warc.gz": gzip(response("a", "", "body")).subarray(0, -20),
    "b.warc.gz": gzip(response("b", "", "body")),
    "plain.txt": " CDX N b a\nexample.com/b 20200102030405 http://example.com/b\n",
  });
  const { code, lines, err } = await warcStreams(directory, "lookup example.com/b --index .");
  assert.equal([code, lines.length, err.includes("a.warc.gz")], [1, 1, true]);
  assert.match((await warcStreams(directory, "lookup example.com/b --index plain.txt")).err, "not in SURT form");
});

test("a server that falls silent, before its head or after, is asked again", async () => {
  const member = gzip(response("a", "", "body"));
  let tries = 0;
  await using site = await serve(({ headers }, reply) => {
    if (++tries === 1) return;
    const start = Number(/\d+/.exec(headers.range));
    reply.writeHead(206, { "content-range": `bytes ${start}-${member.length - 1}/${member.length}` });
    if (tries === 2) reply.write(member.subarray(start, start + 9));
    else reply.end(member.subarray(start));
  });
  const directory = directoryWith({ "a.warc.gz": member });
  await warcStreams(directory, "cdx a.warc.gz -o a.cdxj");
  const args = `lookup example.com/a --index a.cdxj --base ${site.origin} --timeout 500ms -o out.warc`;
  assert.equal([(await warcStreams(directory, args)).code, tries > 2], [0, true]);
});

const pageOf = (year) => text(response("a", "", `from ${year}`)).replace("2020-01-02", `${year}-01-02`);
const bodiesIn = async (path) => Promise.all((await readAll(readFileSync(path))).map(({ body }) => body.text()));

test("each record comes from its own WACZ, though their WARCs have one name", async () => {
  const directory = directoryWith();
  for (const year of [2020, 2021])
    await warcStreams(directoryWith({ "data.warc": pageOf(year) }), `wacz data.warc -o ${directory}/${year}.wacz`);
  for (const index of [".", "index.cdxj"]) {
    if (index !== ".") await warcStreams(directory, "cdx -s . -o index.cdxj");
    const output = join(directoryWith(), "out.warc");
    const { code, err } = await warcStreams(directory, `lookup example.com/a --index ${index} -o ${output}`);
    assert.equal([code, await bodiesIn(output)], [0, ["from 2020", "from 2021"]], err);
  }
});

test("an index of another capture of the same URL and size is not believed", async () => {
  const { out } = await warcStreams(directoryWith({ "data.warc": pageOf(2021) }), "cdx data.warc");
  const directory = directoryWith({ "data.warc": pageOf(2020), "index.cdxj": out });
  const { code, err } = await warcStreams(directory, "lookup example.com/a --index index.cdxj -o out.warc");
  assert.equal([code, err.includes("another date or digest")], [1, true]);
  assert.match((await warcStreams(directory, "lookup example.com/a --index .")).out, /^com,example\)\/a 2020.*\n$/);
});

test.run();
