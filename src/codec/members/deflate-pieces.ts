import { concat } from "../../platform/bytes.ts";
import type { Deflater } from "../../platform/kernel/deflater.ts";
import type { Inflater } from "../../platform/kernel/inflater.ts";
import { GZIP_MAGIC } from "./gzip-format.ts";
import { incompressibleFrom } from "./incompressible.ts";

const USUAL_LEVEL = 6;
/** No name, no time, and an unknown system. */
export const GZIP_HEADER = Uint8Array.of(...GZIP_MAGIC, 0, 0, 0, 0, 0, 0, 255);

/** How to compress some pieces. */
export interface DeflatePlan {
  /** With none, what is compressed already is stored. */
  level: number | undefined;
  /** For each piece: whether it opens and closes its member. */
  pieces: [first: boolean, last: boolean][];
}

/** The compressed pieces, one after another in one buffer. */
export interface DeflatedPieces {
  sizes: number[];
  buffers: [Uint8Array];
}

export function gzipTrailer(crc: number, size: number): Uint8Array {
  return Uint8Array.of(crc, crc >> 8, crc >> 16, crc >> 24, size, size >> 8, size >> 16, size >> 24);
}

/** A piece as a whole member if it is one, and otherwise as deflate blocks alone. */
function deflatePiece(
  deflate: Deflater,
  { crc32 }: Inflater,
  bytes: Uint8Array,
  first: boolean,
  last: boolean,
  level: number | undefined,
): Uint8Array {
  const stored = level === undefined ? incompressibleFrom(bytes) : undefined;
  const blocks =
    stored === undefined
      ? [deflate(bytes, level ?? USUAL_LEVEL, last)]
      : [deflate(bytes.subarray(0, stored), USUAL_LEVEL, false).slice(), deflate(bytes.subarray(stored), 0, last)];
  return concat(first && last ? [GZIP_HEADER, ...blocks, gzipTrailer(crc32(bytes), bytes.length)] : blocks);
}

export function deflatePieces(
  deflate: Deflater,
  inflater: Inflater,
  input: Uint8Array[],
  { level, pieces }: DeflatePlan,
): DeflatedPieces {
  const parts = pieces.map(([first, last], index) => deflatePiece(deflate, inflater, input[index], first, last, level));
  return { sizes: parts.map(({ length }) => length), buffers: [parts.length === 1 ? parts[0] : concat(parts)] };
}
