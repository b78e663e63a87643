import { mapConcurrently } from "../../io/async/map-concurrently.ts";
import { quote, WarcError } from "../../io/errors.ts";
import { concat, MiB } from "../../platform/bytes.ts";
import { speedUpHashes } from "../../platform/hash-wasm.ts";
import { encodeZstdFrame } from "../../platform/zstd.ts";
import { gzipEncoder } from "./gzip-encoder.ts";
import type { Compression, Piece } from "./piece.ts";

/** How to compress. */
export interface CompressOptions {
  /** Default: `"gzip"`. */
  compression?: Compression;
  /** 0 to 9 for gzip, 1 to 19 for zstd (default 3). By default gzip has level 6, and stores what is compressed already. */
  level?: number;
  /** The offset of the first byte, when appending to a file. Default: 0. */
  startOffset?: number;
}

/** The bytes of some pieces, and the members that they complete. */
export interface Output<Item> {
  bytes: Uint8Array;
  completed: { piece: Item; offset: number; length: number }[];
}

/** Enough small pieces to keep the other cores busy while one works on a large piece. */
const IN_FLIGHT = { pieces: 1024, bytes: 4 * MiB };
const weight = ({ bytes }: Piece) => Math.max(1 / IN_FLIGHT.pieces, bytes.length / IN_FLIGHT.bytes);
const LEVELS = { gzip: [0, 9], zstd: [1, 19], none: [-Infinity, Infinity] };

export function checkCompressOptions({ compression = "gzip", level, startOffset = 0 }: CompressOptions): void {
  const refuse = (reason: string) => {
    throw new WarcError("invalid-argument", reason);
  };
  if (!Object.hasOwn(LEVELS, compression))
    refuse(`compression is "gzip", "zstd" or "none", not ${quote(`${compression}`)}`);
  const [lowest, highest] = LEVELS[compression];
  if (level !== undefined && !(Number.isInteger(level) && level >= lowest && level <= highest)) {
    refuse(`the level for ${compression} is a whole number from ${lowest} to ${highest}`);
  }
  if (!Number.isSafeInteger(startOffset) || startOffset < 0) refuse("startOffset is a whole number, 0 or more");
}

const isIdle = ({ bytes, first, last }: Piece) => !bytes.length && !first && !last;

/** Compresses pieces side by side, and gives them in order, in batches of what is ready. */
export async function* compressPieces<Item extends Piece>(
  pieces: AsyncIterable<Item>,
  { compression = "gzip", level }: CompressOptions,
) {
  await speedUpHashes();
  const encode =
    compression === "gzip"
      ? await gzipEncoder(level)
      : async ({ bytes }: Piece) => (compression === "zstd" ? encodeZstdFrame(bytes, level) : bytes);
  yield* mapConcurrently(pieces, weight, async (piece) => ({
    piece,
    bytes: isIdle(piece) ? piece.bytes : await encode(piece),
  }));
}

/** The core of `gzipMembersToBytes`. */
export async function* writeMembers<Item extends Piece>(
  pieces: AsyncIterable<Item>,
  options: CompressOptions,
): AsyncGenerator<Output<Item>> {
  let position = options.startOffset ?? 0;
  let offset = position;
  for await (const batch of compressPieces(pieces, options)) {
    const completed: Output<Item>["completed"] = [];
    for (const { piece, bytes } of batch) {
      if (piece.first) offset = position;
      position += bytes.length;
      if (piece.last) completed.push({ piece, offset, length: position - offset });
    }
    yield { bytes: concat(batch.map(({ bytes }) => bytes)), completed };
  }
}
