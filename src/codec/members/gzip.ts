import { messageOf, WarcError } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import type { ByteReader } from "../../io/sources/byte-reader.ts";
import { concat, MiB, readUint, startsWith } from "../../platform/bytes.ts";
import { loadZlib, type Zlib } from "../../platform/zlib.ts";
import type { Framing } from "./framing.ts";
import { GZIP_MAGIC } from "./magic.ts";

const FLAG = { headerCrc: 2, extra: 4, name: 8, comment: 16 };
const FIXED_HEADER = 10;
const TRAILER = 8;
export const STORED_BLOCK_LIMIT = 65535;

/** The most content in a member that is inflated in one call. */
export const WHOLE_MEMBER_LIMIT = 8 * MiB;
/** A header and a trailer, round an empty deflate stream. */
export const SMALLEST_MEMBER = FIXED_HEADER + 2 + TRAILER;
/** No name, no time, and an unknown system. */
export const GZIP_HEADER = Uint8Array.of(...GZIP_MAGIC, 0, 0, 0, 0, 0, 0, 255);

/** Whether zlib would take the bytes at `at` for the start of a member. */
function isGzipHeader(bytes: Uint8Array, at: number): boolean {
  return startsWith(bytes, GZIP_MAGIC, at) && bytes[at + 3] < 32;
}

/** The size of the header, or undefined if it goes on past `bytes`. */
function headerSize(bytes: Uint8Array): number | undefined {
  const flags = bytes[3];
  let at = FIXED_HEADER;
  if (flags & FLAG.extra) at += 2 + readUint(bytes, at, 2);
  for (const text of [FLAG.name, FLAG.comment]) {
    if (flags & text) at = bytes.indexOf(0, at) + 1 || Number.NaN;
  }
  if (flags & FLAG.headerCrc) at += 2;
  return at <= bytes.length ? at : undefined;
}

export function gzipTrailer(crc: number, size: number): Uint8Array {
  const trailer = new DataView(new ArrayBuffer(TRAILER));
  trailer.setUint32(0, crc, true);
  trailer.setUint32(4, size % 2 ** 32, true);
  return new Uint8Array(trailer.buffer);
}

async function* streamMember(zlib: Zlib, reader: ByteReader): AsyncGenerator<Uint8Array> {
  const offset = reader.position;
  const cut = () => reader.cutShort("a gzip member", offset);
  const damaged = (detail: string, cause?: unknown) =>
    new WarcError("bad-gzip", `a gzip member is damaged: ${detail}`, { offset, cause });

  await reader.fill(FIXED_HEADER);
  const start = reader.view(offset, offset + 4);
  if (!isGzipHeader(concat([start, GZIP_HEADER.subarray(start.length)]), 0)) throw damaged("its header is not valid");
  let header = headerSize(reader.view());
  for (; header === undefined; header = headerSize(reader.view())) {
    if (reader.size > limits.headerSize) throw damaged("its header has no end");
    if (!(await reader.more())) throw cut();
  }
  reader.skip(header);

  let crc = 0;
  let size = 0;
  const inflating = zlib.inflateStream(reader, "raw");
  try {
    for (;;) {
      const next = await inflating.next().catch((cause) => Promise.reject(damaged(messageOf(cause), cause)));
      if (next.done && !(next.value && (await reader.fill(TRAILER)))) throw cut();
      if (next.done) break;
      crc = zlib.crc32(next.value, crc);
      size += next.value.length;
      yield next.value;
    }
  } finally {
    await inflating.return(false);
  }
  if (readUint(reader.view(), 0, 4) !== crc) throw damaged("its CRC does not match its content");
  if (readUint(reader.view(), 4, 4) !== size % 2 ** 32) throw damaged("its trailer states the wrong size");
  reader.skip(TRAILER);
}

/** A stored block opens with three bits padded by zeros, its length, and that length inverted. */
function storedBlock(bytes: Uint8Array, start: number, end: number): number {
  for (let at = start - 4; at > 0 && at + 4 + STORED_BLOCK_LIMIT >= end; at--) {
    const inverted = (bytes[at] ^ bytes[at + 2]) === 255 && (bytes[at + 1] ^ bytes[at + 3]) === 255;
    if (inverted && bytes[at - 1] < 64 && at + 4 + readUint(bytes, at, 2) >= end) return at;
  }
  return -1;
}

export async function gzipFraming(): Promise<Framing> {
  const zlib = await loadZlib();
  let portable: typeof import("../../platform/zlib-portable.ts") | undefined;
  return {
    compression: "gzip",
    magic: GZIP_MAGIC,
    verbatimLimit: STORED_BLOCK_LIMIT,
    verbatimBlock: storedBlock,
    stream: (reader) => streamMember(zlib, reader),
    whole(bytes) {
      const header = isGzipHeader(bytes, 0) ? headerSize(bytes) : undefined;
      const content = header && zlib.inflateWhole(bytes.subarray(header), WHOLE_MEMBER_LIMIT);
      if (!content) return undefined;
      const trailer = gzipTrailer(zlib.crc32(content.bytes, 0), content.bytes.length);
      const end = header + content.used;
      return startsWith(bytes, trailer, end) ? { bytes: content.bytes, used: end + TRAILER } : undefined;
    },
    async probe(bytes) {
      portable ??= await import("../../platform/zlib-portable.ts");
      return portable.probeGzip(bytes);
    },
  };
}
