// What recovery asks of bytes that may or may not be a gzip member.

import { concat, KiB, NO_BYTES, readUint } from "../../platform/bytes.ts";
import type { Inflater } from "../../platform/kernel/inflater.ts";
import type { Probe } from "./framing.ts";
import { headerEnd, STORED_BLOCK_LIMIT, TRAILER, trailerFault } from "./gzip-format.ts";

const START_SIZE = 16 * KiB;

export function probeMember(inflater: Inflater, bytes: Uint8Array): Probe {
  let used = headerEnd(inflater, bytes, 0);
  let start: Uint8Array = NO_BYTES;
  if (used < 0 || used === Infinity) return { state: used < 0 ? "bad" : "cut", used: 0, start };
  let crc = 0;
  let size = 0;
  for (const step = inflater.resumable(); ; ) {
    const { state, end, bytes: content } = step(bytes.subarray(used));
    if (start.length < START_SIZE) start = concat([start, content.subarray(0, START_SIZE - start.length)]);
    crc = inflater.crc32(content, crc);
    size += content.length;
    used += end;
    if (state === "full") continue;
    if (state === "cut" || (state === "ended" && used + TRAILER > bytes.length)) return { state: "cut", used, start };
    return {
      state: state === "bad" || trailerFault(bytes, used, crc, size) ? "bad" : "whole",
      used: used + TRAILER,
      start,
    };
  }
}

/**
 * Where the stored block starts that holds `start` to `end` of `bytes`, or -1.
 * One opens with three bits padded by zeros, its length, and that length inverted.
 */
export function storedBlock(bytes: Uint8Array, start: number, end: number): number {
  for (let at = start - 4; at > 0 && at + 4 + STORED_BLOCK_LIMIT >= end; at--) {
    const inverted = (bytes[at] ^ bytes[at + 2]) === 255 && (bytes[at + 1] ^ bytes[at + 3]) === 255;
    if (inverted && bytes[at - 1] < 64 && at + 4 + readUint(bytes, at, 2) >= end) return at;
  }
  return -1;
}
