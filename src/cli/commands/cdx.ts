import { CDX11_LEGEND } from "../../archive/cdx/entry.ts";
import { sortBatches } from "../../archive/cdx/sort.ts";
import { joinLines } from "../../io/sources/lines.ts";
import { defineCommand, UsageError } from "../command.ts";
import { JOB_FLAGS, outcomesOf, resolveInputs, SKIM_FLAG, valuesOf } from "../input.ts";
import { OUTPUT_FLAGS, writeOutput } from "../output.ts";

async function* sorted(texts: AsyncIterable<string>): AsyncGenerator<string> {
  async function* batches() {
    for await (const text of texts) yield text.slice(0, -1).split("\n");
  }
  for await (const lines of sortBatches(batches())) yield joinLines(lines);
}

export const command = defineCommand({
  usage: ["INPUT..."],
  about: "Prints a CDXJ index, as cdxj-indexer does. Lookups need it sorted.",
  flags: {
    sort: { short: "s", help: "sort the lines; a large index spills to the temporary directory" },
    "post-append": { short: "p", help: "put the method and body of a request other than GET into the key" },
    cdx11: { help: "print classic CDX with 11 columns" },
    "dir-root": { value: "DIR", help: "name files by their path from DIR, not by their last part" },
    ...OUTPUT_FLAGS,
    ...SKIM_FLAG,
    ...JOB_FLAGS,
  },
  examples: [
    "crawl.warc.gz",
    "--sort --post-append archives/ -o archives/index.cdxj",
    "--range 0-100000000 crawl.warc.gz",
  ],
  async run(operands, values) {
    const postAppend = values["post-append"];
    if (postAppend && values.range)
      throw new UsageError("--range could part a request from its response, so it cannot go with --post-append");
    const options = { postAppend, root: values["dir-root"], format: values.cdx11 ? ("cdx11" as const) : undefined };
    const texts = valuesOf(
      outcomesOf("cdx", await resolveInputs(operands, values.output), options, { ...values, wholeFiles: postAppend }),
    );
    async function* output() {
      if (values.cdx11) yield `${CDX11_LEGEND}\n`;
      yield* values.sort ? sorted(texts) : texts;
    }
    await writeOutput(values, output());
    return 0;
  },
});
