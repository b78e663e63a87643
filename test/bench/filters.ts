// The filter rules: what --max-repeats drops among real pages, and how quick and small the rules for URLs are.
import { rmSync } from "node:fs";
import { createRecord, readWarc } from "../../src/index.ts";
import { openFile } from "../../src/node/index.ts";
import { seeded } from "../support/archives.ts";
import { archive, CACHE } from "./inputs.ts";
import { BEYOND, FAMILIAR, HELD_OUT, visit } from "./jobs/filter-block-pages.js";
import { atLeast, atMost, COMMAND, figure, job, NODE, race, row, runOnce } from "./measure.ts";

const LIMIT = 3;
const COPIES = 100;
const SETS = { familiar: FAMILIAR, "held-out": HELD_OUT, "with changing words": BEYOND };

/** The responses in a file: the real ones by digest, and a count for each kind of block page. */
async function census(path: string) {
  const real = new Set<string>();
  const blocks = new Map<string, number>();
  for await (const { headers, id } of readWarc(await openFile(path), { filter: ({ type }) => type === "response" })) {
    const kind = headers.get("Block-Page");
    if (kind) blocks.set(kind, (blocks.get(kind) ?? 0) + 1);
    else real.add(headers.get("WARC-Payload-Digest") ?? id);
  }
  return { real, blocks };
}

/** The real pages, with a block page from the same host after every third. */
async function* mixed(path: string) {
  const random = seeded(7);
  const kinds = Object.values(SETS).flatMap(Object.entries);
  let pages = 0;
  let blocks = 0;
  for await (const record of readWarc(await openFile(path))) {
    yield record;
    if (record.type !== "response" || pages++ % 3 || blocks === COPIES * kinds.length) continue;
    const [kind, render] = kinds[blocks % kinds.length];
    const facts = visit(new URL(record.url).origin, blocks++, random);
    const http = { headers: { "Content-Type": "text/html; charset=utf-8" } };
    yield createRecord({
      type: "response",
      url: facts.url,
      headers: { "Block-Page": kind },
      http,
      body: render(facts),
    });
  }
}

async function repeats(path: string) {
  rmSync(`${CACHE}/blocked.warc.gz`, { force: true });
  const input = await archive("blocked.warc.gz", () => mixed(path));
  const output = `${CACHE}/unblocked.warc.gz`;
  const { seconds } = await runOnce([
    ...NODE,
    COMMAND,
    "filter",
    input,
    "-o",
    output,
    "--force",
    `--max-repeats=${LIMIT}`,
  ]);
  const [before, after] = [await census(input), await census(output)];
  for (const [name, set] of Object.entries(SETS)) {
    const kinds = Object.keys(set);
    const surplus = ({ blocks }) => kinds.reduce((sum, kind) => sum + Math.max((blocks.get(kind) ?? 0) - LIMIT, 0), 0);
    const what = `Of ${figure(surplus(before))} surplus block pages, ${name}: dropped`;
    const dropped = 100 * (1 - surplus(after) / surplus(before));
    if (set === BEYOND) row(what, `${figure(dropped)} %`);
    else atLeast(what, dropped, "%", 95);
  }
  const lost = 100 * (1 - after.real.size / before.real.size);
  row(`Of ${figure(before.real.size)} distinct real pages: dropped`, `${figure(lost)} %`, "under 0.1 %", lost < 0.1);
  row(`filter --max-repeats ${LIMIT} on those pages`, `${figure(seconds)} s`);
}

export async function filters(path: string) {
  await repeats(path);
  const [calls, stage] = await race(["calls", "stage"].map((how) => [...NODE, job("filter-urls"), how]));
  if (calls.kept !== stage.kept) throw new Error(`the stage kept ${stage.kept} URLs, and the calls ${calls.kept}`);
  atLeast("Seen and similar rules, by Filter.checkUrl", calls.rate, "URLs/s", 300_000);
  row("The same through filterUrls, one URL a chunk", `${figure(stage.rate)} URLs/s`);
  const bloom = await runOnce([...NODE, "--expose-gc", job("filter-urls"), "bloom"]);
  atMost("Bloom filter of 10 million URLs", bloom.bytes / 1e6, "MB", 32);
  atMost("New URLs that it takes for seen", bloom.wrongPerMillion, "in a million", 100);
}
