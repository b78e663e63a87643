import { readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createArchive, prune } from "warc-streams/node";
import { fails, nameOf, sameBytes, seeded, sleep, written } from "../support/archives.ts";
import { COMMAND, directoryWith, recordsIn, start, warcStreams, warcsIn } from "../support/command.ts";
import { contents, crawl, exchange, typesIn, urlOf } from "../support/crawl.ts";
import { nameOfRecord, shuffledExchanges } from "../support/exchanges.ts";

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

test("prune has the same pairs and originals as every other feature", async () => {
  for (let seed = 0; seed < 6; seed++) {
    const { records, requests, originals } = shuffledExchanges(seed);
    // Only a response's own date may decide, so every other record gets the opposite one.
    const goes = (name) => !name.startsWith("revisit") && !(/^[qrm]\d/.test(name) && Number(name.slice(1)) % 2);
    const dated = records.map((one) => {
      const name = nameOfRecord(one);
      const isOld = goes(name) === requests.has(name);
      return /^[qrm]\d/.test(name) ? one.with({ headers: { "WARC-Date": isOld ? OLD : "2030-01-01" } }) : one;
    });
    const revisits = records.filter(({ type }) => type === "revisit");
    const kept = dated.map((one) =>
      revisits.includes(one) ? one.with({ headers: { "WARC-Date": "2030-01-01" } }) : one,
    );
    const directory = directoryWith({
      "a.warc.gz": await written(
        kept.filter((one) => one.url !== urlOf("unanswered") && !nameOfRecord(one).startsWith("later")),
      ),
    });
    await prune(directory, { before: "2025" });
    const expected = kept
      .filter((one) => one.url !== urlOf("unanswered"))
      .map(nameOfRecord)
      .filter((name) => !goes(name) || [...originals.values()].includes(name));
    assert.equal((await recordsIn(directory)).map(nameOfRecord), expected, `seed ${seed}`);
  }
});

test("prune keeps what a revisit in a WACZ needs, but not what that has with it", async () => {
  for (const [packed, kept] of [
    ["b", 1],
    ["a b", 0],
  ]) {
    for (const rule of ["--older-than 90d", `--url ${urlOf("old")}`]) {
      const directory = directoryWith();
      await crawl(directory, { prefix: "a", dedupe: true }, [exchange("old", "same", OLD)]);
      await crawl(directory, { prefix: "b", dedupe: true }, [exchange("new", "same")]);
      const [a, b] = warcsIn(directory);
      await warcStreams(directory, `wacz ${packed === "b" ? b : `${a} ${b}`} -o packed.wacz`);
      for (const name of [b, `${b}.cdxj`]) rmSync(join(directory, name));
      const { code, out } = await warcStreams(directory, `prune . ${rule} --yes`);
      const { out: body } = await warcStreams(directory, `extract . --url ${urlOf("new")} --payload`);
      const isBlocked = rule.startsWith("--url");
      assert.equal(
        [warcsIn(directory).length, body, code, out.includes("packed.wacz")],
        [kept, "same", Number(isBlocked), isBlocked],
      );
    }
  }
});

test("prune names a WACZ that is called a WARC", async () => {
  const directory = directoryWith();
  await crawl(directory, {}, [exchange("a", "x", OLD)]);
  const other = directoryWith();
  await warcStreams(directory, `wacz . -o ${other}/x.wacz`);
  renameSync(join(other, "x.wacz"), join(other, "x.warc.gz"));
  assert.match((await fails(prune(other, { before: new Date() }), "not-archive")).message, "x.warc.gz is a WACZ");
});

test("a WACZ that is cut short stops a prune", async () => {
  const directory = directoryWith({ "cut.wacz": "PK\x03\x04" });
  await crawl(directory, {}, [exchange("a", "x", OLD)]);
  assert.match((await fails(prune(directory, { before: new Date() }), "bad-wacz")).message, "cut.wacz");
  assert.is(warcsIn(directory).length, 1);
});

test.run();
