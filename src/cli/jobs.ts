// What the commands do with each file, or part of a file. These may run in worker threads.

import { shortName } from "../archive/cdx/fields.ts";
import type { IndexOptions } from "../archive/cdx/indexer.ts";
import { indexLines } from "../archive/cdx/indexer.ts";
import type { CompressOptions } from "../codec/members/write.ts";
import { joinLines } from "../io/sources/lines.ts";
import type { SeekableSource } from "../io/sources/source.ts";
import type { Job } from "../node/threads/jobs.ts";
import { checkJob } from "./check-job.ts";
import { contentJob } from "./content-job.ts";
import { listJob, warcioIndexJob } from "./list-jobs.ts";
import { archiveBytes } from "./output.ts";
import { LISTING } from "./read-kept.ts";
import { statsJob } from "./stats-job.ts";

const cdxJob: Job<string, IndexOptions & { filenames: Map<string, string> }> = async function* (
  read,
  options,
  name,
  open,
) {
  const filename = options.filenames.get(name);
  const source = options.fields?.map(shortName).includes("recordDigest")
    ? ((await open()) as SeekableSource)
    : undefined;
  for await (const lines of indexLines(read(LISTING), { ...options, filename, source })) yield joinLines(lines);
};

const recompressJob: Job<Uint8Array, CompressOptions> = (read, options) =>
  archiveBytes(read({ borrow: true }), options);

export const JOBS = {
  cdx: cdxJob,
  check: checkJob,
  content: contentJob,
  index: warcioIndexJob,
  ls: listJob,
  recompress: recompressJob,
  stats: statsJob,
};
