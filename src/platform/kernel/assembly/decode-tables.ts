// Tables that turn the next bits of the input into a symbol with one load.
//
// An entry has 32 bits, so that one load tells all:
//   0-7    how many bits to take: the code and its extra bits
//   8-11   the code's own length; in a link, the bits that index its subtable
//   13-15  flags
//   16-30  the literal, the least length or distance, or where a subtable starts
//   31     set for a literal, so that the commonest test is of the sign

import {
  DISTANCE_SYMBOLS,
  distanceBase,
  distanceExtraBits,
  END_OF_BLOCK,
  FIRST_LENGTH,
  FIXED_DISTANCE_SYMBOLS,
  FIXED_LITERAL_SYMBOLS,
  LITERAL_SYMBOLS,
  LONGEST_CODE,
  LONGEST_PRECODE,
  lengthBase,
  lengthExtraBits,
  nextCodeword,
  PRECODE_SYMBOLS,
  repeatExtraBits,
} from "./format";

const IS_LITERAL = 1 << 31;
/** The end of the block, a link, or with neither flag, a symbol that must not occur. */
export const IS_RARE = 1 << 15;
export const IS_LINK = 1 << 14;
export const IS_END = 1 << 13;

/** Longer codes go through a subtable. Larger tables take longer to build than they save on a page. */
const LITERAL_TABLE_BITS = 11;
const DISTANCE_TABLE_BITS = 8;
export const DISTANCE_MASK = (1 << DISTANCE_TABLE_BITS) - 1;

// At fixed addresses, which cost no register. No code needs more than 2,342 and 402 entries.
export const LITERAL_TABLE = memory.data(4 * 2400, 16);
export const DISTANCE_TABLE = memory.data(4 * 416, 16);
export const PRECODE_TABLE = memory.data(4 << LONGEST_PRECODE, 16);

// Each symbol's entry, but for its code's length.
const LITERAL_MEANINGS = memory.data(4 * FIXED_LITERAL_SYMBOLS, 4);
const DISTANCE_MEANINGS = memory.data(4 * FIXED_DISTANCE_SYMBOLS, 4);
const PRECODE_MEANINGS = memory.data(4 * PRECODE_SYMBOLS, 4);

/** For each length, the meanings of its symbols in order, and where that list ends. */
const BY_LENGTH = memory.data(4 * FIXED_LITERAL_SYMBOLS * (LONGEST_CODE + 1), 4);
const LIST_ENDS = memory.data(4 * (LONGEST_CODE + 1), 4);

/** Picks the index into the literal table, which is smaller for a short code. */
export let literalMask = 0;

for (let symbol = 0; symbol < FIXED_LITERAL_SYMBOLS; symbol++) {
  const slot = symbol - FIRST_LENGTH;
  let meaning = symbol < LITERAL_SYMBOLS ? (lengthBase(slot) << 16) | lengthExtraBits(slot) : IS_RARE;
  if (symbol <= END_OF_BLOCK) meaning = symbol === END_OF_BLOCK ? IS_RARE | IS_END : IS_LITERAL | (symbol << 16);
  store<i32>(LITERAL_MEANINGS + 4 * symbol, meaning);
  if (symbol < FIXED_DISTANCE_SYMBOLS)
    store<i32>(
      DISTANCE_MEANINGS + 4 * symbol,
      symbol < DISTANCE_SYMBOLS ? (distanceBase(symbol) << 16) | distanceExtraBits(symbol) : IS_RARE,
    );
  if (symbol < PRECODE_SYMBOLS) store<i32>(PRECODE_MEANINGS + 4 * symbol, (symbol << 16) | repeatExtraBits(symbol));
}

/** The symbol's value with its extra bits added. `bits` start at its code. */
export function withExtraBits(entry: i32, bits: i32): i32 {
  // Shifts use only the low bits of their count, so the entry's fields need no masks.
  return (entry >> 16) + ((bits & ((1 << entry) - 1)) >>> (entry >> 8));
}

/** The entry that a link leads to. `bits` start after those of the first table. */
export function follow(table: usize, link: i32, bits: i32): i32 {
  return load<i32>(table + 4 * ((link >> 16) + (bits & ((1 << ((link >> 8) & 15)) - 1))));
}

function listStart(length: i32): usize {
  return BY_LENGTH + 4 * FIXED_LITERAL_SYMBOLS * length;
}

function listEnd(length: i32): usize {
  return load<u32>(LIST_ENDS + 4 * length);
}

