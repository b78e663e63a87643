import { splitIntoParts } from "../../content/split.ts";
import { plural } from "../../io/errors.ts";
import { writeWholeFiles } from "../../node/files/whole-files.ts";
import { defineCommand, required, UsageError } from "../command.ts";
import { recordsOf, resolveInputs } from "../input.ts";
import { INPUT_FLAGS } from "../input-names.ts";
import { abandon, COMPRESS_FLAGS, compressOptions, FORCE_FLAG, isStdout } from "../output.ts";
import { onStopSignal, say } from "../terminal.ts";
import { parseSize } from "../units.ts";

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
    const records = recordsOf(await resolveInputs(operands, { ...values, output: undefined }));
    onStopSignal(abandon);
    const names = await writeWholeFiles(directory, splitIntoParts(records, options), values.force === true);
    say(`${plural(names.length, "part")} written into ${directory}`);
    return 0;
  },
});
