// Needs `spark-submit` on the PATH: see docs/scaling.md.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bytes, gzip, noise, record, response } from "../support/archives.ts";
import { COMMAND, directoryWith, start, warcStreams } from "../support/command.ts";

const nested = bytes(...Array.from({ length: 20 }, (_, index) => gzip(record("phantom", noise(3000, index)))));
const archive = (name) =>
  bytes(
    ...Array.from({ length: 400 }, (_, index) =>
      gzip(
        index % 20
          ? response(`${index}${name}`, "Content-Type: text/html\r\n", `<title>${index}</title>`)
          : record(index, nested),
      ),
    ),
  );
// It prints a part of its lines and then fails, the first time that it is asked for the second split.
const FLAKY = `case "$*" in *" 300000-"*) if mkdir "$(dirname "$0")/failed" 2>/dev/null; then "$@" | head -n 5; exit 1; fi;; esac; exec "$@"`;
const directory = directoryWith({ "a.warc.gz": archive("a"), "b.warc.gz": archive("b"), "flaky.sh": FLAKY });

async function submit(...args) {
  const cluster = [
    "--master",
    "local-cluster[2,1,1024]",
    "--conf",
    "spark.ui.enabled=false",
    "--conf",
    "spark.driver.host=127.0.0.1",
  ];
  const job = [resolve("examples/spark/index.py"), "out", "a.warc.gz", "b.warc.gz", "--split-size", "300000"];
  const env = {
    ...process.env,
    SPARK_LOCAL_IP: "127.0.0.1",
    SPARK_LOCAL_HOSTNAME: "localhost",
    SPARK_SCALA_VERSION: "2.13",
  };
  const { code, err } = await start(["spark-submit", ...cluster, ...job, ...args], { cwd: directory, env }).done;
  assert.is(code, 0, err.slice(-3000));
  assert.is(new Set(err.match(/Registered executor .* with ID \d+/g)).size, 2);
  return readFileSync(join(directory, "out"), "utf8");
}

test("Spark's index equals cdx --sort, also when a task fails once and is retried", async () => {
  const { out, lines } = await warcStreams(directory, "cdx --sort a.warc.gz b.warc.gz");
  assert.is(lines.length, 800);
  assert.is(await submit("--command", COMMAND.join(" ")), out);
  assert.is(await submit("--command", `sh ${directory}/flaky.sh ${COMMAND.join(" ")}`), out);
  assert.ok(existsSync(join(directory, "failed")));
});

test("an extractor sees each page once", async () => {
  const lines = (await submit("--extractor", `${process.execPath} ${resolve("examples/spark/extract.js")}`))
    .trim()
    .split("\n");
  assert.equal([lines.length, new Set(lines).size], [760, 760]);
});

test.run();
