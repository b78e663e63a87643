// Deflate by fflate, for where WebAssembly cannot be compiled. It is laxer about Huffman codes, so the CRC must judge.

import { Deflate, Inflate } from "fflate";
import { concat, KiB, NO_BYTES, readUint } from "../bytes.ts";
import type { Deflater } from "./deflater.ts";
import type { Inflated, Inflater } from "./inflater.ts";

/** fflate inflates all that it is given, which can grow a thousandfold. */
const INPUT_STEP = 4 * KiB;

/** fflate does not say where a stream has ended, but keeps that in these fields. A test fails if they change. */
interface InflateFields {
  /** Whether it has read the last block's header, its table while it is in a block, and the bits used of `p[0]`. */
  s: { f?: number; l?: unknown; p?: number };
  /** The input that is not wholly used. */
  p: Uint8Array;
}

/** If a stored block starts at that bit of `input`: as much of its content as is there. It throws at a bad length. */
function storedAt(input: Uint8Array, bit = 0): Uint8Array {
  const start = bit + 3 > 8 ? 6 : 5;
  if (input.length < start || (readUint(input, 0, 2) >> (bit + 1)) & 3) return NO_BYTES;
  if ((readUint(input, start - 4, 2) ^ readUint(input, start - 2, 2)) !== 0xffff)
    throw new Error("invalid stored length");
  return input.subarray(start);
}

function resumable(): (input: Uint8Array) => Inflated {
  let output: Uint8Array = NO_BYTES;
  let stream: Inflate | undefined;
  /** fflate holds a stored block back until all of it is there. This much of it has been given out meanwhile. */
  let givenAhead = 0;
  return (input) => {
    const given = input.slice(0, INPUT_STEP);
    output = NO_BYTES;
    try {
      if (!stream) storedAt(given);
      stream ??= new Inflate((bytes) => {
        output = bytes;
      });
      if (given.length) stream.push(given);
      const { s: state, p: unused } = stream as unknown as InflateFields;
      const hasEnded = state.f && !state.l;
      const held = hasEnded || state.l ? NO_BYTES : storedAt(unused, state.p);
      const bytes = output.length ? concat([output.subarray(givenAhead), held]) : held.subarray(givenAhead);
      givenAhead = held.length;
      if (hasEnded) return { state: "ended", end: given.length - unused.length + (state.p ? 1 : 0), bytes };
      return { state: given.length < input.length ? "full" : "cut", end: given.length, bytes };
    } catch (error) {
      return { state: "bad", end: given.length, bytes: NO_BYTES, fault: (error as Error).message };
    }
  };
}

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

export const fallbackInflater: Inflater = {
  isKernel: false,
  resumable,
  open: (input) => ({
    inflate(start, limit) {
      const step = resumable();
      const parts: Uint8Array[] = [];
      for (let end = start, size = 0; ; ) {
        const last = step(input.subarray(end));
        parts.push(last.bytes);
        size += last.bytes.length;
        end += last.end;
        if (last.state !== "full" || size >= limit) return { ...last, end, bytes: concat(parts) };
      }
    },
    find(word, start, end) {
      const bytes = input.subarray(0, end);
      let at = bytes.indexOf(word & 255, start);
      while (at >= 0 && readUint(bytes, at, 4) !== word >>> 0) at = bytes.indexOf(word & 255, at + 1);
      return at + 4 <= bytes.length ? at : -1;
    },
  }),
  // fflate has one too, but does not export it.
  crc32(bytes, previous = 0) {
    let crc = ~previous;
    for (let at = 0; at < bytes.length; at++) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ bytes[at]) & 255];
    return ~crc >>> 0;
  },
};

export const fallbackDeflater: Deflater = (bytes, level, isLast) => {
  const parts: Uint8Array[] = [];
  const stream = new Deflate({ level: level as 0 }, (part) => parts.push(part));
  stream.push(bytes, isLast);
  if (!isLast) stream.flush(true);
  return concat(parts);
};
