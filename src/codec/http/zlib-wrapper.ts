// The "deflate" coding, which is meant to have zlib's wrapper (RFC 1950), though some servers leave that out.

import type { ByteReader } from "../../io/sources/byte-reader.ts";
import { inflateStream } from "../../platform/kernel/inflate-stream.ts";
import { loadInflater } from "../../platform/kernel/load-inflater.ts";

const HAS_DICTIONARY = 32;
const ADLER_MODULUS = 65521;

function hasZlibHeader(bytes: Uint8Array): boolean {
  return (bytes[0] & 0x8f) === 8 && ((bytes[0] << 8) | bytes[1]) % 31 === 0;
}

function adler32(bytes: Uint8Array, previous: number): number {
  let [sum, total] = [previous & 0xffff, previous >>> 16];
  // Neither sum passes 2^30 in so few bytes.
  for (let start = 0; start < bytes.length; start += 2048) {
    for (let at = start, end = Math.min(start + 2048, bytes.length); at < end; at++) {
      sum += bytes[at];
      total += sum;
    }
    sum %= ADLER_MODULUS;
    total %= ADLER_MODULUS;
  }
  return total * 0x10000 + sum;
}

/** Returns false if the input ends first. */
export async function* decodeDeflate(reader: ByteReader): AsyncGenerator<Uint8Array, boolean> {
  const inflater = await loadInflater();
  if (!(await reader.fill(2)) || !hasZlibHeader(reader.view())) return yield* inflateStream(inflater, reader);
  if (reader.view()[1] & HAS_DICTIONARY) throw new Error("it needs a dictionary");
  reader.skip(2);
  let checksum = 1;
  const isWhole = yield* inflateStream(inflater, reader, (bytes) => {
    checksum = adler32(bytes, checksum);
  });
  if (!isWhole || !(await reader.fill(4))) return false;
  const { buffer, byteOffset } = reader.view();
  if (new DataView(buffer, byteOffset).getUint32(0) !== checksum) throw new Error("its checksum does not match");
  reader.skip(4);
  return true;
}
