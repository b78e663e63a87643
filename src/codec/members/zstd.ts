import { ignore } from "../../io/async/iterate.ts";
import { messageOf, WarcError } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import { ByteReader } from "../../io/sources/byte-reader.ts";
import type { RandomAccess } from "../../io/sources/source.ts";
import { concat, KiB, MiB, NO_BYTES, readUint, startsWith } from "../../platform/bytes.ts";
import { loadZstdDecoder, type ZstdDecoder } from "../../platform/zstd.ts";
import type { DecompressStream } from "../../platform/zstd-wasm.generated.js";
import type { Framing, Probe } from "./framing.ts";
import { ZSTD_DICTIONARY_FRAME, ZSTD_MAGIC } from "./magic.ts";

const BLOCK_LIMIT = 128 * KiB;
/** A frame of more blocks could hold too much to decode in one call, whatever size it states. */
const WHOLE_FRAME_BLOCKS = (32 * MiB) / BLOCK_LIMIT;
const RUN_LENGTH_BLOCK = 1;
/** With room for a checksum. */
const EMPTY_LAST_BLOCK = Uint8Array.of(1, 0, 0, 0, 0, 0, 0);

/** The header of the frame that starts `bytes` (RFC 8878, 3.1.1.1). Its `size` may reach past `bytes`. */
function frameHeader(bytes: Uint8Array) {
  const descriptor = bytes[4] ?? 0;
  const singleSegment = (descriptor & 32) !== 0;
  const sizeAt = (singleSegment ? 5 : 6) + [0, 1, 2, 4][descriptor & 3];
  const sizeBytes = [singleSegment ? 1 : 0, 2, 4, 8][descriptor >> 6];
  const content = sizeBytes ? readUint(bytes, sizeAt, sizeBytes) + (sizeBytes === 2 ? 256 : 0) : undefined;
  const window = singleSegment ? (content as number) : 2 ** (10 + (bytes[5] >> 3)) * (1 + (bytes[5] & 7) / 8);
  return { size: sizeAt + sizeBytes, content, window, checksum: descriptor & 4 ? 4 : 0 };
}

function blockHeader(bytes: Uint8Array, at: number) {
  const header = readUint(bytes, at, 3);
  const stated = header >> 3;
  const type = (header >> 1) & 3;
  return {
    size: 3 + (type === RUN_LENGTH_BLOCK ? 1 : stated),
    last: (header & 1) === 1,
    valid: type < 3 && stated <= BLOCK_LIMIT,
  };
}

function wholeFrame(decoder: ZstdDecoder, bytes: Uint8Array) {
  if (!startsWith(bytes, ZSTD_MAGIC)) return undefined;
  const { size, content, window, checksum } = frameHeader(bytes);
  if (content === undefined || window > limits.zstdWindow) return undefined;
  for (let at = size, blocks = 1; at + 3 <= bytes.length && blocks <= WHOLE_FRAME_BLOCKS; blocks++) {
    const block = blockHeader(bytes, at);
    at += block.size;
    if (!block.last) continue;
    const used = at + checksum;
    if (used > bytes.length || content > blocks * BLOCK_LIMIT) break;
    try {
      const decoded = decoder.decodeFrame(bytes.subarray(0, used), content);
      return decoded.length === content ? { bytes: decoded, used } : undefined;
    } catch {
      break;
    }
  }
  return undefined;
}

/** A decoder holds back a window's worth. Ending a cut frame for it frees what came before the cut. */
function heldBack(stream: DecompressStream, checksumSize: number, hasLastBlock: boolean): Uint8Array[] {
  try {
    return [stream.push(EMPTY_LAST_BLOCK.subarray(hasLastBlock ? 3 : 0, 3 + checksumSize))].filter(
      ({ length }) => length,
    );
  } catch {
    // What it held was damaged as well.
    return [];
  }
}

/** Feeds the decoder one block at a time, which bounds what each step can produce. */
async function* streamFrame(decoder: ZstdDecoder, reader: ByteReader): AsyncGenerator<Uint8Array> {
  const offset = reader.position;
  const damaged = (detail: string, cause?: unknown) =>
    new WarcError("bad-zstd", `a zstd frame is damaged: ${detail}`, { offset, cause });
  const need = async (count: number) => {
    if (!(await reader.fill(count))) throw reader.cutShort("a zstd frame", offset);
    return reader.view(reader.position, reader.position + count);
  };

  if (!startsWith(await need(5), ZSTD_MAGIC)) throw damaged("its header is not valid");
  const header = frameHeader(await need(frameHeader(reader.view()).size));
  if (header.window > limits.zstdWindow) {
    const reason = `a zstd frame needs a window of ${header.window} bytes; the limit is ${limits.zstdWindow}`;
    throw new WarcError("limit", reason, { offset });
  }
  const stream = await decoder.openFrame();
  let produced = 0;
  let hasLastBlock = false;
  const decode = (bytes?: Uint8Array) => {
    reader.skip(bytes?.length ?? 0);
    try {
      const output = bytes ? stream.push(bytes) : stream.finish();
      produced += output.length;
      return output;
    } catch (cause) {
      throw damaged(
        /checksum/i.test(messageOf(cause)) ? "its checksum does not match" : "its data is not valid",
        cause,
      );
    }
  };
  try {
    decode(await need(header.size));
    for (let last = false; !last; ) {
      const block = blockHeader(await need(3), 0);
      if (!block.valid) throw damaged("a block header is not valid");
      last = block.last;
      const output = decode(await need(block.size));
      if (output.length) yield output;
    }
    hasLastBlock = true;
    const rest = concat([decode(await need(header.checksum)), decode()]);
    if ((header.content ?? produced) !== produced) throw damaged("its header states the wrong size");
    if (rest.length) yield rest;
  } catch (error) {
    if ((error as WarcError).code === "truncated") yield* heldBack(stream, header.checksum, hasLastBlock);
    throw error;
  } finally {
    stream.free();
  }
}

