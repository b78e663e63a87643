import { relative } from "node:path";
import { writeBlocks } from "../../archive/cdx/blocks.ts";
import { needsRequests, USUAL_FIELDS } from "../../archive/cdx/fields.ts";
import type { IndexOptions } from "../../archive/cdx/indexer.ts";
import { legendFor } from "../../archive/cdx/indexer.ts";
import { sortBatches } from "../../archive/cdx/sort.ts";
import { RECORD_TYPES } from "../../codec/warc/field-rules.ts";
import { Flattened } from "../../io/async/batches.ts";
import { quote } from "../../io/errors.ts";
import { joinLines } from "../../io/sources/lines.ts";
import { inputNameOf } from "../../node/threads/inputs.ts";
import type { Input } from "../../node/threads/jobs.ts";
import { defineCommand, UsageError, wholeNumber } from "../command.ts";
import { goOnAmong, JOB_FLAGS, outcomesOf, resolveInputs, SKIM_FLAG, valuesOf } from "../input.ts";
import { INPUT_FLAGS, shortestNames } from "../input-names.ts";
import { OUTPUT_FLAGS, writeOutput, writeText } from "../output.ts";

/** The lines of texts that each end with a line feed. */
async function* linesIn(texts: AsyncIterable<string>): AsyncGenerator<string[]> {
  for await (const text of texts) if (text) yield text.slice(0, -1).split("\n");
}

const listed = (text: string | undefined) => text?.match(/[^\s,]+/g) ?? undefined;

/** What the index calls each input: its last part, unless that is another's too or a root is given. */
function filenamesOf(inputs: Input[], root: string | undefined): Map<string, string> {
  const names = [...new Set(inputs.map(({ name }) => name))];
  const filenames = root === undefined ? shortestNames(names) : names.map((name) => relative(inputNameOf(root), name));
  return new Map(names.map((name, at) => [name, filenames[at]]));
}

export const command = defineCommand({
  usage: ["INPUT..."],
  about: `Prints a CDXJ index, as cdxj-indexer does, and takes its flags. Lookups need it sorted. A field is url, mime,
status, digest, length, offset, filename, referrer, method, a WARC field, or http: or req.http: and a header's name.`,
  flags: {
    sort: { short: "s", help: "sort the lines; a large index spills to the temporary directory" },
    "post-append": { short: "p", help: "put the method and body of a request other than GET into the key" },
    cdx11: { alias: "-11", help: "print classic CDX with 11 columns" },
    cdx09: { alias: "-9", help: "print classic CDX with 9 columns" },
    fields: { short: "f", value: "LIST", help: "more fields, with commas between" },
    "replace-fields": { alias: "-rf", value: "LIST", help: "these fields alone" },
    records: { value: "LIST", help: 'the record types to list, or "all"' },
    "digest-records": { short: "d", help: "add the SHA-256 of each record as stored, and of each block" },
    compress: {
      short: "c",
      value: "FILE",
      help: "write the sorted index there in gzipped blocks, and print their summary",
    },
    lines: { short: "l", value: "N", help: "the lines in one such block; default: 300" },
    "dir-root": { value: "DIR", help: "name files by their path from DIR; default: --base, or else their last part" },
    ...INPUT_FLAGS,
    ...OUTPUT_FLAGS,
    ...SKIM_FLAG,
    ...JOB_FLAGS,
  },
  examples: [
    "crawl.warc.gz",
    "--sort --post-append archives/ -o archives/index.cdxj",
    "archives/ -c index.cdx.gz -o index.idx",
    "--range 0-100000000 crawl.warc.gz",
  ],
  async run(operands, values) {
    const { "post-append": postAppend, "digest-records": hasDigests, compress } = values;
    const format = values.cdx11 ? "cdx11" : values.cdx09 ? "cdx9" : undefined;
    if ([values.cdx11, values.cdx09, values.fields, values["replace-fields"]].filter(Boolean).length > 1)
      throw new UsageError("-11, -9, -f and -rf exclude each other");
    if (format && (compress || hasDigests)) throw new UsageError("-c and -d are for CDXJ, not for classic CDX");
    const digests = hasDigests ? ["recordDigest"] : [];
    const [replacing, more] = [listed(values["replace-fields"]), listed(values.fields)];
    const fields = replacing
      ? [...digests, ...replacing]
      : more || hasDigests
        ? [...USUAL_FIELDS, ...digests, ...(more ?? [])]
        : undefined;
    const types = values.records === "all" ? "all" : listed(values.records);
    const unknown = types !== "all" && types?.find((type) => !RECORD_TYPES.includes(type));
    if (unknown)
      throw new UsageError(`--records takes "all", or some of ${RECORD_TYPES.join(", ")}; not ${quote(unknown)}`);
    const options: IndexOptions = { postAppend, format, fields, types };
    const wholeFiles = postAppend || needsRequests(fields);
    if (wholeFiles && values.range)
      throw new UsageError(
        "--range could part a request from its response, so it cannot go with --post-append or a request's fields",
      );
    const size = wholeNumber("--lines", values.lines, 1) ?? 300;
    const inputs = await resolveInputs(operands, values);
    const outcomes = outcomesOf(
      "cdx",
      inputs,
      { ...options, filenames: filenamesOf(inputs, values["dir-root"] ?? values.base) },
      { ...values, wholeFiles },
    );
    const texts = valuesOf(outcomes, goOnAmong(inputs));

    async function* blocks(filename: string, summary: string[]) {
      for await (const block of writeBlocks(new Flattened(sortBatches(linesIn(texts))), {
        filename,
        size,
        hasDigests,
      })) {
        summary.push(block.summary);
        yield block.bytes;
      }
    }
    async function* output() {
      if (format) yield `${legendFor(options)}\n`;
      if (compress) {
        const summary: string[] = [];
        await writeOutput({ ...values, output: compress }, blocks(compress, summary));
        yield summary.join("");
      } else if (values.sort) for await (const lines of sortBatches(linesIn(texts))) yield joinLines(lines);
      else yield* texts;
    }
    await writeText(values, output(), "an index", /cdx|idx/);
    return 0;
  },
});
