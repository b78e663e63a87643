import { once } from "node:events";
import { readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createArchive, openArchive, prune } from "warc-streams/node";
import { bytes, gzip, record, seeded, sleep } from "../support/archives.ts";
import { directoryWith, startScript } from "../support/command.ts";
import { serve } from "../support/http-server.ts";

const ROUNDS = Number(process.env.ROUNDS ?? 3);

/** Some pages have equal bodies, so that revisits come to depend on captures that prune deletes. */
const bodyOf = (path) => `body ${Number(/\d+$/.exec(path)[0]) % 7} `.repeat(200);

/** Prints each page to keep once it has been read. In between it stores what prune is to delete. */
const WRITER = `
  const [path, origin, name, dedupe] = args;
  const archive = await createArchive(path, { dedupe, proxy: false, ...(!path.endsWith(".gz") && { maxSize: 6000 }) }).catch((error) => {
    if (error.code !== "locked") throw error;
    process.exit(0);
  });
  let next = 0;
  async function work() {
    while (next < 24) {
      const number = next++;
      const url = number % 3 ? origin + "/" + name + "/" + number : origin + "/gone/" + (number % 7);
      const body = await (await archive.fetch(url)).text();
      if (number % 3) console.log(url);
      else await archive.write(createRecord({ type: "response", url: origin + "/old/" + number % 7, date: "2001-01-01", http: {}, body }));
    }
  }
  await Promise.all([work(), work(), work()]);
  await archive.close();`;

const PRUNER = `
  console.log("started");
  await prune(args[0], args[1]).catch((error) => error.code === "locked" || Promise.reject(error));`;

const FOREIGN = {
  "WEB-1.warc.gz.open": bytes(gzip(record("theirs")), gzip(record("torn")).subarray(0, 50)),
  ".terraform.lock": bytes("precious"),
  ".WEB-1.warc.gz.lock": bytes(""),
  ".download.part": bytes("half"),
  "notes.txt": bytes("notes"),
};

/** A reader either gets true pages, or is told that prune has replaced a file under it. */
async function readAllOf(directory) {
  const urls = new Set();
  for await (const { url, body } of await openArchive(directory)) {
    if (!url.endsWith("theirs")) assert.is(await body.text(), bodyOf(url));
    urls.add(url);
  }
  return urls;
}

test("writers, readers, prunes and kills in one directory lose no page, and touch no other program's file", async () => {
  await using site = await serve(({ url }, response) => response.end(bodyOf(url)));
  const pruned = { before: "2010-01-01", urls: [0, 1, 2, 3].map((number) => `${site.origin}/gone/${number}`) };
  let directory: string;
  let finished: string[];
  let total = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const pick = seeded(round + 1);
    if (round % 10 === 0) {
      [directory, finished] = [directoryWith(FOREIGN), []];
      for (const name of readdirSync(directory)) utimesSync(join(directory, name), 1, 1);
    }
    async function act(script, args, [pause, killAfter]) {
      await sleep(pause);
      const { child, done } = startScript(script, args);
      if (killAfter !== undefined)
        Promise.race([once(child.stdout, "data"), done])
          .then(() => sleep(killAfter))
          .then(() => child.kill("SIGKILL"));
      const { err, lines } = await done;
      assert.is(err, "", `round ${round}: ${err}`);
      return lines.filter((line) => line.startsWith("http"));
    }
    const timing = () => [pick(600), pick(2) ? pick(200) : undefined];
    const writers = ["a", "b", "c"].map((name) =>
      act(
        WRITER,
        [pick(2) ? directory : join(directory, "one.warc.gz"), site.origin, `${name}${round}`, pick(3) === 0],
        timing(),
      ),
    );
    const pruners = [0, 1].map(() => act(PRUNER, [directory, pruned], timing()));
    const reader = sleep(pick(900))
      .then(() => readAllOf(directory))
      .then(
        (urls) =>
          assert.equal(
            finished.filter((url) => !urls.has(url)),
            [],
            `round ${round}`,
          ),
        (error) => assert.is(error.code, "source-changed", error.stack),
      );
    const [, ...printed] = await Promise.all([reader, ...writers, ...pruners]);
    finished.push(...printed.flat());
    total += printed.flat().length;

    const urls = await readAllOf(directory);
    assert.equal(
      finished.filter((url) => !urls.has(url)),
      [],
      `round ${round}`,
    );
    for (const [name, content] of Object.entries(FOREIGN))
      assert.ok(readFileSync(join(directory, name)).equals(content), name);
  }
  await (await createArchive(directory)).close();
  await prune(directory, pruned);
  const urls = await readAllOf(directory);
  assert.equal([...finished.filter((url) => !urls.has(url)), ...pruned.urls.filter((url) => urls.has(url))], []);
  assert.equal(
    readdirSync(directory).filter((name) => /\.(lock|part|open)$/.test(name) && !FOREIGN[name]),
    [],
  );
  assert.ok(total > 0);
});

test.run();
