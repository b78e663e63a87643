import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { PartChunk } from "../../content/split.ts";
import { splitIntoParts } from "../../content/split.ts";
import { plural } from "../../io/errors.ts";
import { identityOf } from "../../node/files/archive-paths.ts";
import { writeWholeFiles } from "../../node/files/whole-files.ts";
import type { Input } from "../../node/threads/jobs.ts";
import { defineCommand, required, UsageError } from "../command.ts";
import { recordsOf, resolveInputs } from "../input.ts";
import { INPUT_FLAGS } from "../input-names.ts";
import { abandon, COMPRESS_FLAGS, compressOptions, FORCE_FLAG, isStdout } from "../output.ts";
import { onStopSignal, say } from "../terminal.ts";
import { parseSize } from "../units.ts";

/** What a numbered part's name has in common with the others. */
const seriesOf = (name: string) => /^(.*-)\d{5,}\.warc(\.gz|\.zst)?$/.exec(name)?.[1];

/** Throws, before any part is in place, if one would replace an input or be mixed with those of an earlier split. */
async function* fitFor(directory: string, inputs: Input[], parts: AsyncIterable<PartChunk>): AsyncGenerator<PartChunk> {
  const read = new Set(inputs.flatMap(({ path }) => (path ? identityOf(path) : [])));
  const names = new Set<string>();
  const refusal = (name: string, why: string) =>
    new Error(`${join(directory, name)} ${why}, so nothing was written; choose another folder or --prefix`);
  for await (const part of parts) {
    if (!names.has(part.name) && read.has(identityOf(join(directory, part.name))))
      throw refusal(part.name, "is an input");
    names.add(part.name);
    yield part;
  }
  const series = new Set([...names].flatMap((name) => seriesOf(name) ?? []));
  const stale = readdirSync(directory).find((name) => series.has(seriesOf(name) ?? "") && !names.has(name));
  if (stale) throw refusal(stale, "would be left over from an earlier split");
}

export const command = defineCommand({
  usage: ["INPUT... -o DIR --size SIZE", "INPUT... -o DIR --by host"],
  about: `Copies the records into several WARCs. Each capture stays whole and unchanged, and each part starts with a
warcinfo record. A revisit's original may be in another part, so open the folder as one archive.`,
  flags: {
    output: { short: "o", value: "DIR", help: "the folder, which is made if need be" },
    ...FORCE_FLAG,
    size: { value: "SIZE", help: "the most for one part, such as 1GB" },
    by: { value: "host", help: "a part for each host" },
    prefix: { value: "NAME", help: 'the start of each part\'s name; default: "part" with --size' },
    ...COMPRESS_FLAGS,
    compression: { value: "KIND", help: "gzip (the default), zstd or none" },
    ...INPUT_FLAGS,
  },
  examples: ["crawl.warc.gz -o parts/ --size 1GB", "archives/ -o hosts/ --by host"],
  async run(operands, values) {
    const directory = required(values.output, "-o DIR");
    const size = parseSize("--size", values.size);
    if (isStdout(directory)) throw new UsageError("the output is a folder, not stdout");
    if (values.by === undefined ? !size : values.by !== "host" || size !== undefined)
      throw new UsageError("give either --size, such as 1GB, or --by host");
    const options = {
      ...compressOptions("part.warc.gz", values),
      size,
      by: values.by as "host",
      prefix: values.prefix,
    };
    const inputs = await resolveInputs(operands, { ...values, output: undefined });
    const parts = fitFor(directory, inputs, splitIntoParts(recordsOf(inputs), options));
    onStopSignal(abandon);
    const names = await writeWholeFiles(directory, parts, values.force === true);
    say(`${plural(names.length, "part")} written into ${directory}`);
    return 0;
  },
});
