import { createReadStream, statSync } from "node:fs";
import { toRandomAccess } from "../streams/source.ts";
import { openWacz } from "../wacz/read.ts";
import { archivesAt } from "./archive-files.ts";
import type { Input } from "./jobs.ts";
import { openFile } from "./open-file.ts";

function fileInput(path: string): Input {
  const stats = statSync(path);
  if (!stats.isFile()) return { name: path, open: async () => createReadStream(path) };
  return { name: path, path, size: stats.size, open: () => openFile(path) };
}

async function unpacked(input: Input): Promise<Input[]> {
  if (!/\.wacz$/i.test(input.name)) return [input];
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
export async function inputsAt(location: string): Promise<Input[]> {
  if (!/^https?:\/\//i.test(location))
    return (await Promise.all(archivesAt(location).map(fileInput).map(unpacked))).flat();
  const url = new URL(location);
  return unpacked({ name: url.origin + url.pathname, open: async () => url });
}
