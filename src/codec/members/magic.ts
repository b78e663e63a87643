import type { RandomAccess } from "../../io/sources/source.ts";
import { readRange } from "../../io/sources/source.ts";
import { CR, KiB, LF, startsWith, toByteString, utf8 } from "../../platform/bytes.ts";
import { GZIP_MAGIC } from "./gzip-format.ts";
import type { Compression } from "./piece.ts";

export const ZSTD_MAGIC = Uint8Array.of(0x28, 0xb5, 0x2f, 0xfd);
export const ZSTD_DICTIONARY_FRAME = Uint8Array.of(0x5d, 0x2a, 0x4d, 0x18);
export const WARC_MAGIC = utf8("WARC/");

const CARRIER =
  /^[\s\S]*?\r?\n\r?\n(?:HTTP\/[\s\S]*?\r?\n\r?\n(?:[\da-f]+\r\n)?)?(?=WARC\/\d|\x1f\x8b\x08|\x28\xb5\x2f\xfd|(\r?\n|[\s\S]|$))/i;

/** If the payload of the record that starts `bytes` may itself be an archive, where it starts; otherwise -1. */
export function nestedArchiveStart(bytes: Uint8Array): number {
  const match = CARRIER.exec(toByteString(bytes.subarray(0, 16 * KiB)));
  return match && match[1] === undefined && /warc-\w+/i.test(match[0]) ? match[0].length : -1;
}

export function isNewline(byte: number): boolean {
  return byte === LF || byte === CR;
}

/** Whether a byte can be padding between records. */
export function isBlank(byte: number): boolean {
  return byte === LF || byte === CR || byte === 0 || byte === 32 || byte === 9;
}

/** Whether `bytes` start with `magic` but for one damaged byte, or with all of it that they have room for. */
export function resembles(bytes: Uint8Array, magic: Uint8Array): boolean {
  if (bytes.length < magic.length) return bytes.length > 0 && startsWith(magic, bytes);
  return magic.filter((byte, at) => bytes[at] !== byte).length <= 1;
}

/** The magic number of the compressed file that starts `bytes`, if one does. */
export function compressedMagic(
  bytes: Uint8Array,
  matches: (bytes: Uint8Array, magic: Uint8Array) => boolean = startsWith,
) {
  return [GZIP_MAGIC, ZSTD_MAGIC, ZSTD_DICTIONARY_FRAME].find((magic) => matches(bytes, magic));
}

/** What each member starts with or, in a plain WARC, each record. */
export const MAGIC_OF: Record<Compression, Uint8Array> = { gzip: GZIP_MAGIC, zstd: ZSTD_MAGIC, none: WARC_MAGIC };

/** How the file is compressed at `offset`, where a member or a record starts. */
export async function compressionAt(source: RandomAccess, offset = 0): Promise<Compression> {
  const magic = compressedMagic(await readRange(source, offset, offset + ZSTD_MAGIC.length));
  return magic === undefined ? "none" : magic === GZIP_MAGIC ? "gzip" : "zstd";
}
