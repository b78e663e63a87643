// The module that writers load. Its output depends on its input and level alone, never on what it did before.

import { PLAIN } from "../layout";
import { addLiteral, addMatch, isBlockFull, outputSize, startOutput, writeBlock, writeStored } from "./blocks";
import { forgetPlaces, insertAll, longestMatch, SHORTEST_MATCH } from "./matches";

// For each level: how many earlier places are tried, and the length of a match that ends the search.
const TRIES = memory.data<u16>([0, 1, 3, 6, 8, 16, 32, 96, 320, 1024]);
const ENOUGH = memory.data<u16>([0, 16, 24, 32, 32, 48, 96, 160, 258, 258]);
/** From this level on, a match is put off for a better one that starts a byte later. */
const LAZY_LEVEL = 4;

/** Roughly the bits that a match saves: four for each byte, less those of its distance. */
function worth(match: i32): i32 {
  return 4 * (match & 0xffff) + clz(match >> 16);
}

/** Collects symbols from `start` on until a block is full, and gives where it has come to. */
function collect(start: i32, end: i32, level: i32): i32 {
  const tries: i32 = load<u16>(TRIES + 2 * level);
  const enough: i32 = load<u16>(ENOUGH + 2 * level);
  const hashedEnd = end - SHORTEST_MATCH + 1;
  let at = start;
  while (at < end && !isBlockFull()) {
    let match = at < hashedEnd ? longestMatch(at, end, SHORTEST_MATCH - 1, tries, enough) : 0;
    if (!match) {
      addLiteral(load<u8>(at++));
      continue;
    }
    let inserted = at + 1;
    while (level >= LAZY_LEVEL && (match & 0xffff) < enough && inserted < hashedEnd) {
      const later = longestMatch(inserted++, end, (match & 0xffff) - 1, tries >> 1, enough);
      if (!later || worth(later) <= worth(match) + 2) break;
      addLiteral(load<u8>(at++));
      match = later;
    }
    addMatch(match);
    at += match & 0xffff;
    insertAll(inserted, min(at, hashedEnd));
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
