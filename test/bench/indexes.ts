import { writeFile } from "node:fs/promises";
import { cached, placesIn } from "./inputs.ts";
import {
  atLeast,
  atMost,
  COMMAND,
  figure,
  job,
  NODE,
  race,
  runOnce,
  sameWork,
  timesFaster,
  WARCIO_COMMAND,
} from "./measure.ts";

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
  const [ours, peer] = await race(
    [
      [...NODE, COMMAND, "cdx", path],
      [...NODE, WARCIO_COMMAND, "cdx-index", path],
    ],
    { discard: true },
  );
  timesFaster("`cdx`, against `warcio cdx-index`", ours, peer, 6);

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
