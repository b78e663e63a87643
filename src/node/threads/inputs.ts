import { createReadStream, statSync } from "node:fs";
import { openWacz } from "../../archive/wacz/read.ts";
import { toRandomAccess } from "../../io/sources/source.ts";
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
  const { archives } = await openWacz(toRandomAccess((await input.open()) as URL));
  return Promise.all(
    archives.map(async ({ name, source }) => ({
      name: `${input.name}/archive/${name}`,
      size: await source.size(),
      open: async () => source,
    })),
  );
}

/** The archives at a path or an http(s) URL: a file, those under a directory, or those in a WACZ. */
export async function inputsAt(location: string, leftOut?: string): Promise<Input[]> {
  if (!/^https?:\/\//i.test(location))
    return (await Promise.all(archivesAt(location, leftOut).map(fileInput).map(unpacked))).flat();
  const url = new URL(location);
  return unpacked({ name: url.origin + url.pathname, open: async () => url });
}
