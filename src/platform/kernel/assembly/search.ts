/** The first address from `start` on where these four bytes lie before `end`, or -1. */
export function find(start: i32, end: i32, word: i32): i32 {
  const first = i8x16.splat(i8(word));
  const second = i8x16.splat(i8(word >> 8));
  // Two bytes are compared at 32 places at once. In compressed data, that seldom leaves a place to look at.
  for (let at = start; at + 4 <= end; at += 32) {
    const low = v128.and(i8x16.eq(v128.load(at), first), i8x16.eq(v128.load(at, 1), second));
    const high = v128.and(i8x16.eq(v128.load(at, 16), first), i8x16.eq(v128.load(at, 17), second));
    if (!v128.any_true(v128.or(low, high))) continue;
    for (let places = i8x16.bitmask(low) | (i8x16.bitmask(high) << 16); places; places &= places - 1) {
      const place = at + ctz(places);
      if (place + 4 <= end && load<i32>(place) === word) return place;
    }
  }
  return -1;
}
