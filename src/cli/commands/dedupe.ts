import { deduplicated } from "../../captures/dedupe/stage.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { plural } from "../../io/errors.ts";
import { defineCommand, required } from "../command.ts";
import { recordsOf, resolveInputs } from "../input.ts";
import { INPUT_FLAGS } from "../input-names.ts";
import { archiveBytes, COMPRESS_FLAGS, compressOptions, OUTPUT_FLAGS, writeOutput } from "../output.ts";
import { formatBytes, say } from "../terminal.ts";

export const command = defineCommand({
  usage: ["INPUT... -o FILE"],
  about: "Copies the inputs into one WARC, with each response whose payload came before stored as a revisit of it.",
  flags: { ...INPUT_FLAGS, ...OUTPUT_FLAGS, ...COMPRESS_FLAGS },
  examples: ["monday.warc.gz tuesday.warc.gz -o week.warc.gz"],
  async run(operands, values) {
    const options = compressOptions(required(values.output, "-o FILE"), values);
    const inputs = await resolveInputs(operands, values);
    const total = { records: 0, revisits: 0, saved: 0 };
    function onRevisit(response: WarcRecord, revisit: WarcRecord) {
      total.revisits++;
      total.saved += response.block.size - revisit.block.size;
      response.release();
    }
    async function* records() {
      for await (const record of deduplicated(recordsOf(inputs), new Map(), undefined, onRevisit)) {
        total.records++;
        yield record;
      }
    }
    await writeOutput(values, archiveBytes(records(), options));
    say(
      `${plural(total.records, "record")} copied, ${total.revisits} of them as new revisits; ${formatBytes(total.saved)} of payload saved`,
    );
    return 0;
  },
});
