// Makes Huffman codes from counts.

import { FIXED_LITERAL_SYMBOLS, LONGEST_CODE, nextCodeword } from "./format";

const SYMBOL_BITS = 9;
/** The symbols that occur, as `count << 9 | symbol`, the rarest first. */
const SORTED = memory.data(4 * FIXED_LITERAL_SYMBOLS, 4);
/** For each inner node of the tree: its weight, then its parent, and at last its depth. */
const NODES = memory.data(4 * FIXED_LITERAL_SYMBOLS, 4);
/** For each length: how many codes have it, and later the next codeword. */
const PER_LENGTH = memory.data(4 * (LONGEST_CODE + 2), 4);

function get(array: usize, index: i32): i32 {
  return load<i32>(array + 4 * index);
}

function set(array: usize, index: i32, value: i32): void {
  store<i32>(array + 4 * index, value);
}

function clearPerLength(): void {
  for (let length = 0; length <= LONGEST_CODE + 1; length++) set(PER_LENGTH, length, 0);
}

function shellSort(size: i32): void {
  for (let gap = 40; gap > 0; gap /= 3) {
    for (let next = gap; next < size; next++) {
      const item = get(SORTED, next);
      let at = next;
      for (; at >= gap && get(SORTED, at - gap) > item; at -= gap) set(SORTED, at, get(SORTED, at - gap));
      set(SORTED, at, item);
    }
  }
}

/** Joins the two lightest trees until one is left. New nodes come out sorted, so two queues do the work of a heap. */
function buildTree(size: i32): void {
  let leaf = 0;
  let node = 0;
  for (let next = 0; next < size - 1; next++) {
    let weight = 0;
    for (let child = 0; child < 2; child++) {
      if (leaf < size && (node === next || get(SORTED, leaf) >> SYMBOL_BITS <= get(NODES, node)))
        weight += get(SORTED, leaf++) >> SYMBOL_BITS;
      else {
        weight += get(NODES, node);
        set(NODES, node++, next);
      }
    }
    set(NODES, next, weight);
  }
}

/** Counts the codes of each length. Each inner node turns one leaf into two; one that is too deep takes a higher leaf. */
function countLengths(size: i32, longest: i32): void {
  clearPerLength();
  set(PER_LENGTH, 1, 2);
  set(NODES, size - 2, 0);
  for (let node = size - 3; node >= 0; node--) {
    let depth = get(NODES, get(NODES, node)) + 1;
    set(NODES, node, depth);
    depth = min(depth, longest - 1);
    while (!get(PER_LENGTH, depth)) depth--;
    set(PER_LENGTH, depth, get(PER_LENGTH, depth) - 1);
    set(PER_LENGTH, depth + 1, get(PER_LENGTH, depth + 1) + 2);
  }
}

/** Writes a byte to `lengths` for each of the `symbols`, from their 32-bit `counts`. */
export function chooseLengths(counts: usize, symbols: i32, longest: i32, lengths: usize): void {
  let size = 0;
  for (let symbol = 0; symbol < symbols; symbol++) {
    const count = get(counts, symbol);
    store<u8>(lengths + symbol, 0);
    set(SORTED, size, (count << SYMBOL_BITS) | symbol);
    size += i32(count > 0);
  }
  // Some inflaters need a complete code, which has two symbols at least.
  for (let symbol = 0; size < 2; symbol++) if (!get(counts, symbol)) set(SORTED, size++, symbol);
  shellSort(size);
  buildTree(size);
  countLengths(size, longest);
  let next = 0;
  for (let length = longest; length > 0; length--) {
    for (let left = get(PER_LENGTH, length); left > 0; left--)
      store<u8>(lengths + (get(SORTED, next++) & ((1 << SYMBOL_BITS) - 1)), length);
  }
}

/** Writes each symbol's canonical code to `codes`, as `codeword << 8 | length`. */
export function assignCodes(lengths: usize, symbols: i32, codes: usize): void {
  clearPerLength();
  for (let symbol = 0; symbol < symbols; symbol++) {
    const length: i32 = load<u8>(lengths + symbol);
    if (length) set(PER_LENGTH, length, get(PER_LENGTH, length) + 1);
  }
  let codeword = 0;
  for (let length = 1; length <= LONGEST_CODE; length++) {
    const count = get(PER_LENGTH, length);
    set(PER_LENGTH, length, codeword);
    for (let left = count; left > 0; left--) codeword = nextCodeword(codeword, length);
  }
  for (let symbol = 0; symbol < symbols; symbol++) {
    const length: i32 = load<u8>(lengths + symbol);
    if (!length) continue;
    set(codes, symbol, (get(PER_LENGTH, length) << 8) | length);
    set(PER_LENGTH, length, nextCodeword(get(PER_LENGTH, length), length));
  }
}
