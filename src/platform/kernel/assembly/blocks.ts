// Collects literals and matches, and writes them as whichever kind of block is smallest.

import { PACKED } from "../layout";
import {
  DISTANCE_SYMBOLS,
  DYNAMIC_BLOCK,
  distanceExtraBits,
  END_OF_BLOCK,
  FEW_ZEROS,
  FIRST_LENGTH,
  FIXED_BLOCK,
  FIXED_DISTANCE_BITS,
  FIXED_LITERAL_SYMBOLS,
  fixedLiteralBits,
  LITERAL_SYMBOLS,
  LONGEST_CODE,
  LONGEST_MATCH,
  LONGEST_PRECODE,
  leastRepeat,
  lengthBase,
  lengthExtraBits,
  MANY_ZEROS,
  PRECODE_SYMBOLS,
  precodeSymbolAt,
  REPEAT_PREVIOUS,
  repeatExtraBits,
  STORED_BLOCK,
} from "./format";
import { assignCodes, chooseLengths } from "./huffman";

/** A block ends after this many symbols, so that its codes can follow the content. */
const BLOCK_SYMBOLS = 16 << 10;
const LONGEST_STORED = 0xffff;
/** In the arrays of both codes, the distance symbols start here. */
const DISTANCES = FIXED_LITERAL_SYMBOLS;
const ALL_SYMBOLS = DISTANCES + DISTANCE_SYMBOLS;

/** A literal, or a match as `distance << 16 | length`. Lazy matching may add some before the block is ended. */
const ITEMS = memory.data(4 * (BLOCK_SYMBOLS + 4 * LONGEST_MATCH), 4);
const COUNTS = memory.data(4 * ALL_SYMBOLS, 16);
const LENGTHS = memory.data(ALL_SYMBOLS);
const CODES = memory.data(4 * ALL_SYMBOLS, 4);
const FIXED_LENGTHS = memory.data(ALL_SYMBOLS);
const FIXED_CODES = memory.data(4 * ALL_SYMBOLS, 4);
const EXTRA_BITS = memory.data(ALL_SYMBOLS);
/** For each length of a match, its symbol's slot and, from bit 8 on, its extra bits. */
const LENGTH_SLOTS = memory.data(2 * (LONGEST_MATCH + 1), 2);

/** The lengths of both codes in a row, and then as precode symbols, with their extra bits from bit 8 on. */
const LISTED = memory.data(ALL_SYMBOLS);
const RUNS = memory.data(2 * ALL_SYMBOLS, 2);
const PRECODE_COUNTS = memory.data(4 * PRECODE_SYMBOLS, 4);
const PRECODE_LENGTHS = memory.data(PRECODE_SYMBOLS);
const PRECODE_CODES = memory.data(4 * PRECODE_SYMBOLS, 4);

for (let symbol = 0; symbol < ALL_SYMBOLS; symbol++) {
  const slot = symbol - FIRST_LENGTH;
  store<u8>(FIXED_LENGTHS + symbol, symbol < DISTANCES ? fixedLiteralBits(symbol) : FIXED_DISTANCE_BITS);
  if (symbol >= DISTANCES) store<u8>(EXTRA_BITS + symbol, distanceExtraBits(symbol - DISTANCES));
  if (slot < 0 || symbol >= LITERAL_SYMBOLS) continue;
  store<u8>(EXTRA_BITS + symbol, lengthExtraBits(slot));
  for (let extra = 0; extra < 1 << lengthExtraBits(slot); extra++)
    store<u16>(LENGTH_SLOTS + 2 * (lengthBase(slot) + extra), slot | (extra << 8));
}
assignBoth(FIXED_LENGTHS, FIXED_CODES);

let itemsEnd = ITEMS;
/** The address of the next bit of output, counted in bits. The bits after it in its byte are zero. */
let position = 0;
let runCount = 0;
let literalCount = 0;
let distanceCount = 0;
let precodeCount = 0;

function assignBoth(lengths: usize, codes: usize): void {
  assignCodes(lengths, FIXED_LITERAL_SYMBOLS, codes);
  assignCodes(lengths + DISTANCES, DISTANCE_SYMBOLS, codes + 4 * DISTANCES);
}

