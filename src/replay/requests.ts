import { isExchange, sentChunks } from "../cdx/indexer.ts";
import { boundaryOf } from "../cdx/post-query.ts";
import { GZIP_MAGIC, WARC_MAGIC, ZSTD_MAGIC } from "../members/magic.ts";
import { find, KiB, startsWith, toByteString } from "../platform/bytes.ts";
import { readRecordAt } from "../read-at.ts";
import type { WarcRecord } from "../record/record.ts";
import { DerivedBody } from "../streams/body.ts";
import { WarcError } from "../streams/errors.ts";
import { MEMORY_BLOCK } from "../streams/limits.ts";
import { type RandomAccess, readRange } from "../streams/source.ts";
import { SEPARATOR } from "../warc/separator.ts";

async function recordIfAny(source: RandomAccess, offset: number): Promise<WarcRecord | undefined> {
  return readRecordAt(source, offset).catch((error) => {
    if (error instanceof WarcError && !error.code.startsWith("source-")) return undefined;
    throw error;
  });
}

/** Indexes do not list requests, so the record that ends at `end` is found by looking back for its start. */
async function recordBefore(
  source: RandomAccess,
  end: number,
  magic: Uint8Array,
  gap: number,
): Promise<WarcRecord | undefined> {
  for (let span = 4 * KiB, searched = end; searched > 0 && span <= MEMORY_BLOCK; span *= 8) {
    const start = Math.max(end - span, 0);
    const bytes = await readRange(source, start, searched + magic.length - 1);
    const offsets: number[] = [];
    for (let at = find(bytes, magic); at >= 0; at = find(bytes, magic, at + 1)) offsets.push(start + at);
    for (const offset of offsets.reverse()) {
      const record = await recordIfAny(source, offset);
      if (record && offset + Number(record.length) + gap === end) return record;
    }
    searched = start;
  }
  return undefined;
}

/** The request next to a capture. Where nothing links them, the neighbours on both sides could be it. */
export async function requestsOf(capture: WarcRecord, source: RandomAccess): Promise<WarcRecord[]> {
  const { offset, length } = capture;
  if (offset === undefined || length === undefined) return [];
  const opening = await readRange(source, offset, offset + WARC_MAGIC.length);
  const magic = [GZIP_MAGIC, ZSTD_MAGIC, WARC_MAGIC].find((one) => startsWith(opening, one));
  if (!magic) return [];
  const gap = magic === WARC_MAGIC ? SEPARATOR.length : 0;
  const neighbours = [await recordBefore(source, offset, magic, gap), await recordIfAny(source, offset + length + gap)];
  return neighbours.filter((one): one is WarcRecord => one?.http?.method !== undefined && isExchange(one, capture));
}

/** Whether a stored request has this body. Forms are equal whatever boundary each was given. */
export async function hasBody(request: WarcRecord, body: Uint8Array, contentType: string): Promise<boolean> {
  const slack = 64 * KiB + body.length * 2;
  const stored = await new DerivedBody(() => sentChunks(request), undefined)
    .bytes({ maxSize: slack })
    .catch((error) => {
      if (error.code !== "limit" && error.code !== "bad-chunk") throw error;
    });
  if (!stored) return false;
  const [theirs, ours] = [request.http?.headers.get("content-type") ?? "", contentType].map(boundaryOf);
  if (theirs && ours) return toByteString(stored).replaceAll(theirs, "") === toByteString(body).replaceAll(ours, "");
  return stored.length === body.length && startsWith(stored, body);
}
