import { jsonIn } from "../../archive/cdx/entry.ts";
import type { PageChoice } from "../../archive/wacz/pages.ts";
import { createWacz, type WaczInput } from "../../archive/wacz/write.ts";
import { parseDate } from "../../codec/warc/dates.ts";
import { iterateStream } from "../../io/async/iterate.ts";
import { counted } from "../../node/threads/parallel.ts";
import { defineCommand, required, UsageError } from "../command.ts";
import { aboutInput, resolveInputs } from "../input.ts";
import { INPUT_FLAGS } from "../input-names.ts";
import { listLines, sayTitle, unquoted } from "../list-file.ts";
import { checkOutputName, isStdout, OUTPUT_FLAGS, writeOutput } from "../output.ts";
import { startProgress } from "../terminal.ts";
import { checkTime } from "../units.ts";

async function readPages(name: string): Promise<PageChoice[]> {
  const pages: PageChoice[] = [];
  for await (const line of listLines(name)) {
    const page = line.text.startsWith("{") ? jsonIn(line.text) : { url: unquoted(line.text) };
    // The first line of a pages.jsonl.
    if ("format" in page) continue;
    const date = page.ts === undefined ? undefined : parseDate(`${page.ts}`);
    if (date && !date.toJSON()) throw new UsageError(`${line.place}: its "ts" is not a time`);
    if (typeof page.url === "string" && /^(\w+:\/\/|urn:)/.test(page.url))
      pages.push({ ...page, url: page.url, ts: date?.toJSON() });
    else if (!pages.length && !/[{./]/.test(line.text)) sayTitle(line);
    else throw new UsageError(`${line.place}: a page is a URL, or one line of JSON with a "url"`);
  }
  if (!pages.length) throw new UsageError(`${name} has no page in it`);
  return pages;
}

export const command = defineCommand({
  usage: ["INPUT... -o FILE"],
  about: "Packs WARCs, with an index and a list of their pages, into a WACZ that ReplayWeb.page opens.",
  flags: {
    ...INPUT_FLAGS,
    ...OUTPUT_FLAGS,
    title: { value: "TEXT", help: "the collection's title" },
    description: { alias: "--desc", value: "TEXT", help: "its description" },
    url: { value: "URL", help: "the main page, which the archives must have" },
    ts: { value: "TIME", help: "the time of that capture; default: the first" },
    pages: { short: "p", value: "FILE", help: 'the pages to list: a URL, or { "url", "ts", "title" }, on each line' },
  },
  examples: ['archives/ -o crawl.wacz --title "Spring crawl"'],
  async run(operands, values) {
    if (isStdout(required(values.output, "-o FILE")) && process.stdout.isTTY)
      throw new UsageError("a WACZ is not written to a terminal; name a file");
    checkOutputName(values.output ?? "", "a WACZ", /^(wacz|zip)$/);
    if (/\.(gz|zstd?)$/i.test(values.output ?? ""))
      throw new UsageError("a WACZ is not compressed again; end its name in .wacz");
    const ts = checkTime("--ts", values.ts);
    const mainPage =
      (values.url ?? ts) === undefined ? undefined : { url: required(values.url, "--url, which --ts needs,"), ts };
    const pages = values.pages === undefined ? undefined : await readPages(values.pages);
    const inputs = await resolveInputs(operands, values);
    // Each input is read once for the index, and then copied.
    const progress = startProgress(inputs.reduce((sum, { size = Number.NaN }) => sum + size * 2, 0) || undefined);
    const sources: WaczInput[] = [];
    for (const input of inputs) {
      const source = await input.open().catch((error) => Promise.reject(aboutInput(input, error)));
      sources.push({ name: input.name === "-" ? "data" : input.name, source: counted(source, progress.advance) });
    }
    async function* bytes() {
      for await (const chunk of iterateStream(createWacz(sources, { ...values, mainPage, pages }))) {
        progress.advance?.(chunk.length);
        yield chunk;
      }
    }
    await writeOutput(values, bytes()).finally(progress.stop);
    return 0;
  },
});