function isSkippableFrame(bytes: Uint8Array): boolean {
  return bytes[0] >> 4 === 5 && startsWith(bytes, ZSTD_DICTIONARY_FRAME.subarray(1), 1);
}

async function skipSkippableFrames(reader: ByteReader): Promise<void> {
  while ((await reader.fill(4)) && isSkippableFrame(reader.view())) {
    const offset = reader.position;
    const whole = (await reader.fill(8)) && (await reader.discard(8 + readUint(reader.view(), 4, 4)));
    if (!whole) throw reader.cutShort("a skippable zstd frame", offset);
  }
}

async function probeFrame(decoder: ZstdDecoder, bytes: Uint8Array): Promise<Probe> {
  const whole = wholeFrame(decoder, bytes);
  if (whole) return { state: "whole", used: whole.used, start: whole.bytes };
  const header = frameHeader(bytes);
  const first = blockHeader(bytes, header.size);
  if (!first.valid || header.window > limits.zstdWindow) return { state: "bad", used: 0, start: NO_BYTES };
  const reader = ByteReader.over(bytes);
  let start: Uint8Array | undefined;
  let state: Probe["state"] = "whole";
  try {
    for await (const chunk of streamFrame(decoder, reader)) start ??= chunk;
  } catch (error) {
    state = (error as WarcError).code === "truncated" ? "cut" : "bad";
  }
  // After damage the decoder gives nothing of what it holds, so ask for the first block alone.
  if (!start && header.size + first.size < bytes.length) {
    const firstBlock = ByteReader.over(bytes.subarray(0, header.size + first.size));
    start = (await streamFrame(decoder, firstBlock).next().catch(ignore))?.value;
  }
  return { state, used: reader.position, start: start ?? NO_BYTES };
}

export async function zstdFraming(dictionary?: Uint8Array): Promise<Framing> {
  const decoder = await loadZstdDecoder(dictionary).catch((cause) => {
    throw dictionary ? new WarcError("bad-zstd", "the zstd dictionary is not valid", { offset: 0, cause }) : cause;
  });
  return {
    compression: "zstd",
    magic: ZSTD_MAGIC,
    verbatimLimit: BLOCK_LIMIT,
    whole: (bytes) => wholeFrame(decoder, bytes),
    stream: (reader) => streamFrame(decoder, reader),
    skipFiller: skipSkippableFrames,
    probe: (bytes) => probeFrame(decoder, bytes),
  };
}

/** The framing of the file that starts at the reader's position. Takes the dictionary frame, if there is one. */
async function openZstdFile(reader: ByteReader): Promise<Framing> {
  await reader.fill(8);
  if (!startsWith(reader.view(), ZSTD_DICTIONARY_FRAME)) return zstdFraming();
  const offset = reader.position;
  const tooLarge = new WarcError("limit", `the zstd dictionary is larger than ${limits.zstdWindow} bytes`, { offset });
  const size = readUint(reader.view(), 4, 4);
  if (size > limits.zstdWindow) throw tooLarge;
  if (reader.size < 8 || !(await reader.fill(8 + size))) throw reader.cutShort("the zstd dictionary", offset);
  const stored = reader.view(offset + 8, offset + 8 + size).slice();
  reader.skip(8 + size);
  if (!startsWith(stored, ZSTD_MAGIC)) return zstdFraming(stored);

  const parts: Uint8Array[] = [];
  let total = 0;
  for await (const part of (await zstdFraming()).stream(ByteReader.over(stored))) {
    total += part.length;
    if (total > limits.zstdWindow) throw tooLarge;
    parts.push(part);
  }
  return zstdFraming(concat(parts));
}

const framings = new WeakMap<RandomAccess, Framing>();

/** The framing for frames in the middle of a file, which need the dictionary at its start. */
async function zstdFramingOf(source: RandomAccess): Promise<Framing> {
  const known = framings.get(source);
  if (known) return known;
  const reader = new ByteReader(source.chunks(0));
  try {
    const framing = await openZstdFile(reader);
    framings.set(source, framing);
    return framing;
  } finally {
    await reader.close();
  }
}

/** The framing at the reader's position, which may be the start of `source` or a frame within it. */
export function openZstd(reader: ByteReader, source?: RandomAccess): Promise<Framing> {
  return source && reader.position > 0 ? zstdFramingOf(source) : openZstdFile(reader);
}
