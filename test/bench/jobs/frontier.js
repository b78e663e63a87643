// frontier.js DIRECTORY: mirrors a site whose pages have a thousand new links each, until a million are queued.
import { once } from "node:events";
import { createServer } from "node:http";
import { crawl } from "warc-streams/crawl";
import { peakMemory } from "./peak.js";

let next = 0;
const link = () => `<a href="/catalogue/garden-furniture/item-${next++}?colour=green&size=large">item</a>`;
const server = createServer(({ url }, response) =>
  response.end(url === "/robots.txt" ? "" : Array.from({ length: 1000 }, link).join("")),
);
await once(server.listen(0, "127.0.0.1"), "listening");
const stop = new AbortController();
await crawl(`http://127.0.0.1:${server.address().port}/`, process.argv[2], {
  depth: Infinity,
  delay: 0,
  signal: stop.signal,
  onUrl: (_, { queued }) => queued >= 1_000_000 && stop.abort(),
});
server.close();
console.log(JSON.stringify({ peak: peakMemory() }));
