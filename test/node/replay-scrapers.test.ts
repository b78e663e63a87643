import { join } from "node:path";
import withCookies from "fetch-cookie";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { recordingFetch, replayFetch, WarcWriter } from "warc-streams";
import { createArchive, createFile, openArchive } from "warc-streams/node";
import { seeded } from "../support/archives.ts";
import { directoryWith } from "../support/command.ts";
import { startStatefulSite } from "../support/stateful-site.ts";

const SCRAPERS = Number(process.env.SCRAPERS ?? 16);

/** Runs the steps that `seed` chooses, and gives all that they saw. */
async function scrape(plain, origin, seed) {
  const random = seeded(seed);
  const browser = withCookies(plain);
  const get = async (path, init = {}, fetch = plain) => {
    const headers = { ...init.headers, "x-trace": crypto.randomUUID(), date: new Date().toUTCString() };
    const answer = await fetch(origin + path, { ...init, headers });
    return { status: answer.status, url: answer.url, text: await answer.text() };
  };
  async function pages(ask) {
    const seen = [await ask(undefined)];
    for (let next; (next = JSON.parse(seen.at(-1).text).next); ) seen.push(await ask(next));
    return seen;
  }
  const several = (step) => Promise.all(Array.from({ length: 2 + random(4) }, step));
  const steps = [
    () => get("/login", { method: "POST", body: new URLSearchParams({ user: "a", password: "b" }) }, browser),
    () => get(["/account", "/logout", "/gate"][random(3)], {}, browser),
    async () => {
      const [path, seen] = [`/job?id=${random(2)}`, []];
      while (!seen.at(-1)?.text.includes("done")) seen.push(await get(path));
      return seen;
    },
    () => pages((cursor) => get("/by-header", { headers: cursor ? { "x-cursor": cursor } : {} })),
    () => pages((cursor) => get("/by-body", { method: "POST", body: JSON.stringify({ cursor }) })),
    () => several(() => get("/price", { headers: { "accept-language": ["en", "de", "fr"][random(3)] } })),
    () => several(() => get(["/counter", "/to-counter?status=302", "/to-counter?status=307"][random(3)])),
    () => several(() => get("/echo", { method: ["POST", "PUT", "DELETE"][random(3)], body: `${random(2)}` })),
    () => get("/tagged", { headers: random(2) ? { "if-none-match": '"1"' } : {} }),
    () => get(`/page${random(3)}`, { method: random(3) ? "GET" : "HEAD" }),
  ];
  const transcript = [];
  for (let count = 0; count < 25; count++) transcript.push(await steps[random(steps.length)]());
  return transcript;
}

/** Ways to record into a directory. Each gives a `fetch` and the means to finish. */
const RECORDERS = [
  (directory) => createArchive(directory, { proxy: false }),
  (directory) => createArchive(directory, { proxy: false, dedupe: true }),
  (directory) => createArchive(directory, { proxy: false, dedupe: true, maxSize: 5000, fidelity: "wire" }),
  (directory) => {
    const writer = new WarcWriter(createFile(join(directory, `${crypto.randomUUID()}.warc.gz`)));
    return { fetch: recordingFetch(writer), close: () => writer.close() };
  },
];

test("random scrapers get in replay the transcript that they got live", async () => {
  for (let seed = 0; seed < SCRAPERS; seed++) {
    const site = await startStatefulSite(seed);
    const directory = directoryWith();
    let live;
    // The first run is another scraper's, whose answers must not show.
    for (const scraper of [seed + 1000, seed]) {
      const recorder = await RECORDERS[seed % RECORDERS.length](directory);
      live = await scrape(recorder.fetch, site.origin, scraper);
      await recorder.close();
    }
    site.close();
    assert.equal(await scrape(replayFetch(await openArchive(directory)), site.origin, seed), live, `seed ${seed}`);
  }
});

test.run();
