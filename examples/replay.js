// node examples/replay.js DIRECTORY: one scraper, run live and then again with its site gone.
import { replayFetch } from "warc-streams";
import { createArchive, openArchive } from "warc-streams/node";
import { startSite } from "./site.js";

const [directory = "archives/replay"] = process.argv.slice(2);
const site = await startSite();

async function scrape(fetch, pattern) {
  for (const url of site.urls) console.log(pattern.exec(await (await fetch(url)).text())?.[1] ?? "-");
}

const archive = await createArchive(directory, { dedupe: true, proxy: false });
await scrape(archive.fetch, /<h1>(.*?)</);
await archive.close();
site.close();

await scrape(replayFetch(await openArchive(directory)), /<p>(.*?)</);
