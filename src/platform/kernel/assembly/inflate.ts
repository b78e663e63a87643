// Inflates raw deflate, and accepts and refuses what zlib does.
//
// It takes a block's header or a symbol only when all of that is in the input. So a stream can be resumed from little
// more than its code lengths, and its tables are then built again.

import {
  BAD_BLOCK_TYPE,
  BAD_CODE_LENGTHS,
  BAD_STORED_LENGTH,
  ENDED,
  NEEDS_INPUT,
  OUTPUT,
  OUTPUT_FULL,
  STATE,
} from "../layout";
import { bitsAt, moveTo, output, position } from "./cursor";
import { buildPrecodeTable, buildTables, PRECODE_TABLE, withExtraBits } from "./decode-tables";
import {
  DISTANCE_SYMBOLS,
  DYNAMIC_BLOCK,
  END_OF_BLOCK,
  FIRST_LENGTH,
  FIXED_BLOCK,
  FIXED_DISTANCE_BITS,
  FIXED_DISTANCE_SYMBOLS,
  FIXED_LITERAL_SYMBOLS,
  fixedLiteralBits,
  LITERAL_SYMBOLS,
  LONGEST_PRECODE,
  leastRepeat,
  PRECODE_SYMBOLS,
  precodeSymbolAt,
  REPEAT_PREVIOUS,
  STORED_BLOCK,
} from "./format";
import { decodeSymbols } from "./symbols";

// The state of a stream. At its start, the first four bytes are zero.
const IS_IN_BLOCK = STATE;
const IS_LAST_BLOCK = STATE + 1;
const BITS_TAKEN = STATE + 2;
const BLOCK_TYPE = STATE + 3;
const STORED_LEFT = STATE + 4;
const LITERAL_COUNT = STATE + 8;
const DISTANCE_COUNT = STATE + 12;
const LENGTHS = STATE + 16;

const PRECODE_LENGTHS = memory.data(32);

/** Small records often have the fixed code, one after another. */
let hasFixedTables = false;

function useTables(): bool {
  const isFixed = load<u8>(BLOCK_TYPE) === FIXED_BLOCK;
  const isBuilt = isFixed && hasFixedTables;
  hasFixedTables = isFixed;
  if (!isFixed) return buildTables(LENGTHS, load<i32>(LITERAL_COUNT), load<i32>(DISTANCE_COUNT));
  if (isBuilt) return true;
  for (let symbol = 0; symbol < FIXED_LITERAL_SYMBOLS + FIXED_DISTANCE_SYMBOLS; symbol++)
    store<u8>(LENGTHS + symbol, symbol < FIXED_LITERAL_SYMBOLS ? fixedLiteralBits(symbol) : FIXED_DISTANCE_BITS);
  return buildTables(LENGTHS, FIXED_LITERAL_SYMBOLS, FIXED_DISTANCE_SYMBOLS);
}

/** Reads a dynamic block's code lengths. Gives the position after them, or a status with its sign turned. */
function readLengths(start: i32, end: i32): i32 {
  const counts = bitsAt(start);
  const literals = FIRST_LENGTH + (counts & 31);
  const distances = 1 + ((counts >> 5) & 31);
  const given = 4 + ((counts >> 10) & 15);
  let at = start + 14;
  if (at > end) return -NEEDS_INPUT;
  if (literals > LITERAL_SYMBOLS || distances > DISTANCE_SYMBOLS) return -BAD_CODE_LENGTHS;
  for (let place = 0; place < PRECODE_SYMBOLS; place++)
    store<u8>(PRECODE_LENGTHS + precodeSymbolAt(place), place < given ? bitsAt(at + 3 * place) & 7 : 0);
  at += 3 * given;
  if (at > end) return -NEEDS_INPUT;
  if (!buildPrecodeTable(PRECODE_LENGTHS)) return -BAD_CODE_LENGTHS;

  const total = literals + distances;
  for (let count = 0; count < total; ) {
    const bits = bitsAt(at);
    const entry = load<i32>(PRECODE_TABLE + 4 * (bits & ((1 << LONGEST_PRECODE) - 1)));
    const symbol = entry >> 16;
    at += entry & 63;
    if (at > end) return -NEEDS_INPUT;
    if (symbol < REPEAT_PREVIOUS) {
      store<u8>(LENGTHS + count++, symbol);
      continue;
    }
    const next = count + leastRepeat(symbol) + withExtraBits(entry, bits) - symbol;
    if (next > total || (symbol === REPEAT_PREVIOUS && !count)) return -BAD_CODE_LENGTHS;
    const repeated = i8x16.splat(symbol === REPEAT_PREVIOUS ? load<i8>(LENGTHS + count - 1) : 0);
    for (; count < next; count += 16) v128.store(LENGTHS + count, repeated);
    count = next;
  }
  store<i32>(LITERAL_COUNT, literals);
  store<i32>(DISTANCE_COUNT, distances);
  return load<u8>(LENGTHS + END_OF_BLOCK) ? at : -BAD_CODE_LENGTHS;
}

