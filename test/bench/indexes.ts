import { writeFile } from "node:fs/promises";
import { createRecord } from "../../src/index.ts";
import { createArchive } from "../../src/node/index.ts";
import { cached, placesIn } from "./inputs.ts";
import { atLeast, atMost, figure, job, NODE, race, row, runOnce, sameWork } from "./measure.ts";

const LINES = 10_000_000;

function* indexText() {
  for (let start = 0; start < LINES; start += 10_000) {
    yield Array.from({ length: 10_000 }, (_, at) => {
      const path = `/page/${`${start + at}`.padStart(8, "0")}`;
      return `com,example)${path} 20240101000000 {"url": "https://example.com${path}", "mime": "text/html", "status": "200", "digest": "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ", "length": "9000", "offset": "${start + at}", "filename": "crawl.warc.gz"}\n`;
    }).join("");
  }
}

export async function index(path: string) {
  const places = JSON.stringify(await placesIn(path, 4000));
  const [one, other] = await race([
    [...NODE, job("ours"), "lookup", "function", path, places],
    [...NODE, job("warcio"), "lookup", path, places],
  ]);
  sameWork(one, other);
  atLeast(
    `One record by offset: ${figure(one.each)} ms against ${figure(other.each)} ms`,
    other.each / one.each,
    "times",
    2.5,
  );

  const { each, peak } = await runOnce([
    ...NODE,
    job("search"),
    await cached("large.cdxj", (to) => writeFile(to, indexText())),
    `${LINES}`,
  ]);
  atMost("A lookup in an index of 10 million lines", each, "ms", 1);
  atMost("Peak memory of those lookups", peak, "MiB", 100);
}

const CAPTURES_IN_A_FILE = 20;

/** A directory as hourly rotation leaves it. Every fourth page repeats an earlier one, and is a revisit. */
function rotated(files: number) {
  return cached(`${files}-files`, async (directory) => {
    const archive = await createArchive(directory, { dedupe: true, maxSize: 1 });
    for (let file = 0; file < files; file++) {
      const records = Array.from({ length: CAPTURES_IN_A_FILE }, (_, at) => {
        const number = at * files + file;
        const url = `http://example.com/${number}`;
        const request = createRecord({ type: "request", url, http: {} });
        const body = `page ${number % 4 === 3 ? number - 3 : number} ${"text ".repeat(400)}`;
        return [
          request,
          createRecord({ type: "response", url, http: {}, body, headers: { "WARC-Concurrent-To": request.id } }),
        ];
      });
      await archive.writeAll(records.flat());
    }
    await archive.close();
  });
}

export async function files() {
  const run = async (count, ...more) => [
    ...NODE,
    job("many-files"),
    await rotated(count),
    `${count * CAPTURES_IN_A_FILE}`,
    ...more,
  ];
  const [{ first, each, miss }, few, many] = await race([
    await run(5000),
    await run(500, "all"),
    await run(5000, "all"),
  ]);
  atMost("5,000 files of 20 captures: from the start of the process to the first answer", first, "s", 2);
  atMost("Each later answer", each, "ms", 1);
  row("The first miss, which checks every index", `${figure(miss)} s`);
  atMost("Time to read every capture, against 500 files", many.seconds / few.seconds, "times", 11);
}
