import { concat, KiB, split } from "../../platform/bytes.ts";
import { loadDeflater } from "../../platform/kernel/load-deflater.ts";
import { loadInflater } from "../../platform/kernel/load-inflater.ts";
import { Workload } from "../../platform/threads/workload.ts";
import type { DeflatePlan } from "./deflate-pieces.ts";
import { deflatePieces, GZIP_HEADER, gzipTrailer, storePiece } from "./deflate-pieces.ts";
import { incompressibleFrom } from "./incompressible.ts";
import type { Piece } from "./piece.ts";

/** Once threads help, pieces go to them in batches of this size, since a message costs as much as a small record. */
const BATCH = { bytes: 128 * KiB, pieces: 128 };

interface Batch {
  pieces: Piece[];
  size: number;
  compressed: Promise<Uint8Array[]>;
  send(isFull: boolean): void;
}

/** Compresses pieces, which must be given in order. Those of a large member are deflated apart, so that they too can use every core. */
export async function gzipEncoder(level?: number): Promise<(piece: Piece) => Promise<Uint8Array>> {
  const [deflate, inflater] = [await loadDeflater(), await loadInflater()];
  // Level 0 only stores. That is copying, as sending to a helper would be.
  const workload = new Workload(inflater.isKernel && level !== 0);
  let open: Batch | undefined;
  let inFlight = 0;
  let crc = 0;
  let size = 0;

  async function compress(pieces: Piece[], staysHere = false): Promise<Uint8Array[]> {
    const input = pieces.map(({ bytes }) => bytes);
    const plan: DeflatePlan = { level, pieces: pieces.map(({ first, last }) => [first, last]) };
    const { sizes, buffers } = await workload.perform({
      name: "deflate",
      input: () => input,
      plan,
      staysHere,
      here: () => deflatePieces(deflate, inflater, input, plan),
    });
    return split(buffers[0], sizes);
  }

  function openBatch(): Batch {
    const pieces: Piece[] = [];
    let resolve: (result: Promise<Uint8Array[]>) => void;
    const compressed = new Promise<Uint8Array[]>((given) => (resolve = given));
    function send(isFull: boolean) {
      if (open?.pieces !== pieces) return;
      open = undefined;
      // A lone batch would only wait for a helper to wake.
      resolve(compress(pieces, !isFull && inFlight === 0));
      inFlight++;
      const leave = () => inFlight--;
      compressed.then(leave, leave);
    }
    // It goes as it is when no more pieces are at hand.
    workload.breathe()?.then(() => send(false));
    return { pieces, size: 0, compressed, send };
  }

  async function inBatch(piece: Piece): Promise<Uint8Array> {
    open ??= openBatch();
    const batch = open;
    const index = batch.pieces.push(piece) - 1;
    batch.size += piece.bytes.length;
    if (batch.size >= BATCH.bytes || index + 1 >= BATCH.pieces) batch.send(true);
    return (await batch.compressed)[index];
  }

  function blocksOf(piece: Piece): Uint8Array | Promise<Uint8Array> {
    const storedFrom = level === undefined ? incompressibleFrom(piece.bytes) : undefined;
    // As at level 0, a helper would gain nothing.
    if (storedFrom !== undefined) return storePiece(deflate, inflater, piece, storedFrom);
    return workload.width > 1 ? inBatch(piece) : compress([piece]).then(([only]) => only);
  }

  return async (piece) => {
    const { bytes, first, last } = piece;
    const blocks = blocksOf(piece);
    if (first && last) return blocks;
    crc = inflater.crc32(bytes, first ? 0 : crc);
    size = (first ? 0 : size) + bytes.length;
    const after = last ? [gzipTrailer(crc, size)] : [];
    return concat([...(first ? [GZIP_HEADER] : []), await blocks, ...after]);
  };
}
