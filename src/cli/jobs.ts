// What the commands do with each file, or part of a file. These may run in worker threads.
import { basename, relative } from "node:path";
import { formatCdx11, formatCdxj } from "../cdx/entry.ts";
import { type IndexOptions, indexEntries } from "../cdx/indexer.ts";
import type { CompressOptions } from "../members/write.ts";
import type { Job } from "../node/jobs.ts";
import { inBatches, joinLines } from "../streams/lines.ts";
import { checkJob } from "./check-job.ts";
import { listJob, warcioIndexJob } from "./list-jobs.ts";
import { archiveBytes } from "./output.ts";
import { statsJob } from "./stats-job.ts";

const cdxJob: Job<string, IndexOptions & { root?: string }> = async function* (read, options, name) {
  const format = options.format === "cdx11" ? formatCdx11 : formatCdxj;
  const filename = options.root ? relative(options.root, name) : basename(name);
  const records = read({ borrow: true });
  for await (const entries of inBatches(indexEntries(records, { ...options, filename })))
    yield joinLines(entries.map(format));
};

const recompressJob: Job<Uint8Array, CompressOptions> = (read, options) =>
  archiveBytes(read({ borrow: true }), options);

export const JOBS = {
  cdx: cdxJob,
  check: checkJob,
  index: warcioIndexJob,
  ls: listJob,
  recompress: recompressJob,
  stats: statsJob,
};
