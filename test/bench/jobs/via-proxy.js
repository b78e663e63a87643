// via-proxy.js PROXY SITE: gets the site's pages through an HTTP proxy, 16 at a time.
import { Agent, get } from "node:http";

const proxy = new URL(process.argv[2]);
const { origin, count } = JSON.parse(process.argv[3]);
const agent = new Agent({ keepAlive: true });
const total = { records: 0, bytes: 0 };

async function getOn() {
  while (total.records < count) {
    const options = { agent, path: `${origin}/${total.records++}`, headers: { host: new URL(origin).host } };
    const response = await new Promise((resolve, reject) => get(proxy, options, resolve).on("error", reject));
    if (response.statusCode !== 200) throw new Error(`status ${response.statusCode}`);
    for await (const chunk of response) total.bytes += chunk.length;
  }
}
await Promise.all(Array.from({ length: 16 }, getOn));
agent.destroy();
console.log(JSON.stringify(total));
