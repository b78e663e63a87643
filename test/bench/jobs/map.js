// map.js JOBS FILE
import { mapRecords } from "warc-streams/node";

let words = 0;
for await (const count of mapRecords(process.argv[3], new URL("count-words.js", import.meta.url), {
  jobs: Number(process.argv[2]),
}))
  words += count;
console.log(JSON.stringify({ words }));
