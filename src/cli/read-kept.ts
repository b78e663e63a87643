import type { ParseOptions } from "../codec/read.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { Filter } from "../filters/filter.ts";
import { rulesIn } from "./rule-flags.ts";
import type { RuleValues } from "./rules.ts";

/** One filter for all the files that a thread reads with the same flags. */
const filters = new WeakMap<RuleValues, Filter>();

/** Refuses a wrong rule before anything is read. The rules take longer to load than all the rest of a command. */
export async function filterFor(rules: RuleValues): Promise<Filter> {
  const filter = filters.get(rules) ?? (await import("./rules.ts")).filterFrom(rules);
  filters.set(rules, filter);
  return filter;
}

async function* kept(records: AsyncIterable<WarcRecord>, rules: RuleValues): AsyncGenerator<WarcRecord> {
  const { judgeRecords } = await import("../filters/judge-records.ts");
  const isWanted = (await import("./rules.ts")).recordTest(rules);
  for await (const { record, isKept } of judgeRecords(records, await filterFor(rules)))
    if (isKept && record.type !== "warcinfo" && isWanted(record)) yield record;
}

/** How a job reads that needs only heads. */
export const LISTING: ParseOptions = { borrow: true, rereadBodies: true };

/** A job's records, or if there are rules, those of the captures that pass. `options` are for the first case. */
export function readKept(
  read: (options?: ParseOptions) => AsyncIterable<WarcRecord>,
  rules: RuleValues | undefined,
  options: ParseOptions = { borrow: true },
): AsyncIterable<WarcRecord> {
  return rules ? kept(read(), rules) : read(options);
}

/** The rules among a command's flags, checked. */
export async function checkedRules(values: RuleValues): Promise<RuleValues | undefined> {
  const rules = rulesIn(values);
  if (rules) await filterFor(rules);
  return rules;
}
