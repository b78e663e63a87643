import { createReadStream, statSync } from "node:fs";
import { nameInWacz, openWacz } from "../../archive/wacz/read.ts";
import { toRandomAccess } from "../../io/sources/source.ts";
import { isWebAddress } from "../../io/sources/under-base.ts";
import { archivesAt, statMoving, WACZ } from "../files/archive-paths.ts";
import { openFile } from "../files/open-file.ts";
import type { Input } from "./jobs.ts";

function fileInput(path: string): Input {
  const stats = statMoving(path) ?? statSync(path);
  if (!stats.isFile()) return { name: path, open: async () => createReadStream(path) };
  return { name: path, path, size: Number(stats.size), open: () => openFile(path) };
}

/** It fails when it is read, so that the inputs beside it still are. */
export function failingInput(name: string, error: unknown): Input {
  return { name, open: () => Promise.reject(error) };
}

async function unpacked(input: Input): Promise<Input[]> {
  if (!WACZ.test(input.name)) return [input];
  return archivesInWacz(input).catch((error) => [
    { ...failingInput(input.name, error), brokenWacz: error.code === "bad-wacz" ? input : undefined },
  ]);
}

async function inputsOfFile(path: string): Promise<Input[]> {
  try {
    return await unpacked(fileInput(path));
  } catch (error) {
    return [failingInput(path, error)];
  }
}

async function archivesInWacz(input: Input): Promise<Input[]> {
  const container = { ...input, wacz: await openWacz(toRandomAccess((await input.open()) as URL)) };
  return Promise.all(
    container.wacz.archives.map(async ({ name, source }) => ({
      name: nameInWacz(input.name, name),
      size: await source.size(),
      open: async () => source,
      container,
    })),
  );
}

/** A URL's query and password are no part of its name. */
export function inputNameOf(location: string): string {
  if (!isWebAddress(location)) return location;
  const { origin, pathname } = new URL(location);
  return origin + pathname;
}

/** The archives at a path or an http(s) URL: a file, those under a directory, or those in a WACZ. */
export async function inputsAt(location: string, leftOut?: string): Promise<Input[]> {
  // Listings name a WARC in a WACZ as if that were a folder.
  const wacz = /^(.*?\.wacz)\/./i.exec(location)?.[1];
  if (wacz && !isWebAddress(wacz) && statSync(wacz, { throwIfNoEntry: false })?.isFile()) {
    const found = (await inputsAt(wacz)).filter(({ name, container }) => name === location || !container);
    if (found.length) return found;
  }
  if (!isWebAddress(location)) return (await Promise.all(archivesAt(location, leftOut).map(inputsOfFile))).flat();
  return unpacked({ name: inputNameOf(location), open: async () => new URL(location) });
}
