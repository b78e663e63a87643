import { basename } from "node:path";
import { asciiJson } from "../archive/cdx/entry.ts";
import { fieldOf } from "../archive/cdx/fields.ts";
import { indexedMimeType } from "../archive/cdx/indexer.ts";
import { hostIn } from "../captures/urls/sent-url.ts";
import { keyOf } from "../captures/urls/surt.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { inBatches } from "../io/async/batches.ts";
import type { Job } from "../node/threads/jobs.ts";
import { LISTING, readKept } from "./read-kept.ts";
import type { RuleValues } from "./rules.ts";
import { jsonLine, printable } from "./terminal.ts";

async function* linesFor(
  records: AsyncIterable<WarcRecord>,
  format: (record: WarcRecord) => string,
): AsyncGenerator<string> {
  async function* lines() {
    for await (const record of records) {
      yield format(record);
      record.release();
    }
  }
  for await (const batch of inBatches(lines(), 200)) yield batch.join("");
}

export function tableRow(cells: (string | number | undefined)[]): string {
  const [offset, length, type, status, date, mime, url] = cells.map((cell) => printable(`${cell ?? "-"}`));
  return `${offset.padStart(12)} ${length.padStart(10)}  ${type.padEnd(10)} ${status.padEnd(6)} ${date.padEnd(20)}  ${mime.padEnd(24)} ${url}\n`;
}

export const listJob: Job<string, { json?: boolean; rules?: RuleValues }> = (read, { json, rules }, file) =>
  linesFor(readKept(read, rules, LISTING), (record) => {
    const { offset, length, type, url, id, http } = record;
    const { status, method } = http ?? {};
    const date = record.headers.get("warc-date");
    const mime = indexedMimeType(record);
    if (!json) return tableRow([offset, length, type, status ?? method, date?.replace(/\.\d+Z$/, "Z"), mime, url]);
    return jsonLine({
      file,
      offset,
      length,
      type,
      url,
      date,
      id,
      status,
      method,
      mime,
      size: record.block.size,
      digest: record.headers.get("warc-payload-digest"),
      host: hostIn(url),
      key: url && keyOf(url),
      warnings: record.warnings.map(({ code }) => code),
    });
  });

export const warcioIndexJob: Job<string, string[]> = (read, fields, file) =>
  linesFor(read(LISTING), (record) => {
    const pairs = fields.flatMap((name) => {
      const value = name.toLowerCase() === "filename" ? basename(file) : fieldOf(record, name.toLowerCase());
      return value === undefined ? [] : `${asciiJson(name)}: ${asciiJson(`${value}`)}`;
    });
    return `{${pairs.join(", ")}}\n`;
  });
