// node examples/count-types.js FILE, or with an archive on stdin
import { readWarc } from "warc-streams";
import { openFile } from "warc-streams/node";

const [path] = process.argv.slice(2);
const counts = new Map();
for await (const { type } of readWarc(path ? await openFile(path) : process.stdin)) {
  counts.set(type, (counts.get(type) ?? 0) + 1);
}
console.log(JSON.stringify(Object.fromEntries(counts)));
