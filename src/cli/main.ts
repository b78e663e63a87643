import { messageOf } from "../io/errors.ts";
import { VERSION } from "../platform/version.ts";
import { type Command, columns, helpFor, parseCommandLine, UsageError } from "./command.ts";
import { complain, say } from "./terminal.ts";

// Each command is loaded only when it is used, which keeps the start quick.
const COMMANDS: Record<string, [string, () => Promise<{ command: Command }>]> = {
  fetch: ["archive URLs, or mirror a site", () => import("./commands/fetch.ts")],
  proxy: ["record or replay any HTTP client", () => import("./commands/proxy.ts")],
  diff: ["list the URLs that differ between two archives", () => import("./commands/diff.ts")],
  ls: ["list records", () => import("./commands/ls.ts")],
  index: ["print chosen fields of each record, as warcio does", () => import("./commands/index.ts")],
  cdx: ["make a CDXJ or CDX index", () => import("./commands/cdx.ts")],
  extract: ["print one record, by offset or by URL", () => import("./commands/extract.ts")],
  check: ["report damage and failed digests", () => import("./commands/check.ts")],
  repair: ["copy all that can be recovered, and list what cannot", () => import("./commands/repair.ts")],
  dedupe: ["turn repeated payloads into revisits", () => import("./commands/dedupe.ts")],
  prune: ["delete old captures, or those of given URLs", () => import("./commands/prune.ts")],
  recompress: ["convert to per-record gzip, zstd or plain WARC", () => import("./commands/recompress.ts")],
  filter: ["copy the captures that pass some rules", () => import("./commands/filter.ts")],
  stats: ["count records and bytes by type, status, MIME type and host", () => import("./commands/stats.ts")],
  wacz: ["pack archives for ReplayWeb.page", () => import("./commands/wacz.ts")],
  view: ["open archives in the browser", () => import("./commands/view.ts")],
};

const OVERVIEW = `Usage: warc-streams COMMAND [OPTIONS] [INPUT...]

Commands:
${columns(Object.entries(COMMANDS).map(([name, [summary]]) => [name, summary]))}
An input is a file, a directory, an http(s) URL, or "-" for stdin.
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
process.exitCode = await main(process.argv.slice(2));
