import type { GrepMatch } from "../../content/grep.ts";
import { HashCounts, hash64 } from "../../filters/hashes.ts";
import { defineCommand, required } from "../command.ts";
import { CONTENT_FLAGS, ContentRun } from "../content.ts";
import { INPUT_FLAGS } from "../input-names.ts";
import { print } from "../output.ts";
import { jsonLine, printable } from "../terminal.ts";

const { short: _, ...LIST_FLAG } = INPUT_FLAGS.input;

export const command = defineCommand({
  usage: ["PATTERN INPUT..."],
  about: `Prints URL:LINE for each line of a body that matches PATTERN, a regular expression in RE2 syntax. Bodies are
decoded, and read in their own charset. Pictures, sound, video and fonts are passed over. Exits with 1 if nothing matches.`,
  flags: {
    "ignore-case": { short: "i", help: "take upper and lower case alike" },
    "fixed-strings": { short: "F", help: "PATTERN is plain text" },
    "urls-only": { short: "l", help: "print only each URL that matches, once" },
    visible: { help: "search the title and visible text of pages, not their source" },
    json: { help: 'print a line of JSON for each body: { "url", "lines" }' },
    ...CONTENT_FLAGS,
    input: LIST_FLAG,
  },
  examples: ["-l -i 'out of stock' archives/", "'price: \\d+' crawl.warc.gz --mime text/html"],
  async run([pattern, ...operands], values) {
    const { "ignore-case": ignoreCase, "fixed-strings": fixed, "urls-only": urlsOnly, visible } = values;
    const options = { ignoreCase, fixed, visible, maxLines: urlsOnly ? 1 : undefined };
    const matches = await ContentRun.start<GrepMatch>(operands, values, {
      name: "grep",
      pattern: required(pattern, "PATTERN"),
      options,
    });
    const listed = new HashCounts();
    const shown = (line: string) => line.split("\t").map(printable).join("\t");
    for await (const { url, lines } of matches) {
      if (urlsOnly && listed.get(hash64(url))) continue;
      if (urlsOnly) listed.increase(hash64(url));
      if (values.json) await print(jsonLine(urlsOnly ? { url } : { url, lines }));
      else
        await print(
          urlsOnly ? `${printable(url)}\n` : lines.map((line) => `${printable(url)}:${shown(line)}\n`).join(""),
        );
    }
    return Number(matches.count === 0);
  },
});
