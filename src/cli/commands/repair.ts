import type { Damage } from "../../codec/warc/recover.ts";
import { plural } from "../../io/errors.ts";
import type { Input } from "../../node/threads/jobs.ts";
import { damageFinding } from "../check-job.ts";
import { defineCommand, required } from "../command.ts";
import { findingLine } from "../findings.ts";
import { goOnAmong, recordsOf, resolveInputs } from "../input.ts";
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
import { formatBytes, say } from "../terminal.ts";

export const command = defineCommand({
  usage: ["INPUT... -o FILE"],
  about: "Copies every record that can be recovered, and prints each range that was lost. Exits with 1 if any was.",
  flags: { ...INPUT_FLAGS, ...OUTPUT_FLAGS, ...COMPRESS_FLAGS },
  examples: ["damaged.warc.gz -o repaired.warc.gz"],
  async run(operands, values) {
    const output = required(values.output, "-o FILE");
    const options = compressOptions(output, values);
    // A WACZ holds its WARCs as they are, so their records can be found without its ZIP directory.
    const inputs = (await resolveInputs(operands, values)).map((input) => input.brokenWacz ?? input);
    const total = { records: 0, ranges: 0, lost: 0, unread: 0 };
    const report = (file: string, damage: Damage) => {
      total.ranges++;
      total.lost += damage.length;
      const line = findingLine(file, damageFinding(damage));
      if (isStdout(output)) say(line);
      else print(`${line}\n`);
    };
    const onError = (error: unknown) => {
      total.unread++;
      goOnAmong(inputs)(error);
    };
    async function* records() {
      const optionsFor = ({ name }: Input) => ({ recover: true, onDamage: (damage: Damage) => report(name, damage) });
      for await (const record of recordsOf(inputs, optionsFor, onError)) {
        total.records++;
        yield record;
      }
      if ((total.ranges || total.unread) && !total.records)
        throw new Error("no record could be recovered, so nothing was written");
    }
    await writeOutput(values, archiveBytes(records(), options));
    const losses = [
      total.ranges && `${formatBytes(total.lost)} lost in ${plural(total.ranges, "range")}`,
      total.unread && `${plural(total.unread, "input")} could not be read`,
    ].filter(Boolean);
    say(`${plural(total.records, "record")} copied; ${losses.join("; ") || "nothing lost"}`);
    return Number(losses.length > 0);
  },
});
