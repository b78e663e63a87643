import { inputs, repeated } from "./inputs.ts";
import { atMost, COMMAND, figure, job, NODE, race, row, timesFaster } from "./measure.ts";

/** One pass has helper threads too, so one core's speed is measured by pinning the process to it. */
export async function jobs(pages: string) {
  const path = await repeated(await inputs["400-byte records"](), 5);
  const works = {
    "`check` on a million small records": (count) => [...NODE, COMMAND, "check", "--jobs", count, path],
    "`mapRecords`, counting the words of each page": (count) => [...NODE, job("map"), count, pages],
  };
  for (const [what, command] of Object.entries(works)) {
    const [two, one, pinned] = await race([command("2"), command("1"), ["taskset", "-c", "0", ...command("1")]], {
      discard: true,
    });
    timesFaster(`${what}: 2 jobs, against one core`, two, pinned, 1.6);
    timesFaster("The same, against 1 job that may use both cores", two, one);
  }
}

export async function start() {
  const [command, bare] = await race(
    [
      [...NODE, COMMAND, "ls", await inputs["5 kB file"]()],
      [...NODE, "-e", "0"],
    ],
    { discard: true },
    15,
  );
  atMost("`ls` of a 5 kB file, beyond bare Node", (command.seconds - bare.seconds) * 1000, "ms", 50);
}

export async function growth(path: string) {
  const large = await repeated(path, 10);
  const [once, tenfold] = await race([path, large].map((input) => [...NODE, job("ours"), "read", "function", input]));
  atMost("Time to read ten times the input", tenfold.seconds / once.seconds, "times", 11);
  row("Peak memory for the input, and for ten times it", `${figure(once.peak)} and ${figure(tenfold.peak)} MiB`);
}