function increment(counts: usize, symbol: i32): void {
  store<i32>(counts + 4 * symbol, load<i32>(counts + 4 * symbol) + 1);
}

function distanceSymbol(distance: i32): i32 {
  // The two highest bits of `distance - 1`, and where they are.
  const extra = 30 - clz((distance - 1) | 2);
  return 2 * extra + ((distance - 1) >> extra);
}

export function addLiteral(byte: i32): void {
  store<i32>(itemsEnd, byte);
  itemsEnd += 4;
  increment(COUNTS, byte);
}

export function addMatch(match: i32): void {
  store<i32>(itemsEnd, match);
  itemsEnd += 4;
  increment(COUNTS, FIRST_LENGTH + load<u8>(LENGTH_SLOTS + 2 * (match & 0xffff)));
  increment(COUNTS, DISTANCES + distanceSymbol(match >> 16));
}

export function isBlockFull(): bool {
  return itemsEnd >= ITEMS + 4 * BLOCK_SYMBOLS;
}

export function startOutput(): void {
  position = PACKED * 8;
  store<u8>(PACKED, 0);
}

export function outputSize(): i32 {
  return ((position + 7) >> 3) - PACKED;
}

function writeBits(value: i32, count: i32): void {
  store<u64>(position >> 3, u64(load<u8>(position >> 3)) | (u64(value) << u64(position & 7)));
  position += count;
}

function writeCode(codes: usize, symbol: i32): void {
  const code = load<i32>(codes + 4 * symbol);
  writeBits(code >> 8, code & 255);
}

/** With nothing to store, it writes the empty block that brings the output to a whole byte. */
export function writeStored(start: i32, end: i32, isLast: bool): void {
  let at = start;
  do {
    const size = min(end - at, LONGEST_STORED);
    writeBits(i32(isLast && at + size === end) | (STORED_BLOCK << 1), 3);
    position = (position + 7) & ~7;
    store<i32>(position >> 3, size | (~size << 16));
    memory.copy((position >> 3) + 4, at, size);
    position += 8 * (4 + size);
    store<u8>(position >> 3, 0);
    at += size;
  } while (at < end);
}

function addRun(symbol: i32, extra: i32): void {
  store<u16>(RUNS + 2 * runCount++, symbol | (extra << 8));
  increment(PRECODE_COUNTS, symbol);
}

function listLengths(first: i32, symbols: i32, least: i32, to: usize): i32 {
  let count = symbols;
  while (count > least && !load<u8>(LENGTHS + first + count - 1)) count--;
  for (let index = 0; index < count; index++) store<u8>(to + index, load<u8>(LENGTHS + first + index));
  return count;
}

/** Works out how a dynamic block would give its code lengths, and how many bits that takes. */
function planHeader(): i32 {
  literalCount = listLengths(0, LITERAL_SYMBOLS, FIRST_LENGTH, LISTED);
  distanceCount = listLengths(DISTANCES, DISTANCE_SYMBOLS, 1, LISTED + literalCount);
  const total = literalCount + distanceCount;
  runCount = 0;
  for (let symbol = 0; symbol < PRECODE_SYMBOLS; symbol++) store<i32>(PRECODE_COUNTS + 4 * symbol, 0);
  for (let at = 0; at < total; ) {
    const length: i32 = load<u8>(LISTED + at);
    const mostRepeats = !length ? 138 : at > 0 && load<u8>(LISTED + at - 1) === length ? 6 : 1;
    let run = 1;
    while (run < mostRepeats && at + run < total && load<u8>(LISTED + at + run) === length) run++;
    const repeat = length ? REPEAT_PREVIOUS : run < leastRepeat(MANY_ZEROS) ? FEW_ZEROS : MANY_ZEROS;
    if (run < leastRepeat(repeat)) run = 1;
    addRun(run > 1 ? repeat : length, run > 1 ? run - leastRepeat(repeat) : 0);
    at += run;
  }
  chooseLengths(PRECODE_COUNTS, PRECODE_SYMBOLS, LONGEST_PRECODE, PRECODE_LENGTHS);
  precodeCount = PRECODE_SYMBOLS;
  while (precodeCount > 4 && !load<u8>(PRECODE_LENGTHS + precodeSymbolAt(precodeCount - 1))) precodeCount--;
  let bits = 14 + 3 * precodeCount;
  for (let symbol = 0; symbol < PRECODE_SYMBOLS; symbol++)
    bits += load<i32>(PRECODE_COUNTS + 4 * symbol) * (load<u8>(PRECODE_LENGTHS + symbol) + repeatExtraBits(symbol));
  return bits;
}

