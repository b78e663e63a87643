import CRC32 from "crc-32";
import {
  Deflate,
  Z_BUF_ERROR,
  Z_FINISH,
  Z_NO_FLUSH,
  Z_OK,
  Z_STREAM_END,
  Z_SYNC_FLUSH,
  ZStream,
  zlibInflate,
  zlibInflateInit2,
  zlibInflateReset2,
} from "pako";
import { concat, KiB } from "./bytes.ts";
import type { Zlib } from "./zlib.ts";

const WINDOW_BITS = { raw: -15, zlib: 15, gzip: 31 };
/** From this size on, a `DecompressionStream` repays the cost of setting it up. */
const STREAM_FROM = 12 * KiB;

function createInflater(wrapper: keyof typeof WINDOW_BITS): ZStream {
  const inflater = new ZStream();
  zlibInflateInit2(inflater, WINDOW_BITS[wrapper]);
  return inflater;
}

function feed(inflater: ZStream, input: Uint8Array): void {
  inflater.input = input;
  inflater.next_in = 0;
  inflater.avail_in = input.length;
}

/** Inflates until `output` is full, the input is used up, or the stream ends or fails. */
function step(inflater: ZStream, output: Uint8Array<ArrayBuffer>) {
  inflater.output = output;
  inflater.next_out = 0;
  inflater.avail_out = output.length;
  const status = zlibInflate(inflater, Z_NO_FLUSH);
  return {
    bytes: output.subarray(0, inflater.next_out),
    ended: status === Z_STREAM_END,
    failed: status !== Z_OK && status !== Z_STREAM_END && status !== Z_BUF_ERROR,
    full: inflater.avail_out === 0,
  };
}

const shared = createInflater("gzip");
const scratch = new Uint8Array(64 * KiB);

function restart(wrapper: keyof typeof WINDOW_BITS, input: Uint8Array): ZStream {
  zlibInflateReset2(shared, WINDOW_BITS[wrapper]);
  feed(shared, input);
  return shared;
}

async function inflateWithStream(member: Uint8Array, size: number): Promise<Uint8Array | undefined> {
  const { readable, writable } = new DecompressionStream("gzip");
  const writer = writable.getWriter();
  // The reader reports the same failure.
  writer.write(member as Uint8Array<ArrayBuffer>).catch(() => {});
  writer.close().catch(() => {});
  const reader = readable.getReader();
  const parts: Uint8Array[] = [];
  let total = 0;
  for (let next = await reader.read(); !next.done && total <= size; next = await reader.read()) {
    total += parts[parts.push(next.value) - 1].length;
  }
  return total !== size ? undefined : parts.length === 1 ? parts[0] : concat(parts);
}

function inflateWithPako(member: Uint8Array, size: number): Uint8Array | undefined {
  const { bytes, ended } = step(restart("gzip", member), new Uint8Array(size));
  return ended && shared.avail_in === 0 && bytes.length === size ? bytes : undefined;
}

export const portableZlib: Zlib = {
  async inflateRun({ bytes, ends, sizes }) {
    const contents: Uint8Array[] = [];
    for (const [index, size] of sizes.entries()) {
      const member = bytes.subarray(ends[index - 1] ?? 0, ends[index]);
      const content =
        size < STREAM_FROM ? inflateWithPako(member, size) : await inflateWithStream(member, size).catch(() => {});
      if (!content) return undefined;
      contents.push(content);
    }
    return contents;
  },

  inflateWhole(input, limit) {
    const inflater = restart("raw", input);
    const parts: Uint8Array[] = [];
    while (inflater.total_out <= limit) {
      const { bytes, ended, failed, full } = step(inflater, scratch);
      if (ended) return { bytes: concat([...parts, bytes]), used: inflater.next_in };
      if (failed || !full) break;
      parts.push(bytes.slice());
    }
    return undefined;
  },

  async *inflateStream(input, wrapper) {
    const inflater = createInflater(wrapper);
    for (let drained = true; !drained || (await input.fill(1)); ) {
      feed(inflater, input.view());
      const { bytes, ended, failed, full } = step(inflater, scratch);
      input.skip(inflater.next_in);
      if (failed) throw new Error(inflater.msg || "invalid deflate data");
      if (bytes.length) yield bytes.slice();
      if (ended) return true;
      drained = !full;
    }
    return false;
  },

  async *inflateSoundMember(chunks) {
    const { readable, writable } = new DecompressionStream("gzip");
    const [reader, writer] = [readable.getReader(), writable.getWriter()];
    const feed = async () => {
      for await (const chunk of chunks) {
        // The stream inflates all of a write at once, however much that gives.
        for (let at = 0; at < chunk.length; at += 32 * KiB)
          await writer.write(chunk.subarray(at, at + 32 * KiB) as Uint8Array<ArrayBuffer>);
      }
      await writer.close();
    };
    feed().catch((error) => writer.abort(error).catch(() => {}));
    try {
      for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
    } finally {
      reader.cancel().catch(() => {});
    }
  },

  async deflate(bytes, form, level) {
    const deflater = new Deflate({ level, gzip: form === "gzip", raw: form !== "gzip" });
    const parts: Uint8Array[] = [];
    deflater.onData = (part) => parts.push(part);
    deflater.push(bytes, form === "part" ? Z_SYNC_FLUSH : Z_FINISH);
    return concat(parts);
  },

  openGzip() {
    const { readable, writable } = new CompressionStream("gzip");
    const [reader, writer] = [readable.getReader(), writable.getWriter()];
    const parts: Uint8Array[] = [];
    const drained = (async () => {
      for (let next = await reader.read(); !next.done; next = await reader.read()) parts.push(next.value);
    })();
    return async (bytes, last) => {
      await writer.write(bytes as Uint8Array<ArrayBuffer>);
      if (last) await Promise.all([writer.close(), drained]);
      return concat(parts.splice(0));
    };
  },

  crc32: (bytes, previous) => CRC32.buf(bytes, previous) >>> 0,
};

/** How far some bytes hold up as a member. */
export interface Probe {
  state: "whole" | "cut" | "bad";
  used: number;
  /** The first of its content. */
  start: Uint8Array;
}

/** Tries `input` as a gzip member. Unlike native zlib it fails cheaply, which matters among false headers. */
export function probeGzip(input: Uint8Array): Probe {
  const inflater = restart("gzip", input);
  let last = step(inflater, scratch);
  const start = last.bytes.slice(0, 16 * KiB);
  while (last.full && !last.ended && !last.failed) last = step(inflater, scratch);
  return { state: last.ended ? "whole" : last.failed ? "bad" : "cut", used: inflater.next_in, start };
}
