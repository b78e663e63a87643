// The numbers of RFC 1951.

export const STORED_BLOCK = 0;
export const FIXED_BLOCK = 1;
export const DYNAMIC_BLOCK = 2;

export const END_OF_BLOCK = 256;
export const FIRST_LENGTH = 257;
export const LONGEST_MATCH = 258;
export const LONGEST_CODE = 15;
/** Literals, the end of the block, and lengths. The fixed code has two more of these and of distances, all reserved. */
export const LITERAL_SYMBOLS = 286;
export const DISTANCE_SYMBOLS = 30;
export const FIXED_LITERAL_SYMBOLS = 288;
export const FIXED_DISTANCE_SYMBOLS = 32;
export const FIXED_DISTANCE_BITS = 5;

// The "precode" is the code in which a dynamic block gives the lengths of its other two codes.
export const PRECODE_SYMBOLS = 19;
export const LONGEST_PRECODE = 7;
export const REPEAT_PREVIOUS = 16;
export const FEW_ZEROS = 17;
export const MANY_ZEROS = 18;

/** Which precode symbol has its length at that place: 16, 17, 18, 0, and then outwards from 8. */
export function precodeSymbolAt(place: i32): i32 {
  if (place < 4) return place === 3 ? 0 : REPEAT_PREVIOUS + place;
  return place & 1 ? 8 - ((place - 3) >> 1) : 8 + ((place - 4) >> 1);
}

export function repeatExtraBits(symbol: i32): i32 {
  return symbol < REPEAT_PREVIOUS ? 0 : symbol === MANY_ZEROS ? 7 : symbol - 14;
}

export function leastRepeat(symbol: i32): i32 {
  return symbol === MANY_ZEROS ? 11 : 3;
}

export function fixedLiteralBits(symbol: i32): i32 {
  return symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8;
}

/** `slot` counts from the first length symbol. */
export function lengthExtraBits(slot: i32): i32 {
  return slot < 8 || slot === 28 ? 0 : (slot >> 2) - 1;
}

export function lengthBase(slot: i32): i32 {
  if (slot === 28) return LONGEST_MATCH;
  return 3 + (slot < 8 ? slot : (4 + (slot & 3)) << lengthExtraBits(slot));
}

export function distanceExtraBits(symbol: i32): i32 {
  return symbol < 2 ? 0 : (symbol >> 1) - 1;
}

export function distanceBase(symbol: i32): i32 {
  return 1 + (symbol < 2 ? symbol : (2 + (symbol & 1)) << distanceExtraBits(symbol));
}

/** The next codeword of that length. Deflate packs codes backwards, so this adds one with the carry going down. */
export function nextCodeword(codeword: i32, length: i32): i32 {
  const highestZero = 1 << (31 - clz(codeword ^ ((1 << length) - 1)));
  return (codeword & (highestZero - 1)) | highestZero;
}
