// crawl.js SITE OPTIONS: captures a site with createArchive, into a directory that it then removes.
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { createArchive } from "warc-streams/node";
import { fetchAll } from "./fetch-all.js";

const [site, options] = process.argv.slice(2).map((json) => JSON.parse(json));
const directory = mkdtempSync(".cache/bench/crawl-");
const archive = await createArchive(directory, { proxy: false, ...options });
const memory = [];
const total = await fetchAll(archive.fetch, site, (done) => {
  if (done % 10_000 || !globalThis.gc) return;
  globalThis.gc();
  const { rss, heapUsed } = process.memoryUsage();
  memory.push({ rss: rss / 2 ** 20, heap: heapUsed / 2 ** 20 });
});
await archive.close();
const sizes = readdirSync(directory)
  .filter((name) => name.endsWith(".gz"))
  .map((name) => statSync(`${directory}/${name}`).size);
console.log(JSON.stringify({ ...total, memory, size: sizes.reduce((sum, size) => sum + size) }));
rmSync(directory, { recursive: true });
