import { harRecords } from "../../content/har.ts";
import { plural, quote } from "../../io/errors.ts";
import { defineCommand, required, UsageError } from "../command.ts";
import { ARCHIVE_FLAGS } from "../fetch-flags.ts";
import { aboutInput, resolveInputs } from "../input.ts";
import { archiveBytes, COMPRESS_FLAGS, compressOptions, OUTPUT_FLAGS, writeOutput } from "../output.ts";
import { say } from "../terminal.ts";

export const command = defineCommand({
  usage: ["FILE.har -o FILE"],
  about: `Turns a HAR file of up to 500 MiB, as a browser's developer tools save it, into a WARC that replays. Playwright's
attached bodies and ZIPs are read too. Secrets are replaced as in any capture. Each entry that lacks a body is named.`,
  flags: {
    ...OUTPUT_FLAGS,
    ...COMPRESS_FLAGS,
    "keep-credentials": ARCHIVE_FLAGS["keep-credentials"],
    redact: ARCHIVE_FLAGS.redact,
  },
  examples: ["session.har -o session.warc.gz"],
  async run(operands, values) {
    if (operands.length !== 1) throw new UsageError("name one HAR file");
    const options = compressOptions(required(values.output, "-o FILE"), values);
    const [input] = await resolveInputs(operands, { output: values.output });
    let count = 0;
    async function* records() {
      const onIncomplete = (url: string, reason: string) => say(`${quote(url, 200)}: ${reason}`);
      try {
        for await (const record of harRecords(await input.open(), {
          keepCredentials: values["keep-credentials"],
          redact: values.redact,
          onIncomplete,
        })) {
          count += Number(record.type === "response");
          yield record;
        }
      } catch (error) {
        throw aboutInput(input, error);
      }
    }
    await writeOutput(values, archiveBytes(records(), options));
    say(`${plural(count, "capture")} imported`);
    return 0;
  },
});
