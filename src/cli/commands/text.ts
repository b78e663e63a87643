import type { PageText } from "../../content/text.ts";
import { wetRecords } from "../../content/text.ts";
import { plural } from "../../io/errors.ts";
import { defineCommand } from "../command.ts";
import { CONTENT_FLAGS, ContentRun } from "../content.ts";
import { archiveBytes, compressOptions, isStdout, OUTPUT_FLAGS, writeOutput, writeText } from "../output.ts";
import { jsonLine, say } from "../terminal.ts";

export const command = defineCommand({
  usage: ["INPUT... [-o FILE]"],
  about: `Prints the visible text of each HTML or plain-text page, with a line for each block: as lines of JSON with url,
date, title and text, or as WET if the output's name says so. It takes pages with a status of 2xx, or else --status.`,
  flags: { ...OUTPUT_FLAGS, ...CONTENT_FLAGS },
  examples: [
    "crawl.warc.gz | jq -r .title",
    "archives/ -o corpus.jsonl.gz --unique-urls",
    "crawl.warc.gz -o crawl.warc.wet.gz",
  ],
  async run(operands, values) {
    const pages = await ContentRun.start<PageText>(operands, values, {
      name: "text",
      options: { anyStatus: Boolean(values.status) },
    });
    async function* lines() {
      for await (const { url, date, title, text } of pages) yield jsonLine({ url, date, title, text });
    }
    const { output = "-" } = values;
    await (/\.wet(\.(gz|zstd?))?$/i.test(output)
      ? writeOutput(values, archiveBytes(wetRecords(pages), compressOptions(output, {})))
      : writeText(values, lines(), "JSON lines or WET", /json/));
    if (!isStdout(output) || pages.passedOver) say(`${plural(pages.count, "page")}${pages.passedOver}`);
    return 0;
  },
});
