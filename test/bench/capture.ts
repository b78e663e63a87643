import { packPages } from "./inputs.ts";
import { atLeast, atMost, figure, job, NODE, race, row, runOnce, sameWork } from "./measure.ts";
import { withServer } from "./server.ts";

const crawl = (site, options = {}) => [...NODE, job("crawl"), JSON.stringify(site), JSON.stringify(options)];

export async function capture(path: string) {
  const pages = await packPages(path);
  await withServer(pages, "gzip", async ({ origin }) => {
    const site = { origin, count: 5000 };
    const [ours, plain] = await race([
      crawl(site),
      [...NODE, job("ours"), "capture", "plain", pages, JSON.stringify(site)],
    ]);
    sameWork(ours, plain);
    atLeast(
      `\`archive.fetch\`, ${figure(5000 / ours.seconds)} pages a second, against plain \`fetch\``,
      (plain.seconds / ours.seconds) * 100,
      "%",
      70,
    );
  });
  await withServer(pages, "repeats", async ({ origin }) => {
    const [whole, deduped] = await race(
      [false, true].map((dedupe) => crawl({ origin, count: 5000 }, { dedupe })),
      {},
      1,
    );
    atLeast("Saved by dedupe, on 5,000 pages of which 30% repeat", (1 - deduped.size / whole.size) * 100, "%", 26);
  });
  await withServer(pages, "distinct", async ({ origin }) => {
    const { memory } = await runOnce(
      crawl({ origin, count: 100_000 }, { dedupe: true }).toSpliced(1, 0, "--expose-gc"),
    );
    const [first, last] = [memory[0], memory.at(-1)];
    row(
      "Resident memory after 10,000 and 100,000 captures, with dedupe",
      `${figure(first.rss)} and ${figure(last.rss)} MiB`,
    );
    atMost("Growth of the heap between them", last.heap - first.heap, "MiB", 2);
  });
}
