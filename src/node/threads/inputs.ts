import { createReadStream, statSync } from "node:fs";
import { openWacz } from "../../archive/wacz/read.ts";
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

async function unpacked(input: Input): Promise<Input[]> {
  if (!WACZ.test(input.name)) return [input];
  const container = { ...input, wacz: await openWacz(toRandomAccess((await input.open()) as URL)) };
  return Promise.all(
    container.wacz.archives.map(async ({ name, source }) => ({
      name: `${input.name}/${name.replace(/^(.*\.wacz\/)?/i, "$&archive/")}`,
      size: await source.size(),
      open: async () => source,
      container,
    })),
  );
}

/** The archives at a path or an http(s) URL: a file, those under a directory, or those in a WACZ. */
export async function inputsAt(location: string, leftOut?: string): Promise<Input[]> {
  if (!isWebAddress(location))
    return (await Promise.all(archivesAt(location, leftOut).map(fileInput).map(unpacked))).flat();
  const url = new URL(location);
  return unpacked({ name: url.origin + url.pathname, open: async () => url });
}
