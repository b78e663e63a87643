import { parentPort } from "node:worker_threads";
import type { Linking } from "./found-links.ts";
import { findLinks } from "./found-links.ts";
import { GivenLinks } from "./given-links.ts";

const given = new GivenLinks();

// With `on`, Deno would look at each byte of a page for a port, which takes ten times as long as finding its links.
parentPort?.addEventListener("message", async (event) => {
  const [number, linking] = (event as MessageEvent<[number, Linking]>).data;
  parentPort?.postMessage([number, await findLinks(linking, given)]);
});
