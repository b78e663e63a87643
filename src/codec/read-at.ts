import { WarcError } from "../io/errors.ts";
import { limits, MEMORY_BLOCK } from "../io/limits.ts";
import { type SeekableSource, toRandomAccess } from "../io/sources/source.ts";
import { WARC_MAGIC } from "./members/magic.ts";
import { readMembers } from "./members/read.ts";
import type { WarcRecord } from "./record/record.ts";
import { toRecord } from "./record/record.ts";
import { readRecords } from "./warc/read.ts";
import { SEPARATOR } from "./warc/separator.ts";
import type { Stored } from "./warc/stored.ts";

/**
 * Reads the one record at `offset`. With its `length`, that takes one read. A large record is returned at once, and
 * is checked as its block is read. A wrong offset or length is a `WarcError` with the code `bad-offset`.
 *
 * ```ts
 * const record = await readRecordAt(new URL("https://example.com/crawl.warc.gz"), entry.offset, entry.length);
 * ```
 */
export async function readRecordAt(source: SeekableSource, offset: number, length?: number): Promise<WarcRecord> {
  const access = toRandomAccess(source);
  if (
    !Number.isSafeInteger(offset) ||
    offset < 0 ||
    (length !== undefined && !(Number.isSafeInteger(length) && length > 0))
  ) {
    throw new WarcError("invalid-argument", `offset and length are whole numbers, not ${offset} and ${length}`);
  }
  const wrong = (reason: string, cause?: unknown) => new WarcError("bad-offset", reason, { offset, cause });
  const checkEnd = async () => {
    const size = await access.size();
    if (offset + (length ?? 1) > size)
      throw wrong(`the record would end past the end of the file, which has ${size} bytes`);
  };
  // What follows a block shows that it is whole. That is most often a separator and the next record's first bytes.
  const usualEnd = length && offset + length + SEPARATOR.length + WARC_MAGIC.length;
  async function* chunks() {
    yield* access.chunks(offset, usualEnd);
    if (usualEnd && usualEnd < (await access.size())) yield* access.chunks(usualEnd);
  }
  // Compression may add a little to what it cannot shrink.
  const options = { source: access, single: true, isLarge: Number(length) > MEMORY_BLOCK + 2 * limits.headerSize };
  const members = readMembers(chunks(), { ...options, offset });
  let stored: Stored | undefined;
  try {
    for await (stored of readRecords(members, options, (found) => found)) break;
  } catch (error) {
    if (!(error instanceof WarcError) || (error.code !== "not-archive" && error.code !== "truncated")) throw error;
    await checkEnd();
    if (error.code === "not-archive")
      throw wrong(`no record starts here: ${error.reason.replace(/^.*?: /, "")}`, error);
    throw error;
  }
  await checkEnd();
  if (!stored) throw wrong("no record starts here");
  if (length && Number(stored.length) > length + SEPARATOR.length)
    throw wrong(`the record is longer than ${length} bytes`);
  if (stored.offset === undefined && offset > 0)
    throw wrong("the records here share a compressed member; recompress the file");
  return toRecord(stored.length === undefined && stored.offset !== undefined ? { ...stored, length } : stored);
}
