import { createReadStream, readFileSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { readWarc } from "../../src/index.ts";
import { openFile } from "../../src/node/index.ts";
import { record, seeded } from "../support/archives.ts";
import { launchChromium } from "../support/chromium.ts";
import { cached } from "./inputs.ts";
import { atMost, figure, median, row } from "./measure.ts";

const LARGE = 2e9;
const MANY = 1_000_000;
const OPENS = 100;

// A string, because the compiler's helpers do not exist in the page. Each time runs until the next frame is painted.
// A record is open when its facts and body view are in the page; a preview's frame then lays itself out elsewhere.
const PROBE = `
  const $ = (selector) => document.querySelector(selector);
  const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const until = (holds) => new Promise((resolve) => {
    const observer = new MutationObserver(() => holds() && (observer.disconnect(), resolve()));
    if (holds()) resolve();
    else observer.observe(document.body, { subtree: true, childList: true, attributes: true });
  });
  const since = async (start, holds) => (await until(holds), await painted(), performance.now() - start);
  const scrollTo = (part) => ($("#list").scrollTop = part * ($("#list").scrollHeight - $("#list").clientHeight), painted());
  globalThis.probe = {
    longestTask: 0,
    async open(part) {
      await scrollTo(part);
      const lines = document.querySelectorAll("#list .row");
      const line = [lines[2], lines[3]].find((one) => one.children[1].textContent !== "request") ?? lines[2];
      const start = performance.now();
      line.click();
      const time = await since(start, () => $("#detail").ariaBusy === "false");
      if (!$("#detail .panel > *")) throw new Error($("#detail").textContent);
      return time;
    },
    async search(text) {
      const start = performance.now();
      $("#search").value = text;
      $("#search").dispatchEvent(new Event("input"));
      return since(start, () => $("#list").ariaBusy === "false");
    },
    async frames(count) {
      const gaps = [];
      for (let frame = 0, last = await new Promise(requestAnimationFrame); frame < count; frame++) {
        $("#list").scrollTop += $("#list").scrollHeight / count;
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
      }
      return gaps;
    },
  };
  new PerformanceObserver((list) => {
    for (const { duration } of list.getEntries()) probe.longestTask = Math.max(probe.longestTask, duration);
  }).observe({ type: "longtask" });
  addEventListener("change", ({ timeStamp }) => {
    const hasPassed = (...states) => $("#list .row") && !states.includes($("#workspace").dataset.state);
    probe.firstRows = since(timeStamp, hasPassed);
    probe.listed = since(timeStamp, () => hasPassed("scanning"));
    probe.checked = since(timeStamp, () => hasPassed("scanning", "checking"));
  }, true);`;

function repeated(path: string) {
  return cached(`2GB-of-${basename(path)}`, (target) => {
    async function* copies() {
      for (let size = 0; size < LARGE; size += statSync(path).size) yield* createReadStream(path);
    }
    return writeFile(target, copies());
  });
}

function millionRecords() {
  return cached("million.warc.gz", (target) => {
    function* members() {
      for (let first = 0; first < MANY; first += 1000) {
        const names = Array.from(
          { length: 1000 },
          (_, at) => `articles/${(first + at) % 997}/a-story-of-some-length-${first + at}.html`,
        );
        yield Buffer.concat(names.map((name) => gzipSync(record(name), { level: 1 })));
      }
    }
    return writeFile(target, members());
  });
}

async function largestIn(path: string) {
  let largest = { size: 0, url: "" };
  for await (const { block, url } of readWarc(await openFile(path)))
    if (url && block.size > largest.size) largest = { size: block.size, url };
  return largest;
}

/** Proportional set size in MB, which counts shared memory once. Linux only. */
function memoryOf(pid: number) {
  try {
    return Number(/^Pss: +(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))[1]) * 0.001024;
  } catch {
    return 0;
  }
}

