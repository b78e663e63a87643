// Decodes the symbols of one block.

import { BAD_DISTANCE, BAD_SYMBOL, ENDED, NEEDS_INPUT, OUTPUT_FULL } from "../layout";
import { bitsAt, moveTo, output, position } from "./cursor";
import {
  DISTANCE_MASK,
  DISTANCE_TABLE,
  follow,
  IS_END,
  IS_LINK,
  IS_RARE,
  LITERAL_TABLE,
  literalMask,
  withExtraBits,
} from "./decode-tables";

/** More input than one turn of the quick loop can take. */
const INPUT_MARGIN = 16;

/** For each distance under 16, the lanes that repeat that many bytes across a vector, and how far one store gets. */
const REPEATS = memory.data(16 * 16, 16);
const STRIDES = memory.data(16);
for (let distance = 1; distance < 16; distance++) {
  for (let lane = 0; lane < 16; lane++) store<u8>(REPEATS + 16 * distance + lane, lane % distance);
  store<u8>(STRIDES + distance, 16 - (16 % distance));
}

/** The hot loop, for as long as the input cannot run out. It is one function, so that all its state stays in registers. */
function decodeQuickly(inputEnd: usize, earliest: usize, limit: usize): i32 {
  const mask = literalMask;
  const safeEnd = inputEnd - INPUT_MARGIN;
  let out = output;
  let status = NEEDS_INPUT;
  // `bits` holds the next bits, and the low six bits of `count` say how many of them `input` has moved past.
  let input: usize = (position >>> 3) + 7;
  let count = 56 - (position & 7);
  let bits = load<u64>(input - 7) >>> u64(position & 7);
  let entry = load<i32>(LITERAL_TABLE + 4 * (i32(bits) & mask));

  while (input < safeEnd && out < limit) {
    // Refills to 64 bits with no branch: bits that are there already are ORed with themselves.
    bits |= load<u64>(input) << u64(count);
    input += (~count & 63) >>> 3;
    count |= 56;

    // Up to three literals for each refill. Subtracting a whole entry spoils only the high bits of `count`.
    if (entry < 0) {
      store<u8>(out++, entry >> 16);
      bits >>>= u64(entry);
      count -= entry;
      entry = load<i32>(LITERAL_TABLE + 4 * (i32(bits) & mask));
      if (entry < 0) {
        store<u8>(out++, entry >> 16);
        bits >>>= u64(entry);
        count -= entry;
        entry = load<i32>(LITERAL_TABLE + 4 * (i32(bits) & mask));
        if (entry < 0) {
          store<u8>(out++, entry >> 16);
          bits >>>= u64(entry);
          count -= entry;
          entry = load<i32>(LITERAL_TABLE + 4 * (i32(bits) & mask));
          continue;
        }
      }
      bits |= load<u64>(input) << u64(count);
      input += (~count & 63) >>> 3;
      count |= 56;
    }
    if (entry & IS_RARE) {
      bits >>>= u64(entry);
      count -= entry;
      if (entry & IS_LINK) {
        entry = follow(LITERAL_TABLE, entry, i32(bits));
        // The loop must not end between a link and its entry.
        if (entry < 0 || entry & IS_RARE) {
          bits >>>= u64(entry);
          count -= entry;
        }
        if (entry < 0) {
          store<u8>(out++, entry >> 16);
          entry = load<i32>(LITERAL_TABLE + 4 * (i32(bits) & mask));
          continue;
        }
      }
      if (entry & IS_RARE) {
        status = entry & IS_END ? ENDED : BAD_SYMBOL;
        break;
      }
    }

    // A length and a distance take 48 bits at most, which leaves enough to look up the next entry.
    const length = withExtraBits(entry, i32(bits));
    bits >>>= u64(entry);
    count -= entry;
    entry = load<i32>(DISTANCE_TABLE + 4 * (i32(bits) & DISTANCE_MASK));
    if (entry & IS_RARE) {
      if (entry & IS_LINK) {
        bits >>>= u64(entry);
        count -= entry;
        entry = follow(DISTANCE_TABLE, entry, i32(bits));
      }
      if (entry & IS_RARE) {
        status = BAD_SYMBOL;
        break;
      }
    }
    const distance = withExtraBits(entry, i32(bits));
    bits >>>= u64(entry);
    count -= entry;
    // Loaded before the copy, so that the two overlap in time.
    entry = load<i32>(LITERAL_TABLE + 4 * (i32(bits) & mask));
    let from = out - distance;
    if (from < earliest) {
      status = BAD_DISTANCE;
      break;
    }

    // Whole vectors are copied, past the match's end. What is too much is overwritten, or never handed out.
    let to = out;
    out += length;
    if (distance >= 16) {
      do {
        v128.store(to, v128.load(from));
        v128.store(to, v128.load(from, 16), 16);
        from += 32;
        to += 32;
      } while (to < out);
    } else {
      const pattern = i8x16.swizzle(v128.load(from), v128.load(REPEATS + 16 * distance));
      do {
        v128.store(to, pattern);
        to += load<u8>(STRIDES + distance);
      } while (to < out);
    }
  }
  moveTo(i32(input) * 8 - (count & 63), out);
  return status;
}

/** Decodes one symbol, if all of it is in the input. Gives OUTPUT_FULL when the block goes on. */
function decodeCarefully(endPosition: i32, earliest: usize): i32 {
  let at = position;
  let length = 0;
  // First a literal or a length, and after a length its distance.
  while (true) {
    const table = length ? DISTANCE_TABLE : LITERAL_TABLE;
    let entry = load<i32>(table + 4 * (bitsAt(at) & (length ? DISTANCE_MASK : literalMask)));
    if (entry & IS_LINK) {
      at += entry & 63;
      entry = follow(table, entry, bitsAt(at));
    }
    const value = withExtraBits(entry, bitsAt(at));
    at += entry & 63;
    if (at > endPosition) return NEEDS_INPUT;
    if (entry & IS_RARE) {
      moveTo(at, output);
      return entry & IS_END ? ENDED : BAD_SYMBOL;
    }
    if (entry < 0 || length) {
      if (entry < 0) store<u8>(output, entry >> 16);
      else if (output - value < earliest) return BAD_DISTANCE;
      for (let to = output; to < output + length; to++) store<u8>(to, load<u8>(to - value));
      moveTo(at, output + max(length, 1));
      return OUTPUT_FULL;
    }
    length = value;
  }
}

/** Decodes until the block ends, the input does, or the output has reached `limit`. No match may reach before `earliest`. */
export function decodeSymbols(inputEnd: usize, earliest: usize, limit: usize): i32 {
  let status = decodeQuickly(inputEnd, earliest, limit);
  if (status !== NEEDS_INPUT) return status;
  for (status = OUTPUT_FULL; status === OUTPUT_FULL && output < limit; )
    status = decodeCarefully(i32(inputEnd) * 8, earliest);
  return status;
}
