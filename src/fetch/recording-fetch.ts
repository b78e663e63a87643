import type { RecordWriter } from "../codec/writer.ts";
import { WarcError } from "../io/errors.ts";
import { createRecorder } from "./call.ts";
import type { CaptureOptions } from "./capture-options.ts";
import { capturingFetch } from "./capturing-fetch.ts";
import { overFetch } from "./over-fetch.ts";

/** Options for `recordingFetch`. */
export interface RecordingOptions extends CaptureOptions {
  /** The `fetch` to wrap. Default: the global one, as it is when `recordingFetch` is called. */
  fetch?: typeof fetch;
}

/**
 * A drop-in `fetch` that also writes each exchange, redirects included, as a linked response and request.
 * A response is stored whole whether or not the caller reads it. `writer.close()` waits for those in flight.
 *
 * ```ts
 * const fetch = recordingFetch(writer);
 * const page = await (await fetch("https://example.com/")).text();
 * ```
 */
export function recordingFetch(writer: RecordWriter, options: RecordingOptions = {}): typeof fetch {
  if (!writer?.sink) {
    const hint = writer instanceof Promise ? " (this is a promise: await it)" : "";
    throw new WarcError(
      "invalid-argument",
      `recordingFetch takes a WarcWriter, or an archive from createArchive${hint}`,
    );
  }
  return capturingFetch(
    createRecorder(writer.sink, options),
    overFetch(options.fetch ?? globalThis.fetch.bind(globalThis), options),
  );
}
