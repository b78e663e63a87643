import type { Step } from "./brotli-wasm.generated.js";
import { builtin } from "./builtins.ts";
import { concat, KiB, plainView } from "./bytes.ts";
import type { DecoderInput } from "./kernel/inflate-stream.ts";
import { lazy } from "./lazy.ts";
import { drive, type Outcome } from "./zlib-stream.ts";

const QUALITY = 5;
const STEP_SIZE = 128 * KiB;

const loadWasm = lazy(() => import("./brotli-wasm.generated.js").then((module) => module.load().then(() => module)));

function unpack(step: Step) {
  const { code, buf, input_offset } = step;
  step.free();
  return { code, output: buf, used: input_offset };
}

/** Decodes one Brotli stream. Returns false if the input ended first, and throws on bad data. */
export async function* decodeBrotli(input: DecoderInput): AsyncGenerator<Uint8Array, boolean> {
  const zlib = builtin("zlib");
  if (zlib) return yield* drive(zlib.createBrotliDecompress({ chunkSize: STEP_SIZE }), input);
  const { DecompressStream, BrotliStreamResultCode: Result } = await loadWasm();
  const stream = new DecompressStream();
  try {
    for (let drained = true; !drained || (await input.fill(1)); ) {
      const { code, output, used } = unpack(stream.decompress(input.view().subarray(0, STEP_SIZE), STEP_SIZE));
      input.skip(used);
      if (output.length) yield output;
      if (code === Result.ResultSuccess) return true;
      drained = code === Result.NeedsMoreInput && output.length < STEP_SIZE;
    }
    return false;
  } finally {
    stream.free();
  }
}

/** Decodes in one call where the runtime can, and the stream is sound and within `limit`. */
export function decodeBrotliAtOnce(bytes: Uint8Array, limit: number): Uint8Array | undefined {
  try {
    // Deno takes a cut stream for a whole one, but only a whole one leaves the extra byte.
    const options = { chunkSize: 64 * KiB, maxOutputLength: limit, info: true };
    const outcome = builtin("zlib")?.brotliDecompressSync(concat([bytes, Uint8Array.of(0)]), options) as unknown as
      | Outcome
      | undefined;
    return outcome?.engine.bytesWritten === bytes.length ? outcome.buffer : undefined;
  } catch {
    return undefined;
  }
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
  const { CompressStream, BrotliStreamResultCode: Result } = await loadWasm();
  const stream = new CompressStream(QUALITY);
  function* push(chunk?: Uint8Array): Generator<Uint8Array> {
    for (let at = 0, more = true; more; ) {
      const { code, output, used } = unpack(stream.compress(chunk?.subarray(at), STEP_SIZE));
      at += used;
      more = code === Result.NeedsMoreOutput;
      if (output.length) yield output;
    }
  }
  try {
    for await (const chunk of chunks) yield* push(chunk);
    yield* push();
  } finally {
    stream.free();
  }
}
