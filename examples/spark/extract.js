// node extract.js FILE START-END: an extractor of your own, for one split. It prints the title of each page.
import { readWarc } from "warc-streams";
import { openFile } from "warc-streams/node";

const [location, range] = process.argv.slice(2);
const [start, end] = range.split("-").map(Number);
const source = location.includes("://") ? new URL(location) : await openFile(location);

for await (const record of readWarc(source, { range: { start, end }, filter: ({ type }) => type === "response" })) {
  if (!record.http?.headers.get("content-type")?.includes("html")) continue;
  const title = /<title>([^<]*)/i.exec(await record.body.text())?.[1];
  console.log(JSON.stringify({ url: record.url, title }));
}
