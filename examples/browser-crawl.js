// Loads a page in Chromium and archives all that it requests, the requests of its scripts included.
//   node examples/browser-crawl.js [URL] [OUTPUT.warc.gz]
// With no URL, it serves a small site of its own. Chromium is found in the CHROMIUM variable or on the PATH.
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { chromium } from "playwright-core";
import { recordingFetch, WarcWriter } from "warc-streams";
import { exclude, Filter, similarUrls, uniqueUrls } from "warc-streams/filters";
import { createFile } from "warc-streams/node";

const DEMO_PAGE = `<!doctype html><title>Demo</title><script type="module">
  const send = (url, init) => fetch(url, init).then((response) => response.text(), () => {});
  for (let day = 1; day <= 20; day++) await send("/calendar/2024-05-" + day);
  for (const query of ["maps", "charts", "maps"]) await send("/search", { method: "POST", body: query });
  await send("/analytics/hit");
</script>`;

async function serveDemo() {
  const server = createServer(({ url }, response) => {
    response.setHeader("Content-Type", "text/html");
    response.end(url === "/" ? DEMO_PAGE : "An answer");
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}/`;
}

function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const paths = ["chromium", "chromium-browser"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const path = process.env.CHROMIUM ?? paths.find((one) => existsSync(one));
  if (!path) throw new Error("install Chromium, or put its path in the CHROMIUM variable");
  return path;
}

const [address = await serveDemo(), output = `archives/browser-${Date.now()}.warc.gz`] = process.argv.slice(2);
const executablePath = findChromium();
mkdirSync(dirname(output), { recursive: true });
const writer = new WarcWriter(createFile(output));
// This fetch leaves cookies, Authorization and API keys out of the requests that it stores.
const fetchAndStore = recordingFetch(writer);
const scope = new Filter([exclude("/analytics")]);
const novelty = new Filter([uniqueUrls(), similarUrls(5)]);

/** What is out of scope is never sent. A repeat is sent, so that the page works, but is not stored. */
async function handle(route) {
  const request = route.request();
  const planned = { url: request.url(), method: request.method(), body: request.postDataBuffer() };
  const refusal = await scope.checkUrl(planned);
  const drop = refusal ?? (await novelty.checkUrl(planned));
  console.log(drop ? "dropped" : "stored ", planned.method, planned.url, drop ? `(${drop.reason})` : "");
  if (drop) return refusal ? route.abort() : route.continue();

  // The browser would follow a redirect out of sight of this handler, so fetch follows it and stores each hop.
  const response = await fetchAndStore(planned.url, { ...planned, headers: await request.allHeaders() });
  if (response.redirected && request.isNavigationRequest()) {
    // The page must know its true address, or its relative links would be wrong. That address is stored already.
    await novelty.checkUrl(response.url);
    const body = `<script>location.replace(${JSON.stringify(response.url)})</script>`;
    return route.fulfill({ contentType: "text/html", body });
  }
  const headers = { ...Object.fromEntries(response.headers), "set-cookie": response.headers.getSetCookie().join("\n") };
  // The body is decoded by now.
  for (const name of ["content-encoding", "content-length", "transfer-encoding"]) delete headers[name];
  await route.fulfill({ status: response.status, headers, body: Buffer.from(await response.arrayBuffer()) });
}

const browser = await chromium.launch({ executablePath });
try {
  const context = await browser.newContext({ serviceWorkers: "block" });
  await context.route(/^https?:/, (route) =>
    handle(route).catch((error) => {
      console.error(`${route.request().url()}: ${error.message}`);
      return route.abort().catch(() => {});
    }),
  );
  const page = await context.newPage();
  await page.goto(address, { waitUntil: "networkidle" });
} finally {
  await browser.close();
  await writer.close({ signal: AbortSignal.timeout(10_000) });
}
console.log(`wrote ${output}`);
