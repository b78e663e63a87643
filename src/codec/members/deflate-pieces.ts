import { concat } from "../../platform/bytes.ts";
import type { Deflater } from "../../platform/kernel/deflater.ts";
import type { Inflater } from "../../platform/kernel/inflater.ts";
import { GZIP_MAGIC } from "./gzip-format.ts";
import type { Piece } from "./piece.ts";

const USUAL_LEVEL = 6;
/** No name, no time, and an unknown system. */
export const GZIP_HEADER = Uint8Array.of(...GZIP_MAGIC, 0, 0, 0, 0, 0, 0, 255);

/** How to compress some pieces. */
export interface DeflatePlan {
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
function framed({ crc32 }: Inflater, { bytes, first, last }: Piece, blocks: Uint8Array[]): Uint8Array {
  return concat(first && last ? [GZIP_HEADER, ...blocks, gzipTrailer(crc32(bytes), bytes.length)] : blocks);
}

/** A piece that is deflated only up to `storedFrom`. */
export function storePiece(deflate: Deflater, inflater: Inflater, piece: Piece, storedFrom: number): Uint8Array {
  const lead = deflate(piece.bytes.subarray(0, storedFrom), USUAL_LEVEL, false).slice();
  return framed(inflater, piece, [lead, deflate(piece.bytes.subarray(storedFrom), 0, piece.last)]);
}

export function deflatePieces(
  deflate: Deflater,
  inflater: Inflater,
  input: Uint8Array[],
  { level = USUAL_LEVEL, pieces }: DeflatePlan,
): DeflatedPieces {
  const parts = pieces.map(([first, last], index) =>
    framed(inflater, { bytes: input[index], first, last }, [deflate(input[index], level, last)]),
  );
  return { sizes: parts.map(({ length }) => length), buffers: [parts.length === 1 ? parts[0] : concat(parts)] };
}
