import { shownUrl } from "../../captures/secrets/redactor.ts";
import { readRecordAt } from "../../codec/read-at.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { spoolBytes } from "../../io/bodies/spool.ts";
import { quote } from "../../io/errors.ts";
import type { SeekableSource } from "../../io/sources/source.ts";
import { openArchive } from "../../node/archive/open-archive.ts";
import { inputsAt } from "../../node/threads/inputs.ts";
import { defineCommand, required, UsageError, wholeNumber } from "../command.ts";
import { aboutInput } from "../input.ts";
import { isStdout, OUTPUT_FLAGS, writeOutput } from "../output.ts";
import { printable } from "../terminal.ts";
import { checkTime } from "../units.ts";

async function byOffset(location: string, offset: number): Promise<WarcRecord> {
  const inputs =
    location === "-" ? [{ name: location, open: () => spoolBytes(process.stdin) }] : await inputsAt(location);
  if (inputs.length !== 1) throw new UsageError(`an offset needs one archive, and ${location} has ${inputs.length}`);
  return readRecordAt((await inputs[0].open()) as SeekableSource, offset).catch((error) =>
    Promise.reject(aboutInput(inputs[0], error)),
  );
}

async function byUrl(location: string, url: string, at: string | undefined): Promise<WarcRecord> {
  const archive = await openArchive(location === "-" ? await spoolBytes(process.stdin) : location);
  const record = await archive.get(url, { at });
  if (record) return record;
  let hint = "";
  for await (const entry of archive.lookup(url, { limit: 1 })) hint = `; it has ${quote(shownUrl(entry.url))}`;
  throw new Error(`${location} has no capture of ${quote(shownUrl(url))}${hint}`);
}

async function* forTerminal(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const chunk of chunks)
    yield decoder
      .decode(chunk, { stream: true })
      .replace(/\r(?=\n|$)/g, "")
      .replace(/[^\n\t]+/g, printable);
}

export const command = defineCommand({
  usage: ["FILE OFFSET", "PATH --url URL [--at TIME]"],
  about: "Prints one record: its header and its block as stored. By URL, a revisit comes with its original's body.",
  flags: {
    payload: { help: "print only the body, without chunks and decoded" },
    headers: { help: "print only the WARC header and the HTTP head" },
    url: { value: "URL", help: "find the latest capture of this URL" },
    at: { value: "TIME", help: "find the capture nearest to this time, such as 2024-05-31 or 20240531120000" },
    ...OUTPUT_FLAGS,
  },
  examples: ["crawl.warc.gz 1023 --headers", "archives/ --url https://example.com/ --at 2024-05 --payload"],
  async run([location, offset, ...surplus], values) {
    if (values.payload && values.headers) throw new UsageError("--payload and --headers exclude each other");
    if (surplus.length || (values.url === undefined) === (offset === undefined) || (values.at && !values.url)) {
      throw new UsageError("give one file and an offset, or one path and --url");
    }
    const record = await (values.url === undefined
      ? byOffset(location, wholeNumber("OFFSET", offset) as number)
      : byUrl(required(location, "the archive"), values.url, checkTime("--at", values.at)));
    async function* parts() {
      if (!values.payload) yield record.headers.raw;
      yield* (
        values.payload ? record.body : values.headers ? record.block.slice(0, record.message.payload) : record.block
      ).chunks();
    }
    await writeOutput(values, isStdout(values.output) && process.stdout.isTTY ? forTerminal(parts()) : parts());
    return 0;
  },
});
