// The module that writers load. Its output depends on its input and level alone, never on what it did before.

import { PLAIN } from "../layout";
import { addLiteral, addMatch, isBlockFull, outputSize, startOutput, writeBlock, writeStored } from "./blocks";
import { forgetPlaces, insertAll, longestMatch, SHORTEST_MATCH } from "./matches";

/** For each level, how many earlier places are tried. */
const TRIES = memory.data<u16>([0, 1, 2, 4, 6, 10, 18, 64, 256, 1024]);
/** For each level: a match shorter than this is put off for a better one that starts a byte later. */
const LAZY_BELOW = memory.data<u16>([0, 0, 0, 0, 12, 16, 24, 128, 258, 258]);
/** Up to this level, only the edges of a long match are remembered. Its middle is most often found through its source. */
const SPARING_LEVEL = 6;
const EDGE = 16;

/** Roughly the bits that a match saves: four for each byte, less those of its distance. */
function worth(match: i32): i32 {
  return 4 * (match & 0xffff) + clz(match >> 16);
}

/** Collects symbols from `start` on until a block is full, and gives where it has come to. */
function collect(start: i32, end: i32, level: i32): i32 {
  const tries: i32 = load<u16>(TRIES + 2 * level);
  const lazyBelow: i32 = load<u16>(LAZY_BELOW + 2 * level);
  const hashedEnd = end - SHORTEST_MATCH + 1;
  let at = start;
  while (at < end && !isBlockFull()) {
    let match = 0;
    let next = at;
    // The search is called from one place alone, so that the compiler puts it in line.
    while (next < hashedEnd) {
      const found = longestMatch(next++, end, max(match & 0xffff, SHORTEST_MATCH) - 1, match ? tries >> 2 : tries);
      if (!found || (match && worth(found) <= worth(match) + 2)) break;
      if (match) addLiteral(load<u8>(at++));
      match = found;
      if ((match & 0xffff) >= lazyBelow) break;
    }
    if (!match) {
      addLiteral(load<u8>(at++));
      continue;
    }
    addMatch(match);
    at += match & 0xffff;
    if (level <= SPARING_LEVEL && at - next > 2 * EDGE) {
      insertAll(next, next + EDGE);
      next = at - EDGE;
    }
    insertAll(next, min(at, hashedEnd));
  }
  return at;
}

/**
 * Deflates `size` bytes from PLAIN to PACKED, and gives the size of that. Unless they are the last, the output ends at a
 * whole byte, so that more can be appended.
 */
export function deflate(size: i32, level: i32, isLast: bool): i32 {
  const end = PLAIN + size;
  startOutput();
  if (level === 0 || size === 0) {
    writeStored(PLAIN, end, isLast);
    return outputSize();
  }
  for (let at = PLAIN; at < end; ) {
    const start = at;
    at = collect(start, end, level);
    writeBlock(start, at, isLast && at === end);
  }
  forgetPlaces(size);
  if (!isLast) writeStored(end, end, false);
  return outputSize();
}

/** For the build, which checks the layout. */
export function tablesEnd(): usize {
  return __heap_base;
}
