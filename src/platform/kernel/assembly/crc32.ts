// CRC-32 without a carry-less multiply, after Russell, "Chorba" (2024).
//
// x^300 + x^155 + x^117 + x^89 + 1 is a multiple of the CRC's polynomial, and so is its eighth power. So a byte can be
// taken out of a message, and XORed into the bytes 145, 183, 211 and 300 further on, without changing the CRC. That is
// done sixteen bytes at a time, until only the last 300 or so are left for the tables.

const POLYNOMIAL: u32 = 0xedb88320;
const REACH = 300;
/** The reach, in whole vectors. */
const PADDING = 304;
/** Bytes are folded in parts of this size, which stay in the fastest cache. */
const PART = 8192;

/** The bytes that were taken out, after those of the part before. */
const FOLDED = memory.data(PADDING + PART + 2 * PADDING, 16);
const REST = memory.data(2 * PADDING, 16);
/** For each of eight places in a word, what each value of a byte there adds to the CRC. */
const TABLES = memory.data(8 * 1024, 4);

for (let index = 0; index < 8 * 256; index++) {
  let crc: u32 = index < 256 ? index : load<u32>(TABLES + 4 * (index - 256));
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? POLYNOMIAL : 0);
  store<u32>(TABLES + 4 * index, crc);
}

function addOf(place: i32, byte: u32): u32 {
  return load<u32>(TABLES + 1024 * place + 4 * (byte & 255));
}

function byTables(start: usize, end: usize, previous: u32): u32 {
  let crc = previous;
  let at = start;
  for (; at + 8 <= end; at += 8) {
    const low = crc ^ load<u32>(at);
    const high = load<u32>(at, 4);
    crc = addOf(3, high) ^ addOf(2, high >> 8) ^ addOf(1, high >> 16) ^ addOf(0, high >> 24);
    crc ^= addOf(7, low) ^ addOf(6, low >> 8) ^ addOf(5, low >> 16) ^ addOf(4, low >> 24);
  }
  for (; at < end; at++) crc = (crc >>> 8) ^ addOf(0, crc ^ load<u8>(at));
  return crc;
}

/** Writes `size` bytes to `to`, each with the four earlier ones that reach it. `before` is 300 bytes before their place. */
function fold(from: usize, size: usize, before: usize, to: usize): void {
  for (let at: usize = 0; at < size; at += 16) {
    const earlier = before + at;
    const far = v128.xor(v128.load(earlier), v128.load(earlier, REACH - 211));
    const near = v128.xor(v128.load(earlier, REACH - 183), v128.load(earlier, REACH - 145));
    v128.store(to + at, v128.xor(v128.xor(v128.load(from + at), far), near));
  }
}

function clear(start: usize, size: usize): void {
  for (let at: usize = 0; at < size; at += 16) v128.store(start + at, i8x16.splat(0));
}

export function crc32(start: usize, end: usize, previous: u32): u32 {
  if (end - start < 2 * REACH) return ~byTables(start, end, ~previous);
  const part = FOLDED + PADDING;
  clear(FOLDED, PADDING);
  // The CRC so far belongs in the first four bytes, and from here it reaches only those.
  store<u32>(part - REACH, ~previous);
  const restStart = start + ((end - start - REACH) & ~15);
  for (let at = start; at < restStart; at += PART) {
    const size = min<usize>(restStart - at, PART);
    fold(at, size, part - REACH, part);
    for (let kept: usize = 0; kept < usize(PADDING); kept += 16)
      v128.store(FOLDED + kept, v128.load(FOLDED + size + kept));
  }
  // The last bytes stay, so they reach no others.
  clear(part, PADDING);
  fold(restStart, end - restStart, part - REACH, REST);
  return ~byTables(REST, REST + end - restStart, 0);
}
