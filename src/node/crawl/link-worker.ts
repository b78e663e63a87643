import { parentPort } from "node:worker_threads";
import type { Linking } from "./found-links.ts";
import { findLinks } from "./found-links.ts";
import { GivenLinks } from "./given-links.ts";

const given = new GivenLinks();

parentPort?.on("message", async ([number, linking]: [number, Linking]) =>
  parentPort?.postMessage([number, await findLinks(linking, given)]),
);
