import { messageOf, quote, WarcError } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import { ByteReader } from "../../io/sources/byte-reader.ts";
import { decodeBrotli, decodeBrotliAtOnce } from "../../platform/brotli.ts";
import { MiB, startsWith } from "../../platform/bytes.ts";
import { lazy } from "../../platform/lazy.ts";
import { gzipFraming } from "../members/gzip.ts";
import { WHOLE_MEMBER_LIMIT } from "../members/gzip-format.ts";
import { zstdFraming } from "../members/zstd.ts";
import { isKnownCoding } from "./codings.ts";
import { decodeDeflate } from "./zlib-wrapper.ts";

type Chunks = AsyncIterable<Uint8Array>;

/** How to remove codings. */
export interface DecodeOptions {
  /** The record's offset, for errors. */
  offset?: number;
  /** Is asked when the input ends before its compressed stream does. True accepts what has been decoded. */
  acceptsUnfinished?(coding: string): boolean;
}

const loadGzip = lazy(gzipFraming);
const loadZstd = lazy(zstdFraming);
/** An inner layer is compressed data, so it is hardly larger than the content. More is padding, which costs time. */
const INNER_LAYER = { ratio: 4, allowance: MiB };
/** A zstd decoder takes in a whole window before it gives anything, and HTTP allows 8 MiB (RFC 9659). */
const ZSTD_WINDOW = 8 * MiB;

async function* decodeStream(coding: string, reader: ByteReader): AsyncGenerator<Uint8Array, boolean> {
  if (coding === "br") return yield* decodeBrotli(reader);
  await reader.fill(2);
  if (coding === "deflate") return yield* decodeDeflate(reader);
  const framing = await (coding === "gzip" ? loadGzip() : loadZstd());
  await framing.skipFiller?.(reader);
  yield* framing.stream(reader);
  // Browsers ignore what follows the last member, and so does this.
  for (;;) {
    await framing.skipFiller?.(reader);
    if (!(await reader.fill(framing.magic.length)) || !startsWith(reader.view(), framing.magic)) return true;
    const member = framing.whole(reader.view());
    reader.skip(member?.used ?? 0);
    if (!member) yield* framing.stream(reader);
    else if (member.bytes.length) yield member.bytes;
  }
}

async function* removeCoding(coding: string, chunks: Chunks, options: DecodeOptions): AsyncGenerator<Uint8Array> {
  const { offset, acceptsUnfinished } = options;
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
    if (code === "truncated" && acceptsUnfinished?.(coding)) return;
    const message =
      code === "truncated" ? `the ${coding} body is cut short` : `the ${coding} body cannot be decoded: ${reason}`;
    throw new WarcError(code === "limit" ? code : "bad-coding", message, { offset, cause });
  } finally {
    await reader.close();
  }
}

/** Removes content codings, which are listed in the order they were applied. */
export async function* removeCodings(
  codings: readonly string[],
  chunks: Chunks,
  options: DecodeOptions = {},
): AsyncGenerator<Uint8Array> {
  const refuse = (reason: string) => new WarcError("limit", reason, { offset: options.offset });
  if (codings.length > limits.codings) throw refuse(`a body has more than ${limits.codings} codings`);
  const allowance = INNER_LAYER.allowance + (codings.slice(0, -1).includes("zstd") ? ZSTD_WINDOW : 0);
  let contentSize = 0;
  async function* limited(layer: Chunks): AsyncGenerator<Uint8Array> {
    let size = 0;
    for await (const chunk of layer) {
      if (size > allowance + INNER_LAYER.ratio * contentSize)
        throw refuse(`a body's stacked codings expand to ${size} bytes that hold only ${contentSize} of content`);
      size += chunk.length;
      yield chunk;
    }
  }
  const content = codings.reduceRight((input, coding, index) => {
    const output = removeCoding(coding, input, options);
    return index > 0 ? limited(output) : output;
  }, chunks);
  for await (const chunk of content) {
    contentSize += chunk.length;
    yield chunk;
  }
}

/** Decodes a body in one call, into new memory, when it is small and sound. Otherwise undefined. */
export async function removeCodingAtOnce(coding: string, bytes: Uint8Array): Promise<Uint8Array | undefined> {
  if (coding === "br") return decodeBrotliAtOnce(bytes, WHOLE_MEMBER_LIMIT);
  const member =
    coding === "gzip" || coding === "zstd"
      ? (await (coding === "gzip" ? loadGzip() : loadZstd())).whole(bytes)
      : undefined;
  return member?.used === bytes.length ? member.bytes : undefined;
}
