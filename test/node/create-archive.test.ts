import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { recordingFetch, replayFetch } from "warc-streams";
import { createArchive, openArchive } from "warc-streams/node";
import { VERSION } from "../../src/platform/version.ts";
import { fails, noise, ORIGIN, PAGE, readAll, sleep } from "../support/archives.ts";
import { directoryWith, recordsIn, warcStreams, warcsIn } from "../support/command.ts";
import { contents, crawl, exchange, typesIn, urlOf } from "../support/crawl.ts";
import { shuffledExchanges } from "../support/exchanges.ts";
import { ok, startRawServer } from "../support/raw-server.ts";

test("the version is the package's", () =>
  assert.is(VERSION, JSON.parse(readFileSync("package.json", "utf8")).version));

test("files have standard names, a warcinfo record and the index that cdx makes, and rotate between captures", async () => {
  const directory = directoryWith();
  const archive = await createArchive(directory, {
    maxSize: 10_000,
    batch: "b1",
    operator: "Ops",
    info: { "exit-country": "NZ" },
  });
  for (let index = 0; index < 12; index++) {
    const records = exchange(index, noise(2500, index));
    if (index % 2) await archive.writeAll(records);
    else for (const one of records) await archive.write(one);
  }
  await archive.close();
  const names = warcsIn(directory);
  assert.ok(names.length > 3);
  for (const [serial, name] of names.entries()) {
    assert.match(name, new RegExp(`^crawl-\\d{14}-0000${serial}-b1\\.warc\\.gz$`));
    const [info, ...rest] = await readAll(readFileSync(join(directory, name)));
    const fields = await info.fields();
    assert.equal(
      [info.headers.get("warc-filename"), fields.get("software"), fields.get("operator"), fields.get("exit-country")],
      [name, `warc-streams/${VERSION}`, "Ops", "NZ"],
    );
    assert.match(rest.map(({ type }) => type).join(""), /^(requestresponse)+$/);
    assert.is(
      readFileSync(join(directory, `${name}.cdxj`), "utf8"),
      (await warcStreams(directory, `cdx -s -p ${name}`)).out,
    );
  }
  await fails(createArchive(directory, { prefix: "../x" }), "invalid-argument");
});

test("an idle file is finished when it is old", async () => {
  const directory = directoryWith();
  const archive = await createArchive(directory, { maxAge: 100 });
  await archive.writeAll(exchange("a", "x"));
  assert.ok(warcsIn(directory)[0].endsWith(".open"));
  for (let tries = 0; tries < 200 && warcsIn(directory)[0].endsWith(".open"); tries++) await sleep(20);
  assert.ok(warcsIn(directory)[0].endsWith(".gz"));
  await archive.writeAll(exchange("b", "x"));
  await archive.close();
  assert.is(warcsIn(directory).length, 2);
});

test("a running crawl can be replayed, also after its file has been finished", async () => {
  const directory = directoryWith();
  const archive = await createArchive(directory, { proxy: false });
  const live = await (await archive.fetch(`${ORIGIN}/echo`, { method: "POST", body: "q" })).text();
  await sleep(100);
  await archive.writeAll(exchange("a", "x"));
  const [early, late] = [replayFetch(await openArchive(directory)), replayFetch(await openArchive(directory))];
  const ask = async (fetch) => [
    await (await fetch(`${ORIGIN}/echo`, { method: "POST", body: "q" })).text(),
    await (await fetch(urlOf("a"))).text(),
  ];
  assert.equal(await ask(early), [live, "x"]);
  await archive.writeAll(exchange("a", "later"));
  await archive.close();
  assert.equal(
    [await ask(early), await ask(late)],
    [
      [live, "x"],
      [live, "x"],
    ],
  );
});

test("dedupe works across files and restarts, and learns files that were written without it", async () => {
  const directory = directoryWith();
  await crawl(directory, { prefix: "a" }, [exchange("before", "one")]);
  await crawl(directory, { prefix: "b", dedupe: true, maxSize: 1 }, [
    exchange("x", "one"),
    exchange("y", "two"),
    exchange("z", "two"),
  ]);
  await crawl(directory, { prefix: "c", dedupe: true }, [exchange("again", "two")]);
  assert.equal(await typesIn(directory), ["response", "revisit", "response", "revisit", "revisit"]);
  assert.equal(await contents(directory), ["before=one", "x=one", "y=two", "z=two", "again=two"]);
  const records = await recordsIn(directory);
  const referred = ["warc-refers-to", "warc-refers-to-target-uri", "warc-refers-to-date"].map((name) =>
    records.at(-1).headers.get(name),
  );
  assert.equal(referred, [records[5].id, records[5].url, records[5].headers.get("warc-date")]);
});

test("a revisit never refers to a record that has been deleted", async () => {
  const directory = directoryWith();
  await crawl(directory, { dedupe: true }, [exchange("a", "same")]);
  rmSync(join(directory, warcsIn(directory)[0]));
  await crawl(directory, { dedupe: true }, [exchange("b", "same"), exchange("c", "same")]);
  assert.equal(
    [await typesIn(directory), await contents(directory)],
    [
      ["response", "revisit"],
      ["b=same", "c=same"],
    ],
  );
});

test("a 304 that confirms a stored capture becomes a revisit", async () => {
  const server = await startRawServer((_, __, request) =>
    /if-none-match/i.test(request) ? "HTTP/1.1 304 Not Modified\r\n\r\n" : ok("page", 'ETag: "1"\r\n'),
  );
  const directory = directoryWith();
  for (const [prefix, headers] of Object.entries({
    a: {},
    b: { "if-none-match": '"other"' },
    c: { "if-none-match": '"1"' },
  })) {
    const archive = await createArchive(directory, { prefix, dedupe: true, proxy: false });
    await archive.fetch(server.origin, { headers });
    await archive.close();
  }
  server.close();
  assert.equal(await typesIn(directory), ["response", "response", "revisit"]);
  assert.match((await recordsIn(directory)).at(-1).headers.get("warc-profile"), "server-not-modified");
  assert.is(await (await replayFetch(await openArchive(directory))(server.origin)).text(), "page");
});

test("the dedupe command turns repeats across its inputs into revisits", async () => {
  const [from, to] = [directoryWith(), directoryWith()];
  await crawl(from, { maxSize: 1 }, [exchange("a", "same"), exchange("b", "same"), exchange("c", "other")]);
  assert.match((await warcStreams(to, ["dedupe", from, "-o", "out.warc.gz"])).err, "1 of them as new revisits");
  assert.equal([await typesIn(to), await contents(to)], [["response", "revisit", "response"], await contents(from)]);
});

test("records that are written one by one, in any order, get the index that cdx makes", async () => {
  for (const seed of [0, 1]) {
    const directory = directoryWith();
    await crawl(
      directory,
      {},
      shuffledExchanges(seed).records.map((one) => [one]),
    );
    const [name] = warcsIn(directory);
    const { out } = await warcStreams(directory, ["cdx", "--sort", "--post-append", name]);
    assert.is(readFileSync(join(directory, `${name}.cdxj`), "utf8"), out);
  }
});

test("recordingFetch takes an archive, which `await using` closes", async () => {
  const directory = directoryWith();
  {
    await using archive = await createArchive(directory);
    await recordingFetch(archive)(`${ORIGIN}/page`);
  }
  assert.equal(await contents(directory), [`page=${PAGE}`]);
  assert.match(warcsIn(directory)[0], /\.warc\.gz$/);
  await fails(() => recordingFetch({}), "invalid-argument");
});

test.run();
