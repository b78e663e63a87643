// Records all that Chromium requests for a page, and then shows it the page again from the archive.
//   CHROMIUM=$(which chromium) node examples/browser.js [DIRECTORY] [URL]
import { chromium } from "playwright-core";
import { startProxy } from "warc-streams/proxy";
import { startSite } from "./site.js";

const site = await startSite();
const [directory = "archives", url = site.urls[0]] = process.argv.slice(2);

async function titleThrough(proxy) {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    proxy: { server: proxy.url },
    args: [`--ignore-certificate-errors-spki-list=${proxy.caFingerprint}`],
  });
  try {
    const page = await browser.newPage();
    await page.goto(url, { waitUntil: "networkidle" });
    return await page.title();
  } finally {
    await browser.close();
    await proxy.close();
  }
}

console.log("recorded:", await titleThrough(await startProxy(directory)));
site.close();
console.log("replayed:", await titleThrough(await startProxy(directory, { replay: "only" })));
