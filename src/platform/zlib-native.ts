import type { Transform } from "node:stream";
import type { ZlibOptions } from "node:zlib";
import { KiB, plainView } from "./bytes.ts";
import type { DecoderInput, Zlib } from "./zlib.ts";

/** What zlib's one-call functions give under `info: true`. */
export interface Outcome {
  buffer: Uint8Array;
  engine: { bytesWritten: number };
}

type OneCall = (bytes: Uint8Array, options: ZlibOptions, done: (error: Error | null, result: unknown) => void) => void;

/** Below this, a trip to the thread pool costs more than the work. */
const INLINE_DEFLATE = 2 * KiB;
/** Room beyond the expected output, or zlib allocates a second buffer just to find the end. */
const SLACK = 64;

let alwaysInline = false;

/** For worker threads: each is a core's worth already, and the pool that they share has only four threads. */
export function runZlibInline(): void {
  alwaysInline = true;
}

function onPool<Result>(call: OneCall, bytes: Uint8Array, options: ZlibOptions): Promise<Result> {
  return new Promise((resolve, reject) => {
    call(bytes, options, (error, result) => (error ? reject(error) : resolve(result as Result)));
  });
}

export function nativeZlib(zlib: typeof import("node:zlib")): Zlib {
  return {
    async inflateRun({ bytes, sizes, total }, blocking) {
      const options = { chunkSize: total + SLACK, maxOutputLength: total, info: true };
      try {
        const { buffer, engine } =
          blocking || alwaysInline
            ? (zlib.gunzipSync(bytes, options) as unknown as Outcome)
            : await onPool<Outcome>(zlib.gunzip, bytes, options);
        if (engine.bytesWritten !== bytes.length || buffer.length !== total) return undefined;
        let at = buffer.byteOffset;
        return sizes.map((size) => {
          at += size;
          return new Uint8Array(buffer.buffer, at - size, size);
        });
      } catch {
        return undefined;
      }
    },

    inflateWhole(bytes, limit) {
      const chunkSize = Math.min(bytes.length * 6 + SLACK, 64 * KiB);
      try {
        const options = { chunkSize, maxOutputLength: limit, info: true };
        const { buffer, engine } = zlib.inflateRawSync(bytes, options) as unknown as Outcome;
        return { bytes: plainView(buffer), used: engine.bytesWritten };
      } catch {
        return undefined;
      }
    },

    inflateStream(input, wrapper) {
      const create = wrapper === "raw" ? zlib.createInflateRaw : zlib.createInflate;
      return drive(create({ chunkSize: 256 * KiB }), input);
    },

    async deflate(bytes, form, level) {
      const flush = form === "part" ? zlib.constants.Z_SYNC_FLUSH : zlib.constants.Z_FINISH;
      const options = {
        level,
        chunkSize: bytes.length + (bytes.length >> 8) + SLACK,
        // In one step on the pool as off it, or Deno's output would differ between the two.
        flush,
        finishFlush: flush,
      };
      if (form === "gzip" && bytes.length < INLINE_DEFLATE) {
        // Clearing full-size tables takes longer than compressing a small record.
        return plainView(zlib.gzipSync(bytes, { ...options, windowBits: 12, memLevel: 5 }));
      }
      if (alwaysInline) return plainView((form === "gzip" ? zlib.gzipSync : zlib.deflateRawSync)(bytes, options));
      return plainView(await onPool(form === "gzip" ? zlib.gzip : zlib.deflateRaw, bytes, options));
    },

    crc32: (bytes, previous) => (bytes.length ? zlib.crc32(bytes, previous) : previous),
  };
}

/** Runs a zlib stream until its data ends, taking no input beyond that. Returns false if the input ends first. */
export async function* drive(
  engine: Transform & { bytesWritten: number },
  input: DecoderInput,
): AsyncGenerator<Uint8Array, boolean> {
  let failure: Error | undefined;
  let busy = false;
  let wake = () => {};
  const rest = (error?: Error | null) => {
    failure ??= error ?? undefined;
    busy = false;
    wake();
  };
  engine.on("readable", () => wake());
  engine.on("error", rest);
  try {
    for (;;) {
      const hasInput = await input.fill(1);
      // Runtimes differ on whether ending a cut stream is an error. One that is whole takes no further byte.
      const fed = hasInput ? input.view().subarray(0, 256 * KiB) : Uint8Array.of(0);
      const before = engine.bytesWritten;
      busy = true;
      engine.write(fed, rest);
      for (;;) {
        const output = engine.read();
        if (output && hasInput) yield plainView(output);
        else if (!output && !busy) break;
        else if (!output) await new Promise<void>((resolve) => (wake = resolve));
      }
      const used = engine.bytesWritten - before;
      if (!hasInput) return used === 0 && !failure;
      input.skip(used);
      if (failure) throw failure;
      if (used < fed.length) return true;
    }
  } finally {
    engine.destroy();
  }
}
