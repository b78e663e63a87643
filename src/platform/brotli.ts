import { builtin } from "./builtins.ts";
import { concat, KiB, MiB, plainView } from "./bytes.ts";
import type { DecoderInput } from "./zlib.ts";
import { drive } from "./zlib-native.ts";

/** The portable codec works on whole bodies, so it needs a bound of its own. */
const PORTABLE_LIMIT = 256 * MiB;
const QUALITY = 5;

/** Decodes one Brotli stream. Returns false if the input ended first; throws a RangeError past the limit. */
export async function* decodeBrotli(input: DecoderInput): AsyncGenerator<Uint8Array, boolean> {
  const zlib = builtin("zlib");
  if (zlib) return yield* drive(zlib.createBrotliDecompress({ chunkSize: 128 * KiB }), input);
  const { decompress } = await import("brotli/decompress");
  const tooLarge = await input.fill(PORTABLE_LIMIT);
  const bytes = input.view();
  // The stream does not state its size, and the decoder wants its output allocated first.
  for (let size = Math.min(bytes.length * 16 + 64 * KiB, PORTABLE_LIMIT); !tooLarge; ) {
    try {
      yield decompress(bytes, size);
      return true;
    } catch (error) {
      const { message } = error as Error;
      if (message.includes("end of input")) return false;
      if (!message.includes("not large enough")) throw error;
    }
    if (size === PORTABLE_LIMIT) break;
    size = Math.min(size * 8, PORTABLE_LIMIT);
  }
  throw new RangeError(`this runtime decodes Brotli bodies of up to ${PORTABLE_LIMIT} bytes`);
}

export async function* encodeBrotli(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const zlib = builtin("zlib");
  if (zlib) {
    const engine = zlib.createBrotliCompress({ params: { [zlib.constants.BROTLI_PARAM_QUALITY]: QUALITY } });
    const feed = async () => {
      for await (const chunk of chunks) await new Promise((written) => engine.write(chunk, written));
      engine.end();
    };
    feed().catch((error) => engine.destroy(error));
    for await (const output of engine) yield plainView(output);
    return;
  }
  const { compress } = await import("brotli/compress");
  const parts: Uint8Array[] = [];
  for await (const chunk of chunks) parts.push(chunk);
  const output = await compress(concat(parts), { quality: QUALITY });
  if (!output) throw new Error("the Brotli encoder failed");
  yield output;
}

/** Decodes in one call where the runtime can, and the stream is sound and within `limit`. */
export function decodeBrotliAtOnce(bytes: Uint8Array, limit: number): Uint8Array | undefined {
  try {
    return builtin("zlib")?.brotliDecompressSync(bytes, { chunkSize: 64 * KiB, maxOutputLength: limit });
  } catch {
    return undefined;
  }
}
