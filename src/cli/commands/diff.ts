import { diffArchives } from "../../content/diff.ts";
import { defineCommand, UsageError } from "../command.ts";
import { archiveAt } from "../input-archive.ts";
import { print } from "../output.ts";
import { jsonLine, noArchives, printable, say } from "../terminal.ts";

export const command = defineCommand({
  usage: ["OLD NEW"],
  about: `Lists the URLs that were added, changed or are gone, by the decoded content of each one's latest capture.
A URL that now gives 404 or 410 is gone.`,
  flags: { json: { help: 'print a line of JSON for each: { "url", "change" }' } },
  examples: ["may/ june/", "old.wacz new.warc.gz --json"],
  async run(operands, { json }) {
    if (operands.length !== 2) throw new UsageError("name two archives or directories");
    const [older, newer] = await Promise.all(operands.map((location) => archiveAt(location)));
    for (const [index, { files }] of [older, newer].entries()) if (!files.length) throw noArchives(operands[index]);
    const onUnknown = (url: string) => say(`not compared, since one side has no whole answer: ${url}`);
    for (const { url, change } of await diffArchives(older, newer, { onUnknown }))
      await print(json ? jsonLine({ url, change }) : `${change.padEnd(7)} ${printable(url)}\n`);
    return 0;
  },
});
