// The header and trailer of a gzip member (RFC 1952).

import { MiB, readUint, startsWith } from "../../platform/bytes.ts";
import type { DeflateInput, Inflated, Inflater } from "../../platform/kernel/inflater.ts";

const FLAG = { headerCrc: 2, extra: 4, name: 8, comment: 16 };
export const GZIP_MAGIC = Uint8Array.of(0x1f, 0x8b, 0x08);
export const FIXED_HEADER = 10;
export const TRAILER = 8;
export const STORED_BLOCK_LIMIT = 65535;

/** The most content in a member that is inflated in one call. */
export const WHOLE_MEMBER_LIMIT = 8 * MiB;
/** A header and a trailer, round an empty deflate stream. */
export const SMALLEST_MEMBER = FIXED_HEADER + 2 + TRAILER;

/** Whether zlib would take the bytes at `at` for the start of a member. */
export function isGzipHeader(bytes: Uint8Array, at: number): boolean {
  return startsWith(bytes, GZIP_MAGIC, at) && bytes[at + 3] < 32;
}

/** Where the header at `start` ends: Infinity if that is past `bytes`, and -1 if it is not valid. */
export function headerEnd(inflater: Inflater, bytes: Uint8Array, start: number): number {
  if (start + 4 > bytes.length) return startsWith(GZIP_MAGIC, bytes.subarray(start)) ? Infinity : -1;
  if (!isGzipHeader(bytes, start)) return -1;
  const flags = bytes[start + 3];
  let at = start + FIXED_HEADER;
  if (flags & FLAG.extra) at += 2 + readUint(bytes, at, 2);
  if (flags & FLAG.name) at = bytes.indexOf(0, at) + 1 || Infinity;
  if (flags & FLAG.comment) at = bytes.indexOf(0, at) + 1 || Infinity;
  const end = flags & FLAG.headerCrc ? at + 2 : at;
  if (!(end <= bytes.length)) return Infinity;
  return end === at || readUint(bytes, at, 2) === (inflater.crc32(bytes.subarray(start, at)) & 0xffff) ? end : -1;
}

/** What is wrong with the trailer at `at`, if anything. */
export function trailerFault(bytes: Uint8Array, at: number, crc: number, size: number): string | undefined {
  if (readUint(bytes, at, 4) !== crc) return "its CRC does not match its content";
  return readUint(bytes, at + 4, 4) === size % 2 ** 32 ? undefined : "its trailer states the wrong size";
}

/** The member at `start` of `bytes`, which `input` is open on, checked. Undefined if it is cut, damaged or large. */
export function inflateMember(
  inflater: Inflater,
  input: DeflateInput,
  bytes: Uint8Array,
  start: number,
): Inflated | undefined {
  const at = headerEnd(inflater, bytes, start);
  if (at < 0 || at >= bytes.length) return undefined;
  return withTrailer(inflater, bytes, input.inflate(at, WHOLE_MEMBER_LIMIT));
}

/** The member, up to the end of its trailer, if its stream has ended and that trailer agrees. */
export function withTrailer(inflater: Inflater, bytes: Uint8Array, member: Inflated): Inflated | undefined {
  if (member.state !== "ended" || trailerFault(bytes, member.end, inflater.crc32(member.bytes), member.bytes.length))
    return undefined;
  member.end += TRAILER;
  return member;
}
