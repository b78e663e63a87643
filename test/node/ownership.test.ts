import fs, {
  chmodSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createArchive, prune } from "warc-streams/node";
import { bytes, fails, gzip, record, sleep, written } from "../support/archives.ts";
import { COMMAND, directoryWith, start, startScript, warcStreams, warcsIn } from "../support/command.ts";
import { contents, crawl, exchange, urlOf } from "../support/crawl.ts";

const OLD = "2001-01-01";
const inNode = "Deno" in globalThis ? test.skip : test;
const hidden = (directory) => readdirSync(directory).filter((name) => /\.(part|lock)$/.test(name));
const twoPages = () => written([...exchange("private", "secret"), ...exchange("public", "page")]);

async function withReplaced(name, replace, work) {
  const real = fs[name];
  fs[name] = replace(real);
  syncBuiltinESMExports();
  await work().finally(() => {
    fs[name] = real;
    syncBuiltinESMExports();
  });
}

test("another program's open file, locks and parts are left as they are", async () => {
  const files = {
    "WEB-1.warc.gz.open": bytes(gzip(record("a")), gzip(record("b")).subarray(0, 30)),
    ".terraform.lock": bytes("precious"),
    ".cron.lock": bytes(""),
    "notes.warc.gz.cdxj.open": bytes("x"),
    ".other.warc.gz.lock": bytes('{"pid":1}'),
    ".terraform.tar.part": bytes("x"),
    ".own.warc.gz.1.part": bytes("x"),
  };
  const directory = directoryWith(files);
  mkdirSync(join(directory, ".sync.lock"));
  for (const name of readdirSync(directory)) utimesSync(join(directory, name), 1, 1);
  for (const path of [directory, join(directory, "own.warc.gz")]) await crawl(path, {}, [exchange("old", "1", OLD)]);
  for (const name of ["WEB-1.warc.gz", "other.warc.gz"])
    assert.match((await fails(createArchive(join(directory, name)), "locked")).message, "another program");
  assert.equal(
    (await prune(directory, { before: new Date() })).map(({ action }) => action),
    ["skip", "delete", "delete"],
  );
  assert.equal(readdirSync(directory).sort(), [...Object.keys(files), ".sync.lock"].sort());
  for (const [name, content] of Object.entries(files))
    assert.ok(readFileSync(join(directory, name)).equals(content), name);
});

test("our open file is known by its warcinfo record when it was copied without its lock and journal", async () => {
  const directory = directoryWith();
  await crawl(directory, {}, [exchange("a", "1")]);
  const [name] = warcsIn(directory);
  renameSync(join(directory, name), join(directory, `${name}.open`));
  await crawl(directory, {}, []);
  assert.equal(warcsIn(directory), [name]);
});

test("what a killed or hung-up process left is removed by the next run, and what a live one has is not", async () => {
  const directory = directoryWith({ "in.warc.gz": gzip(record("a")) });
  const waiting = async () => {
    const before = hidden(directory).length;
    const job = start(
      ["bash", "-c", 'exec "$@" < <(sleep 20 2>/dev/null)', "-", ...COMMAND, "dedupe", "-", "-o", "out.warc.gz"],
      { cwd: directory },
    );
    while (hidden(directory).length === before) await sleep(20);
    return job;
  };
  const [hungUp, killed, live] = [await waiting(), await waiting(), await waiting()];
  hungUp.child.kill("SIGHUP");
  killed.child.kill("SIGKILL");
  await Promise.all([hungUp.done, killed.done]);
  assert.is(hidden(directory).length, 2);
  await warcStreams(directory, "recompress in.warc.gz other.warc");
  assert.is(hidden(directory).length, 1);
  live.child.kill("SIGKILL");
  await live.done;
  const path = join(directory, "one.warc.gz");
  await startScript('await createArchive(args[0], { dedupe: true }); process.kill(process.pid, "SIGKILL");', [path])
    .done;
  await crawl(path, { dedupe: true }, []);
  assert.equal(hidden(directory), []);
});

test("with no start time for a process, the heartbeat decides on its lock", async () => {
  const directory = directoryWith();
  const [path, lock] = [join(directory, "a.warc.gz"), join(directory, ".a.warc.gz.lock")];
  const archive = await createArchive(path);
  const owner = JSON.parse(readFileSync(lock, "utf8"));
  await archive.close();
  writeFileSync(lock, JSON.stringify({ ...owner, started: undefined, pid: process.ppid }));
  await fails(createArchive(path), "locked");
  utimesSync(lock, 1, 1);
  await crawl(path, {}, []);
});

inNode("a directory that cannot be synced is passed over, and a refused rename is tried again", async () => {
  const refusal = (code) => Object.assign(new Error(code), { code });
  const directory = directoryWith();
  const write = (name) => () => crawl(directory, { prefix: name }, [exchange(name, "1")]);
  await withReplaced(
    "fsyncSync",
    (real) => (descriptor) => {
      if (fs.fstatSync(descriptor).isDirectory()) throw refusal("EINVAL");
      real(descriptor);
    },
    write("a"),
  );
  let calls = 0;
  await withReplaced(
    "renameSync",
    (real) => (from, to) => {
      if (++calls % 3) throw refusal("EPERM");
      real(from, to);
    },
    write("b"),
  );
  assert.equal([await contents(directory), readdirSync(directory).length, calls], [["a=1", "b=1"], 4, 6]);
});

