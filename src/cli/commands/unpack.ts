import { plural } from "../../io/errors.ts";
import type { UnpackedFile } from "../../node/files/unpack.ts";
import { defineCommand, required, UsageError } from "../command.ts";
import { CONTENT_FLAGS, ContentRun } from "../content.ts";
import { isStdout, print } from "../output.ts";
import { jsonLine, say } from "../terminal.ts";

const { jobs: _, ...ONE_PASS_FLAGS } = CONTENT_FLAGS;

export const command = defineCommand({
  usage: ["INPUT... -o DIR"],
  about: `Writes each decoded body as a file under its host and path. It takes captures with a status of 2xx, or else
--status. Nothing is replaced: a name that is taken, as by an earlier capture, gets a number such as index~2.html.`,
  flags: {
    output: { short: "o", value: "DIR", help: "the folder, which is made if need be" },
    json: { help: 'print a line of JSON for each file: { "url", "date", "path" }' },
    ...ONE_PASS_FLAGS,
  },
  examples: ["crawl.warc.gz -o site/", "archives/ -o pdfs/ --mime application/pdf --json"],
  async run(operands, values) {
    const directory = required(values.output, "-o DIR");
    if (isStdout(directory)) throw new UsageError("the output is a folder, not stdout");
    const options = { anyStatus: Boolean(values.status) };
    const files = await ContentRun.start<UnpackedFile>(operands, values, { name: "unpack", directory, options });
    for await (const file of files) {
      if (values.json) await print(jsonLine(file));
      else if (file.isTruncated) say(`${file.path} is not whole, since its capture ended early`);
    }
    say(`${plural(files.count, "file")} written under ${directory}${files.passedOver}`);
    return 0;
  },
});
