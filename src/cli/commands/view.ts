import { spawn } from "node:child_process";
import { resolve } from "node:path";
import type { ArchiveFile } from "../../archive/wacz/read.ts";
import { plural } from "../../io/errors.ts";
import { isWebAddress } from "../../io/sources/under-base.ts";
import { archivesAt } from "../../node/files/archive-paths.ts";
import { openFile } from "../../node/files/open-file.ts";
import { defineCommand, parsePort, UsageError } from "../command.ts";
import { INPUT_FLAGS, inputNames, shortestNames } from "../input-names.ts";
import { noArchives, onStopSignal, say } from "../terminal.ts";
import { serveViewer } from "../view-server.ts";

const OPENERS: Record<string, string> = { darwin: "open", win32: "explorer.exe" };

function openBrowser(url: string): void {
  spawn(OPENERS[process.platform] ?? "xdg-open", [url], { stdio: "ignore", detached: true })
    .on("error", () => say("No browser could be started; open the address above."))
    .unref();
}

async function filesNamed(operands: string[]): Promise<ArchiveFile[]> {
  const paths = operands.flatMap((operand) => {
    if (operand === "-" || isWebAddress(operand)) throw new UsageError("view takes only files and directories");
    const found = archivesAt(operand);
    if (!found.length) throw noArchives(operand);
    return found;
  });
  const unique = [...new Set(paths.map((path) => resolve(path)))];
  const names = shortestNames(unique);
  return Promise.all(unique.map(async (path, at) => ({ name: names[at], source: await openFile(path) })));
}

export const command = defineCommand({
  usage: ["[FILE...]"],
  about:
    "Serves the viewer on this machine alone, and prints its address. It can read only the files named,\n" +
    "and the archives in any directory named. More can be picked in the page.",
  flags: {
    port: { short: "p", value: "N", help: "the port; by default, any free one" },
    "no-open": { help: "do not start a browser; none is started unless stdout is a terminal" },
    ...INPUT_FLAGS,
  },
  examples: ["crawl.warc.gz", "archives/ --port 8080 --no-open"],
  async run(operands, values) {
    const port = parsePort(values.port);
    const files = await filesNamed(await inputNames(operands, values));
    const { url, server } = await serveViewer(files, port).catch((error) => {
      throw error.code === "EADDRINUSE" ? new Error(`port ${port} is in use`, { cause: error }) : error;
    });
    const stopped = new Promise(onStopSignal);
    process.stdout.write(`${url}\n`);
    say(`Serving the viewer${files.length ? ` and ${plural(files.length, "file")}` : ""}. Ctrl+C stops it.`);
    if (process.stdout.isTTY && !values["no-open"]) openBrowser(url);
    await stopped;
    server.close();
    server.closeAllConnections();
    return 0;
  },
});
