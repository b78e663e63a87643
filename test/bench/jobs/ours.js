// ours.js JOB HOW FILE [JSON]
import { readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { openFile } from "warc-streams/node";
import { unpackPages } from "./pages.js";
import { peakMemory } from "./peak.js";
import { work } from "./work.js";

const [job, how, path, json = "null"] = process.argv.slice(2);

/** Node 20's own adapters read in small steps, or without bound. */
async function fileStream() {
  const file = await open(path);
  return new ReadableStream({
    async pull(controller) {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafeSlow(2 ** 20));
      if (bytesRead) controller.enqueue(buffer.subarray(0, bytesRead));
      else controller.close(await file.close());
    },
  });
}

const sources = { write: () => unpackPages(readFileSync(path)), capture: () => JSON.parse(json) };
const source = await (sources[job] ?? (how === "stages" ? fileStream : () => openFile(path)))();
console.log(JSON.stringify({ ...(await work[job](source, how, JSON.parse(json))), peak: peakMemory() }));