function countOf(length: i32): i32 {
  return i32(listEnd(length) - listStart(length)) >> 2;
}

/** Sorts symbols by their code's length, and gives the longest. */
function sortByLength(lengths: usize, count: i32, meanings: usize): i32 {
  for (let length = 0; length <= LONGEST_CODE; length++) store<u32>(LIST_ENDS + 4 * length, listStart(length));
  for (let symbol = 0; symbol < count; symbol += 16) {
    // Most symbols of a small record have no code, and are passed over sixteen at a time.
    let used = i8x16.bitmask(i8x16.gt_s(v128.load(lengths + symbol), i8x16.splat(0)));
    if (count - symbol < 16) used &= (1 << (count - symbol)) - 1;
    for (; used; used &= used - 1) {
      const next = symbol + ctz(used);
      const length: i32 = load<u8>(lengths + next);
      const end = listEnd(length);
      store<i32>(end, load<i32>(meanings + 4 * next));
      store<u32>(LIST_ENDS + 4 * length, end + 4);
    }
  }
  let longest = LONGEST_CODE;
  while (longest > 0 && !countOf(longest)) longest--;
  return longest;
}

/** Fills the subtables, for the codes from `codeword` on, which are longer than the first table's `bits`. */
function fillSubtables(table: usize, bits: i32, longest: i32, firstCodeword: i32): void {
  let codeword = firstCodeword;
  let prefix = -1;
  let start = 0;
  let end = 1 << bits;
  for (let length = bits + 1; length <= longest; length++) {
    for (let at = listStart(length); at < listEnd(length); at += 4) {
      if ((codeword & ((1 << bits) - 1)) !== prefix) {
        prefix = codeword & ((1 << bits) - 1);
        // The subtable grows until the codes that are left fill it.
        let more = length - bits;
        for (let filled = i32(listEnd(length) - at) >> 2; filled < 1 << more; more++)
          filled = filled * 2 + countOf(bits + more + 1);
        start = end;
        end += 1 << more;
        store<i32>(table + 4 * prefix, (start << 16) | IS_RARE | IS_LINK | (more << 8) | bits);
      }
      const entry = load<i32>(at) + (length - bits) * 0x101;
      for (let index = start + (codeword >> bits); index < end; index += 1 << (length - bits))
        store<i32>(table + 4 * index, entry);
      codeword = nextCodeword(codeword, length);
    }
  }
}

/** Builds a table from the sorted symbols. False if their lengths give too many codes, or too few. */
function fill(table: usize, bits: i32, longest: i32, isPrecode: bool): bool {
  let unused = 1;
  for (let length = 1; length <= longest && unused >= 0; length++) unused = unused * 2 - countOf(length);
  // As in zlib, a code may be empty, and any but the precode may be one symbol of one bit.
  if (unused < 0 || (unused > 0 && longest > (isPrecode ? 0 : 1))) return false;
  const unusedEntry = (isPrecode ? 0 : IS_RARE) + 0x101;
  store<i32>(table, unusedEntry);
  let codeword = 0;
  for (let length = 1; length <= bits; length++) {
    // Doubling the table repeats every shorter code, so each entry is stored only once by hand.
    const half: usize = 2 << length;
    for (let at: usize = 0; at < half; at += 16) v128.store(table + half + at, v128.load(table + at));
    const end = listEnd(length);
    for (let at = listStart(length); at < end; at += 4) {
      store<i32>(table + 4 * codeword, load<i32>(at) + length * 0x101);
      codeword = nextCodeword(codeword, length);
    }
  }
  if (longest > bits) fillSubtables(table, bits, longest, codeword);
  return true;
}

export function buildPrecodeTable(lengths: usize): bool {
  return fill(PRECODE_TABLE, LONGEST_PRECODE, sortByLength(lengths, PRECODE_SYMBOLS, PRECODE_MEANINGS), true);
}

/** `lengths` are those of the literal code, followed by those of the distance code. */
export function buildTables(lengths: usize, literals: i32, distances: i32): bool {
  const longest = sortByLength(lengths, literals, LITERAL_MEANINGS);
  const bits = min(longest, LITERAL_TABLE_BITS);
  literalMask = (1 << bits) - 1;
  return (
    fill(LITERAL_TABLE, bits, longest, false) &&
    fill(DISTANCE_TABLE, DISTANCE_TABLE_BITS, sortByLength(lengths + literals, distances, DISTANCE_MEANINGS), false)
  );
}
