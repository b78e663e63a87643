import { createWacz, type WaczInput } from "../../archive/wacz/write.ts";
import { iterateStream } from "../../io/async/iterate.ts";
import { counted } from "../../node/threads/parallel.ts";
import { defineCommand, required, UsageError } from "../command.ts";
import { aboutInput, resolveInputs } from "../input.ts";
import { isStdout, OUTPUT_FLAGS, writeOutput } from "../output.ts";
import { startProgress } from "../terminal.ts";

export const command = defineCommand({
  usage: ["INPUT... -o FILE"],
  about: "Packs WARCs, with an index and a list of their pages, into a WACZ that ReplayWeb.page opens.",
  flags: {
    ...OUTPUT_FLAGS,
    title: { value: "TEXT", help: "the collection's title" },
    description: { value: "TEXT", help: "its description" },
  },
  examples: ['archives/ -o crawl.wacz --title "Spring crawl"'],
  async run(operands, values) {
    if (isStdout(required(values.output, "-o FILE")) && process.stdout.isTTY)
      throw new UsageError("a WACZ is not written to a terminal; name a file");
    const inputs = await resolveInputs(operands, values.output);
    // Each input is read once for the index, and then copied.
    const progress = startProgress(inputs.reduce((sum, { size = Number.NaN }) => sum + size * 2, 0) || undefined);
    const sources: WaczInput[] = [];
    for (const input of inputs) {
      const source = await input.open().catch((error) => Promise.reject(aboutInput(input, error)));
      sources.push({ name: input.name === "-" ? "data" : input.name, source: counted(source, progress.advance) });
    }
    async function* bytes() {
      for await (const chunk of iterateStream(createWacz(sources, values))) {
        progress.advance?.(chunk.length);
        yield chunk;
      }
    }
    await writeOutput(values, bytes()).finally(progress.stop);
    return 0;
  },
});
