import { messageOf } from "../io/errors.ts";
import { VERSION } from "../platform/version.ts";
import { type Command, columns, helpFor, parseCommandLine, UsageError } from "./command.ts";
import { complain, say } from "./terminal.ts";

type Entry = [summary: string, load: () => Promise<{ command: Command }>];

// Each command is loaded only when it is used, which keeps the start quick.
const GROUPS: Record<string, Record<string, Entry>> = {
  Record: {
    fetch: ["archive URLs, or mirror a site", () => import("./commands/fetch.ts")],
    proxy: ["record or replay any HTTP client", () => import("./commands/proxy.ts")],
    import: ["turn a browser's HAR file into a WARC", () => import("./commands/import.ts")],
  },
  Look: {
    view: ["open archives in the browser", () => import("./commands/view.ts")],
    ls: ["list records", () => import("./commands/ls.ts")],
    stats: ["count records and bytes by type, status, MIME type and host", () => import("./commands/stats.ts")],
    grep: ["search the bodies", () => import("./commands/grep.ts")],
    diff: ["list the URLs that differ between two archives", () => import("./commands/diff.ts")],
    check: ["report damage and failed digests", () => import("./commands/check.ts")],
  },
  "Get content out": {
    extract: ["print one record, by offset or by URL", () => import("./commands/extract.ts")],
    text: ["print the visible text of pages, as JSON lines or WET", () => import("./commands/text.ts")],
    unpack: ["write bodies as files", () => import("./commands/unpack.ts")],
  },
  Index: {
    cdx: ["make a CDXJ or CDX index", () => import("./commands/cdx.ts")],
    lookup: ["search an index, such as Common Crawl's, and fetch its records", () => import("./commands/lookup.ts")],
    index: ["print chosen fields of each record, as warcio does", () => import("./commands/index.ts")],
  },
  Rewrite: {
    filter: ["copy the captures that pass some rules", () => import("./commands/filter.ts")],
    dedupe: ["turn repeated payloads into revisits", () => import("./commands/dedupe.ts")],
    recompress: [
      "merge archives, or convert to per-record gzip, zstd or plain WARC",
      () => import("./commands/recompress.ts"),
    ],
    split: ["cut archives into parts, by size or by host", () => import("./commands/split.ts")],
    wacz: ["pack archives for ReplayWeb.page", () => import("./commands/wacz.ts")],
    repair: ["copy all that can be recovered, and list what cannot", () => import("./commands/repair.ts")],
    prune: ["delete old captures, or those of given URLs", () => import("./commands/prune.ts")],
  },
};
const COMMANDS: Record<string, Entry> = Object.assign({}, ...Object.values(GROUPS));

const groupHelp = ([job, commands]: [string, Record<string, Entry>]) =>
  `${job}:\n${columns(Object.entries(commands).map(([name, [summary]]) => [name.padEnd(10), summary]))}\n`;

const OVERVIEW = `Usage: warc-streams COMMAND [OPTIONS] [INPUT...]

${Object.entries(GROUPS).map(groupHelp).join("")}An input is a file, a directory, an http(s) URL, or "-" for stdin. "-i LIST" takes inputs from a file.
Exit codes: 0 success, 1 damage or failure, 2 wrong usage.
"warc-streams COMMAND --help" shows a command's options and examples.
`;

/** The reader of a pipe, such as `head`, has had enough. */
const isClosedPipe = (error: unknown) => /^(write )?EPIPE|^Broken pipe/.test(messageOf(error));

function show(text: string): number {
  process.stdout.write(text);
  return 0;
}

async function main([name, ...args]: string[]): Promise<number> {
  if (name === undefined) {
    process.stderr.write(OVERVIEW);
    return 2;
  }
  if (name === "help" && args.length) return main([args[0], "--help"]);
  if (name === "help" || name === "--help" || name === "-h") return show(OVERVIEW);
  if (name === "--version" || name === "-V") return show(`${VERSION}\n`);
  const isKnown = Object.hasOwn(COMMANDS, name);
  try {
    if (!isKnown) throw new UsageError(`there is no command "${name}"`);
    const { command } = await COMMANDS[name][1]();
    const { values, positionals } = parseCommandLine(command, args);
    return values.help ? show(helpFor(name, command)) : await command.run(positionals, values);
  } catch (error) {
    if (isClosedPipe(error)) return Number(process.exitCode ?? 0);
    complain(error);
    if (!(error instanceof UsageError)) return 1;
    say(`See "warc-streams ${isKnown ? `${name} ` : ""}--help".`);
    return 2;
  }
}

process.stdout.on("error", (error) => {
  if (!isClosedPipe(error)) complain(error, "stdout");
  process.exit(isClosedPipe(error) ? (process.exitCode ?? 0) : 1);
});
// A command that has gone on past a failure has set the code already.
process.exitCode = (await main(process.argv.slice(2))) || process.exitCode;
