import { plural } from "../../io/errors.ts";
import { defineCommand, wholeNumber } from "../command.ts";
import { goOnAmong, JOB_FLAGS, outcomesOf, resolveInputs, SKIM_FLAG, valuesOf } from "../input.ts";
import { INPUT_FLAGS } from "../input-names.ts";
import { print } from "../output.ts";
import { checkedRules } from "../read-kept.ts";
import { SELECTION_FLAGS } from "../rule-flags.ts";
import { count, emptyStats, GROUPS, type Tally } from "../stats-job.ts";
import { formatBytes, jsonLine, printable } from "../terminal.ts";

const TITLES = { type: "Type", status: "Status", mime: "MIME type", host: "Host" };
function largestFirst(tallies: Map<string, Tally>): [string, Tally][] {
  return [...tallies].sort(([a, one], [b, other]) => other.bytes - one.bytes || (a < b ? -1 : 1));
}

function sum(rows: [string, Tally][]): Tally {
  return rows.reduce(
    (total, [, { records, bytes }]) => ({ records: total.records + records, bytes: total.bytes + bytes }),
    { records: 0, bytes: 0 },
  );
}

function table(title: string, rows: [string, Tally][], top: number): string {
  const rest = rows.slice(top);
  const shown = rest.length ? [...rows.slice(0, top), [`(${rest.length} more)`, sum(rest)] as [string, Tally]] : rows;
  const line = (name: string, records: string, bytes: string) =>
    `${name.padEnd(40)} ${records.padStart(11)} ${bytes.padStart(10)}\n`;
  return `\n${line(title, "Records", "Bytes")}${shown.map(([name, { records, bytes }]) => line(`  ${printable(name)}`, `${records}`, formatBytes(bytes))).join("")}`;
}

export const command = defineCommand({
  usage: ["INPUT..."],
  about: "Counts records and their uncompressed bytes by type, and captures by status, MIME type and host.",
  flags: {
    json: { help: "print all the figures as JSON" },
    top: { value: "N", help: "rows in each table; default: 10" },
    ...INPUT_FLAGS,
    ...SKIM_FLAG,
    ...JOB_FLAGS,
    ...SELECTION_FLAGS,
  },
  examples: ["crawl.warc.gz", "--top 50 archives/"],
  async run(operands, values) {
    const top = wholeNumber("--top", values.top, 1) ?? 10;
    const stats = emptyStats();
    const [rules, inputs] = [await checkedRules(values), await resolveInputs(operands, values)];
    for await (const part of valuesOf(outcomesOf("stats", inputs, rules, values), goOnAmong(inputs))) {
      for (const group of GROUPS)
        for (const [key, { records, bytes }] of part[group]) count(stats[group], key, records, bytes);
    }
    const total = sum([...stats.type]);
    if (values.json) {
      await print(
        jsonLine({
          ...total,
          ...Object.fromEntries(GROUPS.map((group) => [group, Object.fromEntries(largestFirst(stats[group]))])),
        }),
      );
    } else {
      await print(`${plural(total.records, "record")}, ${formatBytes(total.bytes)}\n`);
      for (const group of GROUPS) await print(table(TITLES[group], largestFirst(stats[group]), top));
    }
    return 0;
  },
});
