import type { Transform } from "node:stream";
import { KiB, plainView } from "./bytes.ts";
import { nativeDeflate } from "./deflate-native.ts";
import type { DecoderInput, Zlib } from "./zlib.ts";

/** What zlib's one-call functions give under `info: true`. */
export interface Outcome {
  buffer: Uint8Array;
  engine: { bytesWritten: number };
}

/** Room beyond the expected output, or zlib allocates a second buffer just to find the end. A lone member goes without, so that its buffer is exactly its content. */
const SLACK = 64;

let alwaysInline = false;

/** For worker threads: each is a core's worth already, and the pool that they share has only four threads. */
export function runZlibInline(): void {
  alwaysInline = true;
}

export function nativeZlib(zlib: typeof import("node:zlib")): Zlib {
  return {
    async inflateRun({ bytes, sizes, total }, blocking) {
      const options = {
        chunkSize: Math.max(sizes.length === 1 ? total : total + SLACK, SLACK),
        maxOutputLength: total,
        info: true,
      };
      try {
        const { buffer, engine } =
          blocking || alwaysInline
            ? (zlib.gunzipSync(bytes, options) as unknown as Outcome)
            : await new Promise<Outcome>((resolve, reject) =>
                zlib.gunzip(bytes, options, (error, outcome) =>
                  error ? reject(error) : resolve(outcome as unknown as Outcome),
                ),
              );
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

    deflate: nativeDeflate(zlib, () => alwaysInline),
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
      let used = 0;
      const skipUsed = () => {
        const total = engine.bytesWritten - before;
        if (hasInput) input.skip(total - used);
        used = total;
      };
      busy = true;
      engine.write(fed, rest);
      for (;;) {
        const output = engine.read();
        skipUsed();
        if (output && hasInput) yield plainView(output);
        else if (!output && !busy) break;
        else if (!output) await new Promise<void>((resolve) => (wake = resolve));
      }
      if (!hasInput) return used === 0 && !failure;
      if (failure) throw failure;
      if (used < fed.length) return true;
    }
  } finally {
    engine.destroy();
  }
}
