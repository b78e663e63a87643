import type { Damage } from "../../codec/warc/recover.ts";
import { plural } from "../../io/errors.ts";
import { damageFinding } from "../check-job.ts";
import { defineCommand, required } from "../command.ts";
import { findingLine } from "../findings.ts";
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
    const total = { records: 0, ranges: 0, lost: 0 };
    const report = (file: string, damage: Damage) => {
      total.ranges++;
      total.lost += damage.length;
      const line = findingLine(file, damageFinding(damage));
      if (isStdout(output)) say(line);
      else print(`${line}\n`);
    };
    async function* records() {
      for await (const record of recordsOf(inputs, ({ name }) => ({
        recover: true,
        onDamage: (damage) => report(name, damage),
      }))) {
        total.records++;
        yield record;
      }
      if (total.ranges && !total.records) throw new Error("no record could be recovered, so nothing was written");
    }
    await writeOutput(values, archiveBytes(records(), options));
    say(
      `${plural(total.records, "record")} copied; ${total.ranges ? `${formatBytes(total.lost)} lost in ${plural(total.ranges, "range")}` : "nothing lost"}`,
    );
    return Number(total.ranges > 0);
  },
});