function writeHeader(): void {
  writeBits((literalCount - FIRST_LENGTH) | ((distanceCount - 1) << 5) | ((precodeCount - 4) << 10), 14);
  for (let place = 0; place < precodeCount; place++) writeBits(load<u8>(PRECODE_LENGTHS + precodeSymbolAt(place)), 3);
  assignCodes(PRECODE_LENGTHS, PRECODE_SYMBOLS, PRECODE_CODES);
  for (let index = 0; index < runCount; index++) {
    const run: i32 = load<u16>(RUNS + 2 * index);
    writeCode(PRECODE_CODES, run & 255);
    if ((run & 255) >= REPEAT_PREVIOUS) writeBits(run >> 8, repeatExtraBits(run & 255));
  }
}

function writeItems(codes: usize): void {
  // The bits are kept in a register here. A match adds 48 at most, and whole bytes are stored after each item.
  let to: usize = position >> 3;
  let bits = u64(load<u8>(to));
  let count = position & 7;
  const end = itemsEnd;
  for (let at = ITEMS; at < end; at += 4) {
    const item = load<i32>(at);
    const distance = item >> 16;
    if (!distance) {
      const code = load<i32>(codes + 4 * item);
      bits |= u64(code >> 8) << u64(count);
      count += code & 255;
    } else {
      const slot: i32 = load<u16>(LENGTH_SLOTS + 2 * (item & 0xffff));
      const lengthSymbol = FIRST_LENGTH + (slot & 255);
      const lengthCode = load<i32>(codes + 4 * lengthSymbol);
      bits |= u64((lengthCode >> 8) | ((slot >> 8) << lengthCode)) << u64(count);
      count += (lengthCode & 255) + load<u8>(EXTRA_BITS + lengthSymbol);
      const symbol = DISTANCES + distanceSymbol(distance);
      const code = load<i32>(codes + 4 * symbol);
      const extraBits: i32 = load<u8>(EXTRA_BITS + symbol);
      bits |= u64((code >> 8) | (((distance - 1) & ((1 << extraBits) - 1)) << code)) << u64(count);
      count += (code & 255) + extraBits;
    }
    store<u64>(to, bits);
    to += count >> 3;
    bits >>>= u64(count & ~7);
    count &= 7;
  }
  position = i32(to) * 8 + count;
  writeCode(codes, END_OF_BLOCK);
}

function itemBits(lengths: usize): i32 {
  let bits = 0;
  for (let symbol = 0; symbol < ALL_SYMBOLS; symbol++)
    bits += load<i32>(COUNTS + 4 * symbol) * (i32(load<u8>(lengths + symbol)) + load<u8>(EXTRA_BITS + symbol));
  return bits;
}

/** Writes what has been collected, which stands for the input from `start` to `end`. */
export function writeBlock(start: i32, end: i32, isLast: bool): void {
  increment(COUNTS, END_OF_BLOCK);
  chooseLengths(COUNTS, FIXED_LITERAL_SYMBOLS, LONGEST_CODE, LENGTHS);
  chooseLengths(COUNTS + 4 * DISTANCES, DISTANCE_SYMBOLS, LONGEST_CODE, LENGTHS + DISTANCES);
  const dynamic = planHeader() + itemBits(LENGTHS);
  const fixed = itemBits(FIXED_LENGTHS);
  if (8 * (end - start + 5) < min(dynamic, fixed)) writeStored(start, end, isLast);
  else if (fixed <= dynamic) {
    writeBits(i32(isLast) | (FIXED_BLOCK << 1), 3);
    writeItems(FIXED_CODES);
  } else {
    writeBits(i32(isLast) | (DYNAMIC_BLOCK << 1), 3);
    writeHeader();
    assignBoth(LENGTHS, CODES);
    writeItems(CODES);
  }
  itemsEnd = ITEMS;
  memory.fill(COUNTS, 0, 4 * ALL_SYMBOLS);
}
