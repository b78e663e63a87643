import type { Transform } from "node:stream";
import { KiB, plainView } from "./bytes.ts";
import type { DecoderInput } from "./kernel/inflate-stream.ts";

/** What zlib's one-call functions give under `info: true`. */
export interface Outcome {
  buffer: Uint8Array;
  engine: { bytesWritten: number };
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