/** Reads a block's header. Gives ENDED once it has. */
function beginBlock(end: i32): i32 {
  const bits = bitsAt(position);
  const type = (bits >> 1) & 3;
  let at = position + 3;
  if (at > end) return NEEDS_INPUT;
  if (type > DYNAMIC_BLOCK) return BAD_BLOCK_TYPE;
  store<u8>(BLOCK_TYPE, type);
  if (type === STORED_BLOCK) {
    at = ((at + 7) & ~7) + 32;
    if (at > end) return NEEDS_INPUT;
    const lengths = bitsAt(at - 32);
    if ((lengths & 0xffff) !== ~lengths >>> 16) return BAD_STORED_LENGTH;
    store<i32>(STORED_LEFT, lengths & 0xffff);
  } else {
    if (type === DYNAMIC_BLOCK) at = readLengths(at, end);
    if (at < 0) return -at;
    if (!useTables()) return BAD_CODE_LENGTHS;
  }
  store<u8>(IS_LAST_BLOCK, bits & 1);
  store<u8>(IS_IN_BLOCK, 1);
  moveTo(at, output);
  return ENDED;
}

function copyStored(inputEnd: i32, limit: usize): i32 {
  const left = load<i32>(STORED_LEFT);
  const size = min(min(left, inputEnd - (position >> 3)), max(i32(limit - output), 0));
  memory.copy(output, position >> 3, size);
  store<i32>(STORED_LEFT, left - size);
  moveTo(position + size * 8, output + size);
  return size === left ? ENDED : output >= limit ? OUTPUT_FULL : NEEDS_INPUT;
}

/**
 * Goes on with the stream in STATE. `made` bytes of it are at OUTPUT already, and `history` more just before that.
 * It stops soon after there are `limit` bytes at OUTPUT.
 */
export function inflate(input: i32, inputEnd: i32, history: i32, made: i32, limit: i32): i32 {
  moveTo(input * 8 + load<u8>(BITS_TAKEN), OUTPUT + made);
  if (load<u8>(IS_IN_BLOCK) && load<u8>(BLOCK_TYPE) !== STORED_BLOCK) useTables();
  let status = ENDED;
  while (status === ENDED) {
    if (!load<u8>(IS_IN_BLOCK)) {
      if (load<u8>(IS_LAST_BLOCK)) {
        moveTo((position + 7) & ~7, output);
        break;
      }
      status = beginBlock(inputEnd * 8);
      continue;
    }
    status =
      load<u8>(BLOCK_TYPE) === STORED_BLOCK
        ? copyStored(inputEnd, OUTPUT + limit)
        : decodeSymbols(inputEnd, OUTPUT - history, OUTPUT + limit);
    if (status === ENDED) store<u8>(IS_IN_BLOCK, 0);
  }
  store<u8>(BITS_TAKEN, position & 7);
  return status;
}

export function restart(): void {
  store<i32>(STATE, 0);
}

/** The address of the first byte of input that is not wholly used. */
export function inputAt(): i32 {
  return position >> 3;
}

export function outputSize(): i32 {
  return i32(output) - OUTPUT;
}
