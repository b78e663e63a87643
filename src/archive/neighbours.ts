import { MAGIC_OF } from "../codec/members/magic.ts";
import type { Compression } from "../codec/members/piece.ts";
import { readFrom } from "../codec/read.ts";
import { readRecordAt } from "../codec/read-at.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { SEPARATOR } from "../codec/warc/separator.ts";
import { ignore } from "../io/async/iterate.ts";
import { isSourceFailure } from "../io/errors.ts";
import type { RandomAccess } from "../io/sources/source.ts";
import { readRange, sliceSource } from "../io/sources/source.ts";
import { find, MiB } from "../platform/bytes.ts";

/** The most bytes that are searched at once for the start of a record. */
const SEARCH_STEP = 4 * MiB;

/** Reads the records from `start` up to `end`, as far as they are sound. */
async function readBetween(source: RandomAccess, start: number, end: number) {
  const records: WarcRecord[] = [];
  try {
    for await (const record of readFrom(sliceSource(source, 0, end), start)) records.push(record);
    return { records, isWhole: true };
  } catch (error) {
    if (isSourceFailure(error)) throw error;
    return { records, isWhole: false };
  }
}

/**
 * At least one of the records that lie just before `end`, and those within about `span` bytes of it. A WARC has no
 * pointers back, so this tries each magic number: from a true start, records follow on exactly up to `end`.
 * Undefined if there is none within `limit` bytes.
 */
export async function recordsBefore(
  source: RandomAccess,
  end: number,
  compression: Compression,
  span: number,
  limit: number,
): Promise<WarcRecord[] | undefined> {
  const magic = MAGIC_OF[compression];
  for (
    let searched = end, step = span;
    searched > 0 && end - searched < limit;
    step = Math.min(step * 4, SEARCH_STEP)
  ) {
    const start = Math.max(searched - step, 0);
    const bytes = await readRange(source, start, searched + magic.length - 1);
    for (let at = find(bytes, magic); at >= 0; at = find(bytes, magic, at + 1)) {
      const { records, isWhole } = await readBetween(source, start + at, end);
      if (isWhole && records.length) return records;
      // These were the records of an archive inside a payload.
      at = Math.max(at, (records.at(-1)?.offset ?? 0) - start);
    }
    searched = start;
  }
  return undefined;
}

/** At least one of the records from `start` on, and those that start within `span` bytes. None at the file's end. */
export async function recordsFrom(source: RandomAccess, start: number, span: number): Promise<WarcRecord[]> {
  const records: WarcRecord[] = [];
  for await (const record of readFrom(source, start, { recover: true, onDamage: ignore })) {
    records.push(record);
    if (!(Number(record.offset) + Number(record.length) < start + span)) break;
  }
  return records;
}

/** The record that starts right after the one that ends at `end`, if one does. Nothing beyond it is read. */
export async function recordAfter(
  source: RandomAccess,
  end: number,
  compression: Compression,
): Promise<WarcRecord | undefined> {
  const offset = compression === "none" ? end + SEPARATOR.length : end;
  if (offset >= (await source.size())) return undefined;
  return readRecordAt(source, offset).catch((error) => (isSourceFailure(error) ? Promise.reject(error) : undefined));
}
