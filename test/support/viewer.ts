// A Chromium page with the viewer in it, new for each test, and what a user does there.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { suite } from "uvu";
import { bytes, gzip, response } from "./archives.ts";
import { launchChromium } from "./chromium.ts";

export const VIEWER = pathToFileURL("dist/viewer.html").href;
export const PIXEL = Buffer.from("R0lGODlhAQABAIAAAP8AAAAAACH5BAAAAAAALAAAAAABAAEAAAICRAEAOw==", "base64");
export const typed = (name, type, body, options?) => response(name, `Content-Type: ${type}\r\n`, body, options);
export const gzipped = (records) => bytes(...records.map((one) => gzip(one)));

export let page;
/** What the page has thrown. */
export let errors;

export function viewerSuite(name) {
  const test = suite(name);
  let browser;
  test.before(async () => {
    browser = await launchChromium();
  });
  test.after(() => browser.close());
  test.before.each(async () => {
    page = await browser.newPage({ viewport: { width: 1300, height: 800 } });
    page.setDefaultTimeout(20_000);
    errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(VIEWER);
  });
  test.after.each(() => page.close());

  return test;
}

export const pick = (files) =>
  page.setInputFiles(
    "#picker",
    Object.entries(files).map(([name, data]) => ({ name, mimeType: "", buffer: Buffer.from(data) })),
  );
export const scanned = () => page.waitForSelector("[data-state=done] #list[aria-busy=false]");
export const open = (files) => pick(files).then(scanned);
export const settled = () => page.waitForSelector("#detail[aria-busy=false]", { state: "attached" });
export const shown = () => page.locator("#detail").innerText();
export const body = () => page.locator(".panel .text").textContent();
export const tab = (name) => page.getByRole("tab", { name }).click().then(settled);
export const preview = () => page.frameLocator("#detail iframe");

export async function listed() {
  await scanned();
  return (await page.locator("#list .url").allTextContents()).map((url) => url.split("/").pop());
}

export async function choose(name) {
  await page.locator(`#list .row[title$="/${name}"]`).first().click();
  await settled();
}

export async function downloaded(selector) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click(selector)]);
  return { name: download.suggestedFilename(), data: readFileSync(await download.path()) };
}
