import { defineCommand } from "../command.ts";
import { JOB_FLAGS, outcomesOf, resolveInputs, SKIM_FLAG, valuesOf } from "../input.ts";
import { OUTPUT_FLAGS, writeOutput } from "../output.ts";

const USUAL_FIELDS = "offset,warc-type,warc-target-uri";

export const command = defineCommand({
  usage: ["INPUT..."],
  about: `Prints a line of JSON for each record, as "warcio index" does. A field is offset, length, filename,
a WARC field, http:status, or http: and the name of an HTTP header.`,
  flags: {
    fields: {
      short: "f",
      value: "LIST",
      multiple: true,
      help: `the fields, with commas between; default: ${USUAL_FIELDS}`,
    },
    ...OUTPUT_FLAGS,
    ...SKIM_FLAG,
    ...JOB_FLAGS,
  },
  examples: ["crawl.warc.gz", "crawl.warc.gz -f offset,length,http:status,http:content-type -o records.jsonl"],
  async run(operands, values) {
    const fields = (values.fields ?? [USUAL_FIELDS]).flatMap((list) => list.match(/[^\s,]+/g) ?? []);
    await writeOutput(
      values,
      valuesOf(outcomesOf("index", await resolveInputs(operands, values.output), fields, values)),
    );
    return 0;
  },
});
