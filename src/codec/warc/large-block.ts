import { Spool, type SpoolOptions } from "../../io/bodies/spool.ts";
import type { Store } from "../../io/bodies/store.ts";
import type { WarcError } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import type { RandomAccess } from "../../io/sources/source.ts";
import { MiB, startsWith } from "../../platform/bytes.ts";
import { plainPieces } from "../members/piece.ts";
import { readMembers } from "../members/read.ts";
import { cutShort, wrongLength } from "./errors.ts";
import { checkNotCutOff, measureGap } from "./gap.ts";
import type { Header } from "./header.ts";
import type { Gap } from "./separator.ts";
import { CLEAN_GAP, SEPARATOR } from "./separator.ts";
import { PieceWindow } from "./window.ts";

/** Where a large record lies. */
interface Origin {
  header: Header;
  offset: number;
  isPlain: boolean;
}

/** Takes `count` bytes from the window as they arrive. Each chunk is valid only until the next. */
async function* drain(window: PieceWindow, count: number, offset: number): AsyncGenerator<Uint8Array> {
  for (let left = count; left > 0; ) {
    if (!window.size && !(await window.fill(1))) throw cutShort(window, "a record's block", offset);
    const chunk = window.view(0, left);
    left -= chunk.length;
    yield chunk;
    window.consume(chunk.length);
  }
}

/** Checks the gap that starts the window, and with it the checksum. The record started at `from`. */
async function checkEnd(window: PieceWindow, { header, offset }: Origin, from: number): Promise<Gap> {
  if (window.compression === "none" && header.layout) {
    await window.fill(SEPARATOR.length);
    if (startsWith(window.view(), SEPARATOR)) return CLEAN_GAP;
  }
  const gap = await measureGap(window, 0, !header.layout);
  checkNotCutOff(window, from, 0, gap);
  if (!gap.separated && (!gap.closed || gap.stray)) throw wrongLength(header, offset);
  return gap;
}

/** Reads a part of the block from its source again. */
async function* reread(source: RandomAccess, origin: Origin, start: number, end: number): AsyncGenerator<Uint8Array> {
  const { header, offset, isPlain } = origin;
  const before = header.size + start;
  const window = new PieceWindow(
    isPlain
      ? plainPieces(source.chunks(offset + before), offset + before)
      : readMembers(source.chunks(offset), { offset, source, single: true }),
  );
  try {
    if (!isPlain) for await (const _ of drain(window, before, offset));
    for await (const chunk of drain(window, end - start, offset)) yield window.isJoined ? chunk.slice() : chunk;
    if (end === header.length) await checkEnd(window, origin, 0);
  } finally {
    await window.close();
  }
}

/** A block that is read from its source again each time. `opening` is the first of its record. */
export function blockInSource(source: RandomAccess, origin: Origin, opening: Uint8Array): Store {
  const { size, length } = origin.header;
  return {
    size: length,
    start: opening.subarray(size),
    chunks: (from, to) => reread(source, origin, from, to),
    release() {},
  };
}

async function* chained(first: AsyncIterable<Uint8Array>, then: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  yield* first;
  yield* then;
}

async function* replay(header: Uint8Array, copy: Spool): AsyncGenerator<Uint8Array> {
  try {
    yield header;
    yield* copy.chunks(0, copy.size);
  } finally {
    copy.release();
  }
}

/**
 * Passes over a block that is too large for memory, and keeps it if it is `wanted`: in its source if that can seek,
 * and otherwise in a spool. Under `single`, a block that its source can give again is not read, and has no `gap`.
 */
export async function readLargeBlock(
  window: PieceWindow,
  header: Header,
  wanted: boolean,
  {
    source,
    spool,
    single,
    recover,
  }: { source?: RandomAccess; spool?: SpoolOptions; single?: boolean; recover?: boolean },
): Promise<{ block?: Store; gap?: Gap }> {
  const { offset, position } = window;
  const member = window.memberAt(0);
  const origin: Origin = { header, offset, isPlain: !member };
  if (!(await window.fill(header.size + limits.headerSize))) throw cutShort(window, "a record's block", offset);
  const opening = window.view(0, header.size + limits.headerSize).slice();

  const seekable = !source?.sequentialOnly && (!member || member.from === position) ? source : undefined;
  // Allowing each byte a few rereads keeps recovery linear.
  const canGoBack = recover && !member && window.reread < 4 * position + 64 * MiB;
  const copy = !seekable && (wanted || canGoBack) ? new Spool(spool, limits.headerSize) : undefined;
  const block = seekable ? blockInSource(seekable, origin, opening) : copy;
  if (single && seekable) return { block };

  window.consume(header.size);
  try {
    for await (const chunk of drain(window, header.length, offset)) await copy?.append(chunk);
    const gap = await checkEnd(window, origin, position);
    if (!wanted) block?.release();
    return { block: wanted ? block : undefined, gap };
  } catch (error) {
    // The length may be the only thing wrong, with true records among the bytes just passed.
    const passed = window.position - position;
    const again = copy ? replay(opening.subarray(0, header.size), copy) : seekable?.chunks(offset, offset + passed);
    if (again && canGoBack && !window.failure && (error as WarcError).code !== "spool")
      window.restart((rest) => plainPieces(chained(again, rest), offset), passed);
    else block?.release();
    throw error;
  }
}
