import { kindsOf } from "../content/statistics.ts";
import { untilFailure } from "../io/async/iterate.ts";
import type { Job } from "../node/threads/jobs.ts";
import { LISTING, readKept } from "./read-kept.ts";
import type { RuleValues } from "./rules.ts";

export interface Tally {
  records: number;
  /** The size of their blocks, uncompressed. */
  bytes: number;
}

export const GROUPS = ["type", "status", "mime", "host"] as const;
export type Stats = Record<(typeof GROUPS)[number], Map<string, Tally>>;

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
  const records = untilFailure(readKept(read, rules, LISTING));
  for await (const record of records) {
    const { size } = record.block;
    const kinds = kindsOf(record);
    for (const group of kinds.hasContent ? GROUPS : (["type"] as const))
      if (kinds[group] !== undefined) count(stats[group], `${kinds[group]}`, 1, size);
    record.release();
  }
  yield stats;
  records.throwFailure();
};
