import type { WarcRecord } from "../../codec/record/record.ts";
import { finalResults } from "../../filters/final-results.ts";
import { judgeRecords } from "../../filters/judge-records.ts";
import { type Entry, Ledger } from "../../filters/ledger.ts";
import { spoolBytes } from "../../io/bodies/spool.ts";
import { plural, WarcError } from "../../io/errors.ts";
import { openSource } from "../../io/sources/source.ts";
import type { Input } from "../../node/threads/jobs.ts";
import { lazy } from "../../platform/lazy.ts";
import { defineCommand, required } from "../command.ts";
import { recordsOf, resolveInputs } from "../input.ts";
import { INPUT_FLAGS } from "../input-names.ts";
import {
  archiveBytes,
  COMPRESS_FLAGS,
  compressOptions,
  isStdout,
  OUTPUT_FLAGS,
  print,
  writeOutput,
} from "../output.ts";
import { RULE_FLAGS } from "../rule-flags.ts";
import { dropLine, filterFrom, recordTest } from "../rules.ts";
import { say } from "../terminal.ts";

/** Inputs are read twice, so one that is not a file of known size is kept in a spool. */
function rereadable(input: Input): Input {
  if (input.size !== undefined) return input;
  return { ...input, open: lazy(async () => spoolBytes(openSource(await input.open()).chunks)) };
}

/** The second reading, which must meet the records of the first. */
async function* keptRecords(inputs: Input[], entries: AsyncIterable<Entry>): AsyncGenerator<WarcRecord> {
  const changed = () => new WarcError("source-changed", "an input changed while it was being filtered");
  const noted = entries[Symbol.asyncIterator]();
  for await (const record of recordsOf(inputs)) {
    const { done, value: entry } = await noted.next();
    if (done || entry.id !== record.id) throw changed();
    if (entry.isKept) yield record;
    else record.release();
  }
  if (!(await noted.next()).done) throw changed();
}

export const command = defineCommand({
  usage: ["INPUT... -o FILE [RULE...]", "INPUT... --dry-run [RULE...]"],
  about: `Copies the captures that pass every rule given, each with its request and metadata, unchanged and in order.
Every warcinfo record stays, and so does the original of a kept revisit. For a damaged input, use "repair" first.`,
  flags: { ...INPUT_FLAGS, ...OUTPUT_FLAGS, ...COMPRESS_FLAGS, ...RULE_FLAGS },
  examples: [
    "crawl.warc.gz -o clean.warc.gz --unique-urls --similar-urls 50 --drop-static",
    "archives/ -o pages.warc.gz --status 2xx --mime text/html --include example.com --keep /robots.txt",
    'crawl.warc.gz --dry-run --max-repeats 3 --block-text "access denied"',
  ],
  async run(operands, values) {
    const filter = filterFrom(values);
    const output = values["dry-run"] ? undefined : required(values.output, "-o FILE");
    const options = output === undefined ? undefined : compressOptions(output, values);
    const given = await resolveInputs(operands, values);
    const inputs = options ? given.map(rereadable) : given;
    const report = options && isStdout(output) ? say : (line: string) => print(`${line}\n`);
    const ledger = new Ledger({ limit: Infinity });
    const total = { records: 0, kept: 0, originals: 0 };
    const hasWantedType = recordTest(values);
    const isWanted: boolean[] = [];
    const drops = new Map<string, number>();

    async function* finalEntries(): AsyncGenerator<Entry> {
      const final = await finalResults(ledger);
      for await (const entry of ledger) {
        const isKept = isWanted[total.records] !== false && (final.get(entry.capture) ?? entry.isKept);
        if (isKept && !entry.isKept && entry.facts) total.originals++;
        total.records++;
        if (isKept) total.kept++;
        else if (entry.drop) {
          drops.set(entry.drop.rule, (drops.get(entry.drop.rule) ?? 0) + 1);
          if (values.report || !options) await report(dropLine(entry.drop));
        }
        yield { ...entry, isKept };
      }
    }
    async function judgeAll() {
      for await (const judged of judgeRecords(recordsOf(inputs), filter)) {
        if (values.type) isWanted.push(hasWantedType(judged.record));
        await ledger.note(judged);
        judged.record.release();
      }
    }
    // The output is opened first, so that a name that is taken is refused before any reading.
    async function* records() {
      await judgeAll();
      yield* keptRecords(inputs, finalEntries());
    }

    if (options) await writeOutput(values, archiveBytes(records(), options));
    else {
      await judgeAll();
      for await (const _ of finalEntries());
    }
    ledger.release();
    const summary = [
      `${total.kept} of ${plural(total.records, "record")} ${options ? "kept" : "would be kept"}`,
      ...Array.from(drops, ([rule, count]) => `${rule} dropped ${plural(count, "capture")}`),
      ...(total.originals ? [`${plural(total.originals, "original")} kept for revisits`] : []),
    ];
    say(summary.join("; "));
    return 0;
  },
});