/** Opens the file in a new browser, and watches the memory of all that browser's processes. */
async function withViewer(path: string, work) {
  const browser = await launchChromium();
  const control = await browser.newBrowserCDPSession();
  const memory = async () => {
    const { processInfo } = await control.send("SystemInfo.getProcessInfo");
    return processInfo.reduce((sum, { id }) => sum + memoryOf(id), 0);
  };
  try {
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
    const call = (code: string) => page.evaluate(`probe.${code}`);
    await page.waitForTimeout(1000);
    const blank = await memory();
    await page.goto(pathToFileURL("dist/viewer.html").href);
    await page.evaluate(`{${PROBE}}`);
    let peak = 0;
    const watch = setInterval(async () => {
      const now = await memory().catch(() => 0);
      peak = Math.max(peak, now);
    }, 1000).unref();
    await page.setInputFiles("#picker", path);
    const firstRows = await call("firstRows");
    const isScanning = async () => (await page.getAttribute("#workspace", "data-state")) !== "done";
    const scanned = async () => {
      const [listed, checked] = [(await call("listed")) / 1000, (await call("checked")) / 1000];
      if (await page.isVisible("#losses")) throw new Error(await page.textContent("#losses"));
      return { count: await page.textContent("#count"), listed, checked };
    };
    await work({ page, call, firstRows, isScanning, scanned, memory: () => ({ peak, blank }) });
    clearInterval(watch);
  } finally {
    await browser.close();
  }
}

function worstOf(what: string, times: number[], limit: number) {
  const worst = Math.max(...times);
  row(
    what,
    `median ${figure(median(times))} ms, worst of ${times.length}: ${figure(worst)} ms`,
    `at most ${limit} ms`,
    worst <= limit,
  );
}

async function longestTask(what: string, call) {
  const longest = await call("longestTask");
  row(
    `${what}: longest main-thread task`,
    longest ? `${figure(longest)} ms` : "under 50 ms",
    "at most 100 ms",
    longest <= 100,
  );
}

function reportMemory(what: string, { peak, blank }) {
  if (!peak) return row(`${what}: memory`, "measured on Linux only");
  atMost(`${what}: peak memory above the browser's with a blank tab`, peak - blank, "MB", 500);
  row(`${what}: peak memory of the whole browser`, `${figure(peak)} MB`);
}

export async function viewer(path: string) {
  const random = seeded(1);
  const anywhere = () => `open(${random(1e6) / 1e6})`;
  const largest = await largestIn(path);

  await withViewer(await repeated(path), async ({ page, call, firstRows, isScanning, scanned, memory }) => {
    const [during, after] = [[], []];
    while ((await isScanning()) && during.length < OPENS) {
      during.push(await call(anywhere()));
      await page.waitForTimeout(500);
    }
    const { count, listed, checked } = await scanned();
    atMost(`Viewer, 2 GB: ${count} listed`, listed, "s", 12);
    atMost("Viewer, 2 GB: every member checked", checked, "s", 35);
    while (after.length < OPENS) {
      after.push(await call(anywhere()));
      await page.waitForTimeout(100);
    }
    await call(`search(${JSON.stringify(largest.url)})`);
    const opensLargest = await call("open(0)");
    atMost("Viewer, 2 GB: first rows", firstRows, "ms", 300);
    worstOf("Viewer, 2 GB: open a record during the scan", during, 100);
    worstOf("Viewer, 2 GB: open a record after it", after, 100);
    atMost(`Viewer, 2 GB: open the largest record, of ${figure(largest.size / 1e6)} MB`, opensLargest, "ms", 100);
    await longestTask("Viewer, 2 GB", call);
    reportMemory("Viewer, 2 GB", memory());
  });

  await withViewer(await millionRecords(), async ({ page, call, scanned, memory }) => {
    const { listed, checked } = await scanned();
    row("Viewer, a million records: listed; checked", `${figure(listed)} s; ${figure(checked)} s`);
    worstOf("Viewer, a million records: a frame while scrolling from end to end", await call("frames(300)"), 50);
    const typed = "story 99999";
    const searches = [];
    for (let length = 1; length <= typed.length; length++)
      searches.push(await call(`search("${typed.slice(0, length)}")`));
    const count = await page.textContent("#count");
    if (count !== "19 of 1,000,000 records") throw new Error(`the search found ${count}`);
    worstOf("Viewer, a million records: from a key to the complete result", searches, 300);
    await longestTask("Viewer, a million records", call);
    reportMemory("Viewer, a million records", memory());
  });
}
