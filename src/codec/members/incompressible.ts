import { find, KiB } from "../../platform/bytes.ts";

const SAMPLE = 256;
const SAMPLE_EVERY = 2 * KiB;

/** How far into a piece the heads of a record are looked past. */
const LEAD_LIMIT = 2 * KiB;

const DEFLATE_WINDOW = 32 * KiB;

const seen = new Uint8Array(256);

/** 256 random bytes have about 162 different values. Text has far fewer, and counters have more. */
function looksRandom(bytes: Uint8Array, at: number): boolean {
  let values = 0;
  seen.fill(0);
  for (let index = at; index < at + SAMPLE; index++) {
    values += 1 - seen[bytes[index]];
    seen[bytes[index]] = 1;
  }
  return values > 140 && values < 185;
}

/** Where bytes that deflate cannot shrink start, if they go on to the end. Trying them anyway is its slowest work. */
export function incompressibleFrom(bytes: Uint8Array): number | undefined {
  const limit = Math.min(LEAD_LIMIT, bytes.length - 4 * SAMPLE);
  let start = 0;
  while (start < limit && !looksRandom(bytes, start)) start += SAMPLE;
  if (start >= limit) return undefined;
  for (let at = bytes.length - 2 * SAMPLE; at > start; at -= SAMPLE_EVERY)
    if (!looksRandom(bytes, at)) return undefined;
  const recurs =
    find(bytes.subarray(start + 1, start + DEFLATE_WINDOW), bytes.subarray(start + 64, start + 80), 64) >= 0;
  return recurs ? undefined : start;
}
