// warcio.js JOB FILE [JSON]
import { createReadStream, openSync, readFileSync, readSync } from "node:fs";
import { unpackPages } from "./pages.js";
import { work } from "./work-warcio.js";

const [job, path, json] = process.argv.slice(2);
const descriptor = openSync(path);

/** One read for each record, which is the quickest way to feed it. */
function slice(offset, length) {
  if (length > 2 ** 24) return createReadStream(path, { start: offset });
  const bytes = new Uint8Array(length);
  readSync(descriptor, bytes, 0, length, offset);
  return [bytes];
}

const special = {
  write: async () => work.write(unpackPages(readFileSync(path)), (await import("warcio/node")).WARCSerializer),
  lookup: () => work.lookup(slice, JSON.parse(json)),
};
console.log(JSON.stringify(await (special[job]?.() ?? work[job](createReadStream(path)))));
