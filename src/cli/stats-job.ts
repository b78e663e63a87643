import { indexedMimeType } from "../archive/cdx/indexer.ts";
import { isResponse } from "../captures/capture.ts";
import type { Job } from "../node/threads/jobs.ts";

export interface Tally {
  records: number;
  /** The size of their blocks, uncompressed. */
  bytes: number;
}

export type Stats = Record<"type" | "status" | "mime" | "host", Map<string, Tally>>;

export function emptyStats(): Stats {
  return { type: new Map(), status: new Map(), mime: new Map(), host: new Map() };
}

export function count(tallies: Map<string, Tally>, key: string, records: number, bytes: number): void {
  const tally = tallies.get(key);
  if (!tally) tallies.set(key, { records, bytes });
  else {
    tally.records += records;
    tally.bytes += bytes;
  }
}

export const statsJob: Job<Stats, undefined> = async function* (read) {
  const stats = emptyStats();
  for await (const record of read({ borrow: true })) {
    const { size } = record.block;
    count(stats.type, record.type, 1, size);
    if (isResponse(record)) {
      const status = record.http?.status;
      const host = /^[^/]*\/\/(?:[^/?#]*@)?(\[[^\]]*\]|[^:/?#]*)/.exec(record.url ?? "")?.[1];
      if (status !== undefined) count(stats.status, `${status}`, 1, size);
      count(stats.mime, indexedMimeType(record)?.toLowerCase() ?? "(none)", 1, size);
      count(stats.host, host?.toLowerCase() || "(none)", 1, size);
    }
    record.release();
  }
  yield stats;
};
