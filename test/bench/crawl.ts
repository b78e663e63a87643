import { once } from "node:events";
import { existsSync } from "node:fs";
import { connect } from "node:net";
import { sleep } from "../support/archives.ts";
import { directoryWith, start } from "../support/command.ts";
import { closedOrigin } from "../support/raw-server.ts";
import { findProgram } from "../support/runtimes.ts";
import { MANUALS } from "../support/wget.ts";
import { packPages } from "./inputs.ts";
import {
  atMost,
  COMMAND,
  figure,
  job,
  medianRuns,
  NODE,
  PROGRAMS,
  race,
  runOnce,
  sameWork,
  timesFaster,
} from "./measure.ts";
import { withServer, withServerJob } from "./server.ts";

/** Wget's exit code when a page was not found. */
const SERVER_ERROR = 8;

export async function mirror() {
  await withServerJob("manuals-server", MANUALS, async ({ origin }) => {
    const seeds = ["0/index.html", "1/index.html", "2/en/index.html"].map((path) => `${origin}/${path}`);
    async function crawlWith(command: (directory: string) => string[]) {
      const { seconds } = await runOnce(command(directoryWith()), { alsoAccepts: SERVER_ERROR });
      const asked = await (await fetch(`${origin}/asked`)).json();
      return { seconds, asked: asked.map(unescape) };
    }
    // Some pages have requisites on the web, which Wget leaves alone too.
    const ourFlags = "--mirror --delay 0ms --include 127.0.0.1".split(" ");
    const wgetFlags = "-q -r -l inf -p --no-parent --no-proxy --delete-after --no-warc-keep-log".split(" ");
    const runtimes = Object.entries(PROGRAMS).filter(([, [program]]) => existsSync(program));
    const [wget, ...ours] = await medianRuns([
      () => crawlWith((out) => [findProgram("wget"), ...wgetFlags, "-P", out, `--warc-file=${out}/out`, ...seeds]),
      ...runtimes.map(
        ([, program]) =>
          () =>
            crawlWith((out) => [...program, COMMAND, "fetch", ...seeds, "-o", out, ...ourFlags]),
      ),
    ]);
    for (const [index, { asked }] of ours.entries()) {
      const fetched = new Set(asked);
      const wrong = [
        ...wget.asked.filter((path) => !fetched.has(path)),
        ...asked.filter((path) => !fetched.delete(path) || /^\/(0\/whatsnew\/|1\/release-)/.test(path)),
      ];
      if (wrong.length)
        throw new Error(`${wrong.length} URLs are missing, repeated or forbidden: ${wrong.slice(0, 9)}`);
      const counts = `${figure(asked.length)} URLs, against Wget's ${figure(new Set(wget.asked).size)}`;
      timesFaster(`\`fetch --mirror\` in ${runtimes[index][0]}, ${counts}`, ours[index], wget, 2);
    }
  });
}

export async function frontier() {
  const { peak } = await runOnce([...NODE, job("frontier"), directoryWith()]);
  atMost("Peak memory with a million links queued", peak, "MiB", 400);
}

/** Starts a proxy on a free port, and waits until it listens. */
async function startListening(command: (port: string, directory: string) => string[]) {
  const url = await closedOrigin();
  const { port } = new URL(url);
  const running = start(command(port, directoryWith()), { env: { PATH: process.env.PATH } });
  const isUp = () => once(connect(Number(port), "127.0.0.1").end(), "connect").catch(() => false);
  while (!(await isUp())) await sleep(100);
  return { url, ...running };
}

export async function proxy(path: string) {
  const mitmdump = findProgram("mitmdump");
  for (const [mode, what] of [
    ["gzip", "gzipped"],
    ["stored", "plain"],
  ]) {
    await withServer(await packPages(path), mode, async ({ origin }) => {
      const proxies = [
        await startListening((port, out) => [...NODE, COMMAND, "proxy", out, "--port", port, "--ca-dir", `${out}/ca`]),
        await startListening((port, out) => [
          mitmdump,
          "-q",
          "--listen-host",
          "127.0.0.1",
          "-p",
          port,
          "--set",
          `confdir=${out}`,
          "-w",
          `${out}/flows`,
        ]),
      ];
      const site = JSON.stringify({ origin, count: 3000 });
      const [ours, peer] = await race(proxies.map(({ url }) => [...NODE, job("via-proxy"), url, site]));
      for (const { child } of proxies) child.kill("SIGINT");
      await Promise.all(proxies.map(({ done }) => done));
      sameWork(ours, peer);
      timesFaster(
        `\`proxy\`, ${figure(3000 / ours.seconds)} ${what} pages a second, against \`mitmdump -w\``,
        ours,
        peer,
        1.5,
      );
    });
  }
}
