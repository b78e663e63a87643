import { kindsOf } from "../content/statistics.ts";
import { untilFailure } from "../io/async/iterate.ts";
import type { Job } from "../node/threads/jobs.ts";
import { readKept } from "./read-kept.ts";
import type { RuleValues } from "./rules.ts";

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

export const statsJob: Job<Stats, RuleValues | undefined> = async function* (read, rules) {
  const stats = emptyStats();
  const records = untilFailure(readKept(read, rules));
  for await (const record of records) {
    const { size } = record.block;
    const { type, status, mime, host } = kindsOf(record);
    count(stats.type, type, 1, size);
    if (status !== undefined) count(stats.status, `${status}`, 1, size);
    if (mime) count(stats.mime, mime, 1, size);
    if (host) count(stats.host, host, 1, size);
    record.release();
  }
  yield stats;
  records.throwFailure();
};
