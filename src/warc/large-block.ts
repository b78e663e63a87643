import { type SourcePiece, wholeMember } from "../members/piece.ts";
import { readMembers } from "../members/read.ts";
import { WarcError } from "../streams/errors.ts";
import { sliceChunks } from "../streams/iterate.ts";
import type { RandomAccess } from "../streams/source.ts";
import type { Store } from "../streams/store.ts";
import { measureGap } from "./gap.ts";
import { cutShort } from "./header.ts";
import { PieceWindow } from "./window.ts";

/** Takes `count` bytes from the window as they arrive. Each chunk is valid only until the next. */
export async function* drain(window: PieceWindow, count: number, offset: number): AsyncGenerator<Uint8Array> {
  for (let left = count; left > 0; ) {
    if (!window.size && !(await window.fill(1))) throw cutShort(window, "a record's block", offset);
    const chunk = window.view(0, left);
    left -= chunk.length;
    yield chunk;
    window.consume(chunk.length);
  }
}

/** Where a large record lies in a source that can seek. */
export interface Origin {
  source: RandomAccess;
  offset: number;
  headerSize: number;
  isPlain: boolean;
  isArc: boolean;
}

/** Decodes the record again. Reading to the end of the block also checks what follows it, and so the checksum. */
async function* reread(origin: Origin, size: number, start: number, end: number): AsyncGenerator<Uint8Array> {
  const { source, offset, headerSize, isPlain, isArc } = origin;
  const skipped = isPlain ? headerSize + start : 0;
  const pieces = isPlain
    ? plainPieces(source, offset + skipped)
    : readMembers(source.chunks(offset), { offset, source, single: true });
  const window = new PieceWindow(pieces);
  try {
    const stop = headerSize + end - skipped;
    for await (const chunk of sliceChunks(drain(window, stop, offset), headerSize + start - skipped, Infinity)) {
      yield chunk.slice();
    }
    if (end < size) return;
    const gap = await measureGap(window, 0, isArc);
    if (window.blockage && window.memberAt(-1)?.to === Infinity) throw window.blockage.reason;
    if (!gap.separated && (!gap.closed || gap.stray)) throw wrongLength(size, offset);
  } finally {
    await window.close();
  }
}

async function* plainPieces(source: RandomAccess, offset: number): AsyncGenerator<SourcePiece[]> {
  for await (const bytes of source.chunks(offset)) yield [wholeMember(bytes, "none", offset, offset)];
}

/** A block that keeps only its start, and reads the rest from its source on demand. */
export function sourceStore(origin: Origin, size: number, start: Uint8Array): Store {
  return { size, start, chunks: (from, to) => reread(origin, size, from, to), release() {} };
}

export function wrongLength(length: number, offset: number): WarcError {
  const reason = Number.isNaN(length)
    ? "a record has no valid Content-Length"
    : `a record's length of ${length} bytes is wrong: its block does not end there`;
  return new WarcError("bad-length", reason, { offset });
}
