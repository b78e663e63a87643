import { defineCommand } from "../command.ts";
import { outcomesOf, RANGE_FLAG, resolveInputs, SKIM_FLAG } from "../input.ts";
import { INPUT_FLAGS } from "../input-names.ts";
import { tableRow } from "../list-jobs.ts";
import { print } from "../output.ts";
import { checkedRules } from "../read-kept.ts";
import { SELECTION_FLAGS } from "../rule-flags.ts";
import { complain, printable } from "../terminal.ts";

export const command = defineCommand({
  usage: ["INPUT..."],
  about: "Lists records, as a table or as lines of JSON.",
  flags: {
    json: { help: "print a line of JSON for each record" },
    ...INPUT_FLAGS,
    ...SKIM_FLAG,
    ...RANGE_FLAG,
    ...SELECTION_FLAGS,
  },
  examples: ["crawl.warc.gz", "--json archives/ | jq -r .url"],
  async run(operands, values) {
    const { json } = values;
    const rules = await checkedRules(values);
    const inputs = await resolveInputs(operands, values);
    let failed = false;
    let current: unknown;
    for await (const outcome of outcomesOf("ls", inputs, { json, rules }, { ...values, onePass: true })) {
      if (outcome.failed) {
        complain(outcome.error, outcome.input.name);
        failed = true;
        continue;
      }
      if (!json && current !== outcome.input) {
        if (inputs.length > 1) await print(`${current ? "\n" : ""}${printable(outcome.input.name)}:\n`);
        await print(tableRow(["OFFSET", "LENGTH", "TYPE", "HTTP", "DATE", "MIME", "URL"]));
      }
      current = outcome.input;
      await print(outcome.value);
    }
    return Number(failed);
  },
});
