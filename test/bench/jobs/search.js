// search.js INDEX LINES: looks up URLs all over the index that `indexes.ts` builds.
import { openIndex } from "warc-streams";
import { openFile } from "warc-streams/node";
import { peakMemory } from "./peak.js";

const COUNT = 5000;
const index = await openIndex(await openFile(process.argv[2]));
const start = performance.now();
for (let round = 0; round < COUNT; round++) {
  const number = (round * 2_654_435_761) % Number(process.argv[3]);
  const found = [];
  for await (const entry of index.lookup(`https://example.com/page/${`${number}`.padStart(8, "0")}`)) found.push(entry);
  if (found.length !== 1 || found[0].offset !== number) throw new Error(`page ${number} was not found`);
}
console.log(JSON.stringify({ each: (performance.now() - start) / COUNT, peak: peakMemory() }));
