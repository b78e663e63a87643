import { readFileSync } from "node:fs";
import { directoryWith } from "../support/command.ts";
import { findProgram } from "../support/runtimes.ts";
import { atLeastOf } from "./inputs.ts";
import { atMost, COMMAND, figure, job, NODE, race, row, runOnce, timesFaster } from "./measure.ts";

const ours = (...args: string[]) => [...NODE, COMMAND, ...args];

export async function grep(path: string) {
  const large = await atLeastOf(path, 400e6);
  const searches = [
    ["a word", ["deadlock"], 3],
    ["a word in any case", ["-i", "deadlock"]],
    ["a regular expression", ["dead(lock|line)s? [a-z]+"]],
  ] as const;
  for (const [what, args, target] of searches) {
    const [result, peer] = await race([ours("grep", ...args, large), [findProgram("zgrep"), "-aE", ...args, large]], {
      lines: true,
    });
    if (result.lines !== peer.lines) throw new Error(`${result.lines} lines differ from zgrep's ${peer.lines}`);
    timesFaster(`\`grep\` for ${what}, against \`zgrep -a\``, result, peer, target);
  }
}

async function peakOfText(path: string) {
  const report = `${directoryWith()}/peak`;
  await runOnce([findProgram("time"), "-f", "%M", "-o", report, ...ours("text", path)], { discard: true });
  return Number(readFileSync(report, "utf8")) / 1024;
}

export async function text(path: string) {
  const large = await atLeastOf(path, 400e6);
  const [result, peer] = await race([ours("text", large), [...NODE, job("text-warcio"), large]], { lines: true }, 1);
  if (result.lines !== peer.lines) throw new Error(`${result.lines} pages differ from ${peer.lines}`);
  timesFaster("`text`, against warcio.js with htmlparser2", result, peer, 3);
  const peaks = [await peakOfText(large), await peakOfText(await atLeastOf(path, 2e9))];
  row("Its peak memory, on 400 MB and on 2 GB", `${peaks.map(figure).join(" and ")} MiB`);
  atMost("Growth between them", (peaks[1] / peaks[0] - 1) * 100, "%", 20);
}
