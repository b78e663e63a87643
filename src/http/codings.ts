import type { Framing } from "../members/framing.ts";
import { gzipFraming, WHOLE_MEMBER_LIMIT } from "../members/gzip.ts";
import { GZIP_MAGIC, ZSTD_MAGIC } from "../members/magic.ts";
import { readUint, startsWith } from "../platform/bytes.ts";
import { loadZlib } from "../platform/zlib.ts";
import { ByteReader } from "../streams/byte-reader.ts";
import { messageOf, quote, WarcError } from "../streams/errors.ts";

type Chunks = AsyncIterable<Uint8Array>;

/** The codings that a `Content-Encoding` or `Transfer-Encoding` value lists, in the order they were applied. */
export function listCodings(value: string | undefined): string[] {
  if (!value) return [];
  const names = value.split(",").map((name) =>
    name
      .trim()
      .toLowerCase()
      .replace(/^x-(?=gzip|deflate)/, ""),
  );
  return names.filter((name) => name && name !== "identity" && name !== "none");
}

export function isKnownCoding(coding: string): boolean {
  return coding === "gzip" || coding === "deflate" || coding === "br" || coding === "zstd";
}

function hasZlibHeader(bytes: Uint8Array): boolean {
  return (bytes[0] & 0x8f) === 8 && ((bytes[0] << 8) | bytes[1]) % 31 === 0;
}

/** Whether a body that opens with `start` is plain, though its head says `coding`. */
export function isStoredPlain(coding: string, start: Uint8Array): boolean {
  const opens = (magic: Uint8Array) => startsWith(start, magic.subarray(0, start.length));
  if (coding === "gzip") return !opens(GZIP_MAGIC);
  if (coding === "zstd") return !opens(ZSTD_MAGIC) && !(start[0] >> 4 === 5 && start[3] === 0x18);
  if (coding !== "br" && coding !== "deflate") return false;
  // These have no magic number, but their streams do not read as text, or open like a picture or a font.
  const text = new TextDecoder().decode(start.subarray(0, 512), { stream: true });
  return (
    (start.length > 1 && !/[\0-\x08\x0b\x0e-\x1f\x7f\ufffd]/.test(text)) ||
    /^(\ufffdPNG|GIF8|RIFF|wOF[F2]|%PDF|\ufffd{4}\0.JFIF)/.test(text)
  );
}

let gzip: Promise<Framing> | undefined;
let zstd: Promise<Framing> | undefined;

function framingOf(coding: string): Promise<Framing> {
  if (coding === "gzip") gzip ??= gzipFraming();
  else zstd ??= import("../members/zstd.ts").then((module) => module.zstdFraming());
  return (coding === "gzip" ? gzip : zstd) as Promise<Framing>;
}

async function* decodeStream(coding: string, reader: ByteReader): AsyncGenerator<Uint8Array, boolean> {
  if (coding === "br") return yield* (await import("../platform/brotli.ts")).decodeBrotli(reader);
  await reader.fill(2);
  if (coding === "deflate")
    return yield* (await loadZlib()).inflateStream(reader, hasZlibHeader(reader.view()) ? "zlib" : "raw");
  const framing = await framingOf(coding);
  await framing.skipFiller?.(reader);
  // Browsers ignore what follows the last member, and so does this.
  do {
    yield* framing.stream(reader);
    await framing.skipFiller?.(reader);
  } while ((await reader.fill(framing.magic.length)) && startsWith(reader.view(), framing.magic));
  return true;
}

/** Removes one content coding. `offset` is the record's, for errors. */
export async function* removeCoding(coding: string, chunks: Chunks, offset?: number): AsyncGenerator<Uint8Array> {
  if (!isKnownCoding(coding)) {
    throw new WarcError("unknown-coding", `the body has the unknown coding ${quote(coding)}`, { offset });
  }
  const reader = new ByteReader(chunks);
  try {
    if ((await reader.fill(1)) && !(yield* decodeStream(coding, reader))) throw reader.cutShort("it", 0);
    // A large block is checked only when it has been read to its end.
    await reader.discard(Number.POSITIVE_INFINITY);
    reader.throwFailure();
  } catch (cause) {
    reader.throwFailure();
    const { code, reason = messageOf(cause) } = cause as WarcError;
    const message =
      code === "truncated" ? `the ${coding} body is cut short` : `the ${coding} body cannot be decoded: ${reason}`;
    throw new WarcError(code === "limit" ? code : "bad-coding", message, { offset, cause });
  } finally {
    await reader.close();
  }
}

/** Decodes a body in one call, into new memory, when it is small and sound. Otherwise undefined. */
export async function removeCodingAtOnce(coding: string, bytes: Uint8Array): Promise<Uint8Array | undefined> {
  if (coding === "gzip") {
    const total = bytes.length < 18 ? 0 : readUint(bytes, bytes.length - 4, 4);
    if (!total || total > WHOLE_MEMBER_LIMIT) return undefined;
    return (await (await loadZlib()).inflateRun({ bytes, ends: [bytes.length], sizes: [total], total }, true))?.[0];
  }
  if (coding === "br") return (await import("../platform/brotli.ts")).decodeBrotliAtOnce(bytes, WHOLE_MEMBER_LIMIT);
  const frame = coding === "zstd" ? (await framingOf(coding)).whole(bytes) : undefined;
  return frame?.used === bytes.length ? frame.bytes : undefined;
}
