import { concat, find, KiB, NO_BYTES } from "../../platform/bytes.ts";
import { loadZlib, type Zlib } from "../../platform/zlib.ts";
import { GZIP_HEADER, gzipTrailer, STORED_BLOCK_LIMIT } from "./gzip.ts";
import type { Piece } from "./piece.ts";

type Encoder = (piece: Piece) => Promise<Uint8Array>;

const USUAL_LEVEL = 6;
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
function incompressibleFrom(bytes: Uint8Array): number | undefined {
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

function storedBlocks(bytes: Uint8Array, last: boolean): Uint8Array[] {
  const parts: Uint8Array[] = [];
  for (let at = 0; at < bytes.length; at += STORED_BLOCK_LIMIT) {
    const block = bytes.subarray(at, at + STORED_BLOCK_LIMIT);
    const { length } = block;
    parts.push(
      Uint8Array.of(Number(last && at + length === bytes.length), length, length >> 8, ~length, ~length >> 8),
      block,
    );
  }
  return parts;
}

/** Browsers compress on the calling thread, so nothing is lost by taking one piece after another. */
function inTurn(open: NonNullable<Zlib["openGzip"]>): Encoder {
  let push: ReturnType<typeof open>;
  let turn: Promise<Uint8Array> = Promise.resolve(NO_BYTES);
  return ({ bytes, first, last }) => {
    turn = turn.then(() => {
      if (first) push = open();
      return push(bytes, last);
    });
    return turn;
  };
}

/** The pieces of a large member are deflated apart, so that they too can use every core. */
export async function gzipEncoder(chosenLevel?: number): Promise<Encoder> {
  const zlib = await loadZlib();
  const level = chosenLevel ?? USUAL_LEVEL;
  const streaming = zlib.openGzip && level === USUAL_LEVEL ? inTurn(zlib.openGzip) : undefined;
  let crc = 0;
  let size = 0;
  return async (piece) => {
    const { bytes, first, last } = piece;
    const mayStore = chosenLevel === undefined && (!streaming || (first && last));
    const stored = mayStore ? incompressibleFrom(bytes) : undefined;
    if (stored === undefined && streaming) return streaming(piece);
    if (stored === undefined && first && last) return zlib.deflate(bytes, "gzip", level);

    crc = zlib.crc32(bytes, first ? 0 : crc);
    size = (first ? 0 : size) + bytes.length;
    const before = first ? [GZIP_HEADER] : [];
    const after = [
      ...storedBlocks(bytes.subarray(stored ?? bytes.length), last),
      ...(last ? [gzipTrailer(crc, size)] : []),
    ];
    const blocks =
      stored === 0 ? NO_BYTES : await zlib.deflate(bytes.subarray(0, stored), last && !stored ? "last" : "part", level);
    return concat([...before, blocks, ...after]);
  };
}
