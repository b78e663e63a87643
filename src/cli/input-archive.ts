import { createReadStream, statSync } from "node:fs";
import type { Archive } from "../archive/archive.ts";
import { openFiles } from "../archive/archive.ts";
import { leaveOut } from "../archive/catalog.ts";
import type { OpenArchiveOptions } from "../archive/open-catalog.ts";
import type { ArchiveFile } from "../archive/wacz/read.ts";
import { spoolBytes } from "../io/bodies/spool.ts";
import type { SeekableSource } from "../io/sources/source.ts";
import { toRandomAccess } from "../io/sources/source.ts";
import { openArchive } from "../node/archive/open-archive.ts";
import type { Input } from "../node/threads/jobs.ts";

/** One location as an archive, for lookups. A pipe is first kept in a spool. */
export async function archiveAt(location: string, options?: OpenArchiveOptions): Promise<Archive> {
  const isPipe = location === "-" || statSync(location, { throwIfNoEntry: false })?.isFIFO();
  if (!isPipe) return openArchive(location, options);
  return openArchive(await spoolBytes(location === "-" ? process.stdin : createReadStream(location)), options);
}

/** The inputs as one archive, for lookups. They must be able to seek. */
export async function archiveOf(inputs: Input[], options: OpenArchiveOptions): Promise<Archive> {
  const files: ArchiveFile[] = [];
  for (const { name, open } of inputs.map((input) => input.brokenWacz ?? input))
    await open().then(
      (source) => files.push({ name, source: toRandomAccess(source as SeekableSource) }),
      (error) => leaveOut(name, error, options),
    );
  return openFiles(files, options);
}
