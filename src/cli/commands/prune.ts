import { relative } from "node:path";
import { plural } from "../../io/errors.ts";
import { prune } from "../../node/archive/prune.ts";
import { defineCommand, UsageError } from "../command.ts";
import { print } from "../output.ts";
import { formatBytes, printable, say } from "../terminal.ts";
import { checkTime, parseDuration } from "../units.ts";
import { gatherUrls } from "../url-list.ts";

export const command = defineCommand({
  usage: ["DIR --older-than DURATION [--yes]", "DIR --url URL... [--yes]"],
  about: `Lists the captures that would go from each file, and deletes them with --yes. Every revisit that stays still
resolves: an old original that one needs is kept, and the body of a removed URL moves to a revisit of another.`,
  flags: {
    "older-than": { value: "DURATION", help: "captures older than this, such as 90d, 12w or 1y" },
    before: { value: "TIME", help: "captures from before this time, such as 2024-05-31" },
    url: { value: "URL", multiple: true, help: "every capture of this URL; a #fragment does not count" },
    input: { short: "i", value: "LIST", multiple: true, help: "likewise, for a file with one URL a line" },
    yes: { short: "y", help: "really delete" },
  },
  examples: ["archives/ --older-than 90d", "archives/ --url https://example.com/private --yes"],
  async run(operands, values) {
    if (operands.length !== 1) throw new UsageError("name one directory");
    if (/\dm$/i.test(values["older-than"] ?? ""))
      throw new UsageError('--older-than: "m" could be minutes or months; write min, or days such as 90d');
    const age = parseDuration("--older-than", values["older-than"], false);
    if (age !== undefined && values.before) throw new UsageError("--older-than and --before exclude each other");
    const before = age === undefined ? checkTime("--before", values.before) : new Date(Date.now() - age);
    const urls = await gatherUrls(values.url ?? [], values.input);
    if (!before && !urls.size) throw new UsageError("say what to prune, with --older-than, --before or --url");

    const files = await prune(operands[0], { before, urls, dryRun: !values.yes });
    const total = { captures: 0, bytes: 0 };
    for (const { path, action, captures, bytes, spared, reason } of files.filter(
      ({ action, spared }) => action !== "keep" || spared,
    )) {
      const note = reason ? `, but ${printable(reason)}` : spared ? `; ${spared} kept for revisits` : "";
      await print(
        `${action.padEnd(7)} ${printable(relative(operands[0], path))}: ${plural(captures, "capture")}, ${formatBytes(bytes)}${note}\n`,
      );
      if (action === "skip") continue;
      total.captures += captures;
      total.bytes += bytes;
    }
    const amount = `${plural(total.captures, "capture")}, ${formatBytes(total.bytes)}`;
    say(values.yes ? `deleted ${amount}` : `would delete ${amount}; nothing was changed, and --yes does it`);
    return Number(Boolean(values.yes) && files.some(({ action }) => action === "skip"));
  },
});
