// warcio.js JOB FILE
import { createReadStream, readFileSync } from "node:fs";
import { unpackPages } from "./pages.js";
import { work } from "./work-warcio.js";

const [job, path] = process.argv.slice(2);
const done =
  job === "write"
    ? work.write(unpackPages(readFileSync(path)), (await import("warcio/node")).WARCSerializer)
    : work[job](createReadStream(path));
console.log(JSON.stringify(await done));
