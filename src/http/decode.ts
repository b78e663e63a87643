import { gzipFraming, WHOLE_MEMBER_LIMIT } from "../members/gzip.ts";
import { readUint, startsWith } from "../platform/bytes.ts";
import { lazy } from "../platform/lazy.ts";
import { loadZlib } from "../platform/zlib.ts";
import { ByteReader } from "../streams/byte-reader.ts";
import { messageOf, quote, WarcError } from "../streams/errors.ts";
import { isKnownCoding } from "./codings.ts";

type Chunks = AsyncIterable<Uint8Array>;

const loadBrotli = lazy(() => import("../platform/brotli.ts"));
const loadGzip = lazy(gzipFraming);
const loadZstd = lazy(async () => (await import("../members/zstd.ts")).zstdFraming());

function hasZlibHeader(bytes: Uint8Array): boolean {
  return (bytes[0] & 0x8f) === 8 && ((bytes[0] << 8) | bytes[1]) % 31 === 0;
}

async function* decodeStream(coding: string, reader: ByteReader): AsyncGenerator<Uint8Array, boolean> {
  if (coding === "br") return yield* (await loadBrotli()).decodeBrotli(reader);
  await reader.fill(2);
  if (coding === "deflate")
    return yield* (await loadZlib()).inflateStream(reader, hasZlibHeader(reader.view()) ? "zlib" : "raw");
  const framing = await (coding === "gzip" ? loadGzip() : loadZstd());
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
  if (coding === "br") return (await loadBrotli()).decodeBrotliAtOnce(bytes, WHOLE_MEMBER_LIMIT);
  const frame = coding === "zstd" ? (await loadZstd()).whole(bytes) : undefined;
  return frame?.used === bytes.length ? frame.bytes : undefined;
}
