import { defineCommand, required } from "../command.ts";
import { JOB_FLAGS, outcomesOf, resolveInputs, valuesOf } from "../input.ts";
import { INPUT_FLAGS } from "../input-names.ts";
import { COMPRESS_FLAGS, compressOptions, OUTPUT_FLAGS, writeOutput } from "../output.ts";

export const command = defineCommand({
  usage: ["INPUT OUTPUT", "INPUT... -o FILE"],
  about: `Copies the records of a WARC or ARC, however it is compressed, into a WARC with one gzip member or zstd frame
for each, or a plain one. Headers and blocks stay as they are. "recompress A B -o OUT" merges. For a damaged input, use "repair".`,
  flags: { ...INPUT_FLAGS, ...OUTPUT_FLAGS, ...COMPRESS_FLAGS, ...JOB_FLAGS },
  examples: [
    "old.arc.gz new.warc.gz",
    "crawl.warc.gz crawl.warc.zst --level 9",
    "a.warc.gz b.warc.gz -o merged.warc.gz",
  ],
  async run(operands, values) {
    const output = required(
      values.output ?? (operands.length === (values.input ? 1 : 2) ? operands.pop() : undefined),
      "the output (INPUT OUTPUT, or -o FILE)",
    );
    const options = compressOptions(output, values);
    await writeOutput(
      { ...values, output },
      valuesOf(outcomesOf("recompress", await resolveInputs(operands, { ...values, output }), options, values)),
    );
    return 0;
  },
});
