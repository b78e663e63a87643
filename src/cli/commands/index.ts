import { defineCommand } from "../command.ts";
import { goOnAmong, JOB_FLAGS, outcomesOf, resolveInputs, SKIM_FLAG, valuesOf } from "../input.ts";
import { INPUT_FLAGS } from "../input-names.ts";
import { OUTPUT_FLAGS, writeText } from "../output.ts";

const WARCIO_FIELDS = "offset,warc-type,warc-target-uri";

export const command = defineCommand({
  usage: ["INPUT..."],
  about: `Prints a line of JSON for each record, as "warcio index" does. A field is offset, length, filename,
a WARC field, http:status, or http: and the name of an HTTP header.`,
  flags: {
    fields: {
      short: "f",
      value: "LIST",
      multiple: true,
      help: `the fields, with commas between; default: ${WARCIO_FIELDS}`,
    },
    ...INPUT_FLAGS,
    ...OUTPUT_FLAGS,
    ...SKIM_FLAG,
    ...JOB_FLAGS,
  },
  examples: ["crawl.warc.gz", "crawl.warc.gz -f offset,length,http:status,http:content-type -o records.jsonl"],
  async run(operands, values) {
    const fields = (values.fields ?? [WARCIO_FIELDS]).flatMap((list) => list.match(/[^\s,]+/g) ?? []);
    const inputs = await resolveInputs(operands, values);
    await writeText(
      values,
      valuesOf(outcomesOf("index", inputs, fields, values), goOnAmong(inputs)),
      "JSON lines",
      /json/,
    );
    return 0;
  },
});
