// Where a member ends, told without inflating it. Its trailer must state the size that its WARC header gives.

import type { RandomAccess } from "../../io/sources/source.ts";
import { concat, NO_BYTES } from "../../platform/bytes.ts";
import type { DeflateInput, Inflater } from "../../platform/kernel/inflater.ts";
import { isGzipHeader, TRAILER } from "../members/gzip-format.ts";

/** The size, and the start of the next header. */
const MARK = 8;

/** More than a sound member of that much content takes after its header, with the mark at its end. */
export function stretchFor(size: number): number {
  return size + Math.ceil(size / 256) + 64 + TRAILER + MARK;
}

/**
 * The places from `start` to `end` where a member of that size could end. It stops at two, since a payload may imitate
 * one. A size that no header follows counts as two: it may be the true end, with padding or damage after it.
 */
export function possibleEnds(
  input: DeflateInput,
  bytes: Uint8Array,
  size: number,
  start: number,
  end: number,
): number[] {
  const ends: number[] = [];
  const next = (from: number) => input.find(size % 2 ** 32, from, end - MARK + 4);
  for (let at = next(start); at >= 0 && ends.length < 2; at = next(at + 1)) {
    ends.push(at + 4);
    if (!isGzipHeader(bytes, at + 4)) ends.push(at + 4);
  }
  return ends;
}

/** The same over a long stretch of a source, in bounded memory. It gives none if the source ends first. */
export async function possibleEndsIn(
  inflater: Inflater,
  source: RandomAccess,
  size: number,
  start: number,
  end: number,
): Promise<number[]> {
  const ends: number[] = [];
  let bytes: Uint8Array = NO_BYTES;
  let reached = start;
  for await (const chunk of source.chunks(start, end)) {
    bytes = concat([bytes.subarray(1 - MARK), chunk]);
    reached += chunk.length;
    for (const at of possibleEnds(inflater.open(bytes, bytes.length), bytes, size, 0, bytes.length))
      ends.push(reached - bytes.length + at);
    if (ends.length > 1) break;
  }
  return reached < end && ends.length < 2 ? [] : ends;
}
