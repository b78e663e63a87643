// Finds earlier occurrences of the bytes at a place, through chains of the places that share a hash of four bytes.

import { PLAIN, WINDOW } from "../layout";
import { LONGEST_MATCH } from "./format";

export const SHORTEST_MATCH = 4;
const HASH_BITS = 16;
/** For each hash, its latest place plus `epoch`. */
const LATEST = memory.data(4 << HASH_BITS, 16);
/** For each place in the window, how far back the one before it in its chain is. */
const STEPS = memory.data(2 * WINDOW, 16);

/** It grows with each input, which puts all older places out of reach with no need to clear the table. */
let epoch = 0;

export function forgetPlaces(size: i32): void {
  epoch += size + WINDOW;
  if (epoch < 1 << 30) return;
  memory.fill(LATEST, 0, 4 << HASH_BITS);
  epoch = 0;
}

/** Adds a place to its chain, and gives the one before it. */
function insert(place: i32, base: i32): i32 {
  const slot = LATEST + 4 * ((load<u32>(place) * 0x9e3779b1) >>> (32 - HASH_BITS));
  const previous = load<i32>(slot) - base;
  store<i32>(slot, place + base);
  store<u16>(STEPS + 2 * (place & (WINDOW - 1)), min(place - previous, 0xffff));
  return previous;
}

export function insertAll(start: i32, end: i32): void {
  const base = epoch;
  for (let place = start; place < end; place++) insert(place, base);
}

/**
 * Inserts the place, and gives its longest match as `distance << 16 | length`, or 0 if none is longer than `toBeat`.
 * It tries `tries` places at most.
 */
export function longestMatch(place: i32, end: i32, toBeat: i32, tries: i32): i32 {
  const longest = min(end - place, LONGEST_MATCH);
  const earliest = max(place - WINDOW + 1, PLAIN);
  let best = toBeat;
  let match = 0;
  let candidate = insert(place, epoch);
  if (best >= longest) return 0;
  // A better match must also have the byte after the best one's end, which rules out most with one load.
  let ending = load<i32>(place + best - 3);
  for (let left = tries; candidate >= earliest && left > 0; left--) {
    if (load<i32>(candidate + best - 3) === ending) {
      let length = 0;
      let differing = 0;
      while (length < longest) {
        differing = i8x16.bitmask(i8x16.eq(v128.load(place + length), v128.load(candidate + length))) ^ 0xffff;
        if (differing) break;
        length += 16;
      }
      length = min(length + (ctz(differing) & 31), longest);
      if (length > best) {
        best = length;
        match = ((place - candidate) << 16) | length;
        if (length === longest) break;
        ending = load<i32>(place + best - 3);
      }
    }
    candidate -= load<u16>(STEPS + 2 * (candidate & (WINDOW - 1)));
  }
  return match;
}