test("one file under two names has one writer, and is read once", async () => {
  const directory = directoryWith({ "a.warc.gz": await twoPages() });
  const at = (name) => join(directory, name);
  symlinkSync(at("a.warc.gz"), at("soft.warc.gz"));
  linkSync(at("a.warc.gz"), at("hard.warc.gz"));
  const archive = await createArchive(at("soft.warc.gz"));
  for (const name of ["a", "soft", "hard"]) await fails(createArchive(at(`${name}.warc.gz`)), "locked");
  await archive.writeAll(exchange("new", "1"));
  assert.is((await contents(directory)).length, 3);
  await archive.close();
  assert.equal([lstatSync(at("soft.warc.gz")).isSymbolicLink(), (await contents(directory)).length], [true, 3]);
});

test("prune keeps a file's mode, also for its index, and prunes the real file behind a link", async () => {
  const [directory, cold] = [
    directoryWith({ "own.warc.gz": await twoPages() }),
    directoryWith({ "x.warc.gz": await twoPages() }),
  ];
  chmodSync(join(directory, "own.warc.gz"), 0o600);
  symlinkSync(join(cold, "x.warc.gz"), join(directory, "x.warc.gz"));
  await prune(directory, { urls: urlOf("private") });
  assert.equal(
    ["own.warc.gz", "own.warc.gz.cdxj"].map((name) => statSync(join(directory, name)).mode & 0o777),
    [0o600, 0o600],
  );
  assert.equal(
    [await contents(cold), lstatSync(join(directory, "x.warc.gz")).isSymbolicLink()],
    [["public=page"], true],
  );
  await prune(directory, { urls: new URL(urlOf("public")) });
  assert.equal([readdirSync(directory), readdirSync(cold)], [[], []]);
});

test("a linked directory is followed, once, and one that leads nowhere stops a prune that could break revisits", async () => {
  const [directory, other] = [directoryWith(), directoryWith()];
  await crawl(directory, { dedupe: true, prefix: "old" }, [exchange("old", "same", OLD)]);
  await crawl(directory, { dedupe: true, prefix: "new" }, [exchange("new", "same")]);
  for (const name of readdirSync(directory))
    if (name.startsWith("new")) renameSync(join(directory, name), join(other, name));
  symlinkSync(other, join(directory, "later"));
  symlinkSync(directory, join(other, "loop"));
  await prune(directory, { before: "2020-01-01" });
  assert.equal(await contents(directory), ["old=same", "new=same"]);
  renameSync(other, `${other}-unmounted`);
  assert.match((await fails(prune(directory, { before: "2020-01-01" }))).message, "link to nothing");
});

inNode("a record that is written while prune surveys stays", async () => {
  const directory = directoryWith({ "a.warc.gz": await written(exchange("old", "1", OLD)) });
  const late = await written(exchange("new", "2"));
  // It lands after the survey, at the last moment before the file is locked.
  const appendFirst = (real) => (from, to) => {
    if (to.endsWith(".a.warc.gz.lock")) fs.appendFileSync(join(directory, "a.warc.gz"), late);
    real(from, to);
  };
  await withReplaced("linkSync", appendFirst, () => prune(directory, { before: "2020-01-01" }));
  assert.equal(await contents(directory), ["new=2"]);
});

test("prune names the WACZs and indexes that still show a URL", async () => {
  const directory = directoryWith({ "a.warc.gz": await twoPages() });
  for (const command of [
    "wacz a.warc.gz -o all.wacz",
    "cdx a.warc.gz --sort -o index.cdxj",
    "cdx a.warc.gz --cdx11 -o a.warc.gz.cdx",
  ])
    await warcStreams(directory, command);
  linkSync(join(directory, "a.warc.gz"), join(directoryWith(), "backup"));
  const { code, lines } = await warcStreams(directory, `prune . --url ${urlOf("private")} --yes`);
  assert.equal(
    [code, lines.map((line) => line.split(/:| +/).slice(0, 2).join(" "))],
    [1, ["rewrite a.warc.gz", "skip a.warc.gz.cdx", "skip all.wacz", "skip index.cdxj", "skip a.warc.gz"]],
  );
  assert.is((await warcStreams(directory, `prune . --url ${urlOf("absent")} --yes`)).code, 0);
});

test("an output inside the input directory is no input", async () => {
  const directory = directoryWith({ "a.warc.gz": await twoPages() });
  for (const command of ["recompress", "repair", "filter --status 200"])
    await warcStreams(directory, `${command} . -o out.warc.gz --force`);
  assert.equal(await contents(join(directory, "out.warc.gz")), ["private=secret", "public=page"]);
});

test("check, cdx and stats read a directory that is in rotation", async () => {
  const directory = directoryWith();
  const archive = await createArchive(directory, { maxSize: 1 });
  await archive.writeAll(exchange("first", "1"));
  let isDone = false;
  const results = Promise.all(
    ["check .", "cdx .", "stats .", "check . --jobs 2"].map((command) => warcStreams(directory, command)),
  ).finally(() => (isDone = true));
  for (let count = 0; !isDone; count++) await archive.writeAll(exchange(`${count}`, "1"));
  await archive.close();
  for (const { code, err, out } of await results) assert.is(code, 0, err + out.slice(0, 300));
});

test.run();
