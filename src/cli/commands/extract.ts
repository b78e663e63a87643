import type { Archive } from "../../archive/archive.ts";
import { isDerived, isResponse } from "../../captures/capture.ts";
import { shownUrl } from "../../captures/secrets/redactor.ts";
import { sentUrl } from "../../captures/urls/sent-url.ts";
import { readRecordAt } from "../../codec/read-at.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { toDate } from "../../codec/warc/dates.ts";
import { spoolBytes } from "../../io/bodies/spool.ts";
import { quote } from "../../io/errors.ts";
import type { SeekableSource } from "../../io/sources/source.ts";
import { inputsAt } from "../../node/threads/inputs.ts";
import { defineCommand, UsageError, wholeNumber } from "../command.ts";
import { aboutInput, namingDamage, resolveInputs } from "../input.ts";
import { archiveAt, archiveOf } from "../input-archive.ts";
import { INPUT_FLAGS, inputNames } from "../input-names.ts";
import { isStdout, OUTPUT_FLAGS, writeOutput } from "../output.ts";
import { printable } from "../terminal.ts";
import { checkTime } from "../units.ts";

async function byOffset(location: string, offset: number): Promise<WarcRecord> {
  const inputs =
    location === "-" ? [{ name: location, open: () => spoolBytes(process.stdin) }] : await inputsAt(location);
  if (inputs.length !== 1) throw new UsageError(`an offset needs one archive, and ${location} has ${inputs.length}`);
  try {
    return await readRecordAt((await inputs[0].open()) as SeekableSource, offset);
  } catch (error) {
    throw aboutInput(inputs[0], error);
  }
}

/** No index lists the records of WET files. Any other file is left at its first capture. */
async function derivedRecord(
  { catalog }: Archive,
  url: string,
  at: string | undefined,
): Promise<WarcRecord | undefined> {
  const distance = ({ date }: WarcRecord) => (at ? Math.abs(date.getTime() - toDate(at).getTime()) : -date.getTime());
  let best: WarcRecord | undefined;
  for (const file of catalog.files) {
    for await (const record of catalog.records(file)) {
      if (isResponse(record)) break;
      if (
        isDerived(record) &&
        sentUrl(record.url ?? "") === sentUrl(url) &&
        !(best && distance(best) <= distance(record))
      )
        best = record;
    }
  }
  return best;
}

async function byUrl(locations: string[], url: string, at: string | undefined): Promise<WarcRecord> {
  const options = namingDamage();
  const [location] = locations;
  const archive = await (locations.length > 1
    ? archiveOf(await resolveInputs(locations, {}), options)
    : archiveAt(location, options));
  const record = (await archive.get(url, { at })) ?? (await derivedRecord(archive, url, at));
  if (record) return record;
  let hint = "";
  for await (const entry of archive.lookup(url, { match: "exact", limit: 1 }))
    hint = `; it has ${quote(shownUrl(entry.url))}`;
  throw new Error(
    `${locations.length > 1 ? "the inputs have" : `${location} has`} no ${options.named.size ? "readable " : ""}capture of ${quote(shownUrl(url))}${hint}`,
  );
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
  usage: ["FILE OFFSET", "INPUT... --url URL [--at TIME]"],
  about: "Prints one record: its header and its block as stored. By URL, a revisit comes with its original's body.",
  flags: {
    payload: { help: "print only the body, without chunks and decoded" },
    headers: { help: "print only the WARC header and the HTTP head" },
    url: { value: "URL", help: "find the latest capture of this URL" },
    at: { value: "TIME", help: "find the capture nearest to this time, such as 2024-05-31 or 20240531120000" },
    ...INPUT_FLAGS,
    ...OUTPUT_FLAGS,
  },
  examples: ["crawl.warc.gz 1023 --headers", "archives/ --url https://example.com/ --at 2024-05 --payload"],
  async run(operands, values) {
    if (values.payload && values.headers) throw new UsageError("--payload and --headers exclude each other");
    const offset = values.url === undefined ? operands.pop() : undefined;
    const locations = await inputNames(operands, values);
    if (values.url === undefined ? locations.length !== 1 || values.at : !locations.length || /^\d+$/.test(operands[1]))
      throw new UsageError("give one file and an offset, or some paths and --url");
    const record = await (values.url === undefined
      ? byOffset(locations[0], wholeNumber("OFFSET", offset) as number)
      : byUrl(locations, values.url, checkTime("--at", values.at)));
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
