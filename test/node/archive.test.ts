import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRecord, replayFetch } from "../../src/index.ts";
import { createArchive, openArchive, prune } from "../../src/node/index.ts";
import { VERSION } from "../../src/version.ts";
import { collect, fails, nameOf, noise, ORIGIN, readAll, sameBytes, seeded, sleep } from "../support/archives.ts";
import { COMMAND, directoryWith, recordsIn, start, warcStreams, warcsIn } from "../support/command.ts";
import { ok, startRawServer } from "../support/raw-server.ts";

const urlOf = (name) => `http://example.com/${name}`;

function exchange(name, body, date?) {
  const request = createRecord({ type: "request", url: urlOf(name), date, http: {} });
  return [
    request,
    createRecord({
      type: "response",
      url: urlOf(name),
      date,
      http: {},
      body,
      headers: { "WARC-Concurrent-To": request.id },
    }),
  ];
}

async function crawl(directory, options, exchanges) {
  const archive = await createArchive(directory, options);
  await Promise.all(exchanges.map((records) => archive.writeAll(records)));
  await archive.close();
}

const contents = async (directory) =>
  Promise.all(
    (await collect(await openArchive(directory))).map(async (one) => `${nameOf(one)}=${await one.body.text()}`),
  );
const typesIn = async (directory) =>
  (await recordsIn(directory)).filter(({ type }) => type !== "request").map(({ type }) => type);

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

const OLD = "2001-01-01";

test("prune lists first, deletes with --yes, and spares what revisits need", async () => {
  const directory = directoryWith();
  await crawl(directory, { prefix: "a", dedupe: true }, [exchange("gone", "1", OLD)]);
  await crawl(directory, { prefix: "b", dedupe: true }, [
    exchange("needed", "2", OLD),
    exchange("gone-too", "3", OLD),
    exchange("new", "4"),
  ]);
  await crawl(directory, { prefix: "c", dedupe: true }, [exchange("revisit", "2")]);
  const before = readdirSync(directory);
  const untouched = readFileSync(join(directory, warcsIn(directory)[2]));
  const { lines } = await warcStreams(directory, "prune . --older-than 90d");
  assert.equal(
    [lines.map((line) => line.replace(/-\S+:|, \S+ k?B/g, "")), readdirSync(directory)],
    [["delete  a 1 capture", "rewrite b 1 capture; 1 kept for revisits"], before],
  );
  assert.is((await warcStreams(directory, "prune . --older-than 90d --yes")).code, 0);
  assert.equal(
    [await contents(directory), (await recordsIn(directory)).length],
    [["needed=2", "new=4", "revisit=2"], 6],
  );
  sameBytes(readFileSync(join(directory, warcsIn(directory)[1])), untouched);
  for (const age of ["90", "3m"])
    assert.is((await warcStreams(directory, `prune . --older-than ${age} --yes`)).code, 2);
});

test("pruning a URL leaves no trace of it, and moves its body to a revisit that needs it", async () => {
  const directory = directoryWith();
  await crawl(directory, { dedupe: true, maxSize: 1, compression: "none" }, [
    exchange("secret", "same"),
    exchange("b", "same"),
    exchange("c", "same"),
    exchange("secret", "other"),
  ]);
  await prune(directory, { urls: [urlOf("secret")] });
  assert.equal(
    [await contents(directory), await typesIn(directory), (await warcStreams(directory, "check .")).code],
    [["b=same", "c=same"], ["response", "revisit"], 0],
  );
  for (const name of readdirSync(directory)) assert.not.match(readFileSync(join(directory, name), "latin1"), "secret");
});

test("prune and a crawl with dedupe exclude each other, and an open file is skipped", async () => {
  const directory = directoryWith();
  for (const dedupe of [true, false]) {
    const archive = await createArchive(directory, { dedupe, prefix: `${dedupe}` });
    await archive.writeAll(exchange("a", "x", OLD));
    if (dedupe) await fails(prune(directory, { before: new Date() }), "locked");
    else
      assert.equal(
        (await prune(directory, { before: new Date() })).map(({ action }) => action),
        ["skip", "delete"],
      );
    await archive.close();
  }
});

test("a prune that is killed loses nothing that was to stay, and the next one finishes", async () => {
  const random = seeded(9);
  const exchanges = Array.from({ length: 90 }, (_, index) =>
    exchange(index % 5 ? index : "secret", `body ${index % 20}`, index % 3 ? undefined : OLD),
  );
  const staying = exchanges
    .filter((_, index) => index % 5 && index % 3)
    .map(([{ url }], _) => `${nameOf({ url })}=body ${nameOf({ url }) % 20}`);
  const args = ["prune", ".", "--older-than", "1y", "--url", urlOf("secret"), "--url", urlOf(1), "--yes"];
  for (let round = 0; round < 3; round++) {
    const directory = directoryWith();
    await crawl(directory, { dedupe: true, maxSize: 2500 }, exchanges);
    const first = join(directory, warcsIn(directory).at(-1 - random(15)));
    const { ino } = statSync(first);
    const { child, done } = start([...COMMAND, ...args], { cwd: directory });
    while (child.exitCode === null && statSync(first, { throwIfNoEntry: false })?.ino === ino) await sleep(1);
    child.kill("SIGKILL");
    await done;
    const left = await contents(directory);
    assert.equal(
      staying.slice(1).filter((one) => !left.includes(one)),
      [],
    );
    assert.is((await warcStreams(directory, args)).code, 0);
    assert.equal(
      [
        (await contents(directory)).filter((one) => /^(secret|1)=/.test(one)),
        readdirSync(directory).filter((name) => /(part|lock)$/.test(name)),
      ],
      [[], []],
    );
  }
});

test.run();
