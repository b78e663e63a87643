import { abortable, ignore } from "../io/async/iterate.ts";
import { Spool } from "../io/bodies/spool.ts";
import { isInMemory } from "../io/bodies/store.ts";
import { WarcError } from "../io/errors.ts";
import { toBytes } from "../io/sources/source.ts";
import { type CaptureOptions, DEFAULT_MAX_BODY_SIZE } from "./capture-options.ts";

/** The value of `WARC-Truncated`. */
export type Truncation = "length" | "time" | "disconnect" | "unspecified";

/** A body that drains into a spool whatever its readers do. They follow it from there, each at its own pace. */
export class LiveBody {
  readonly spool: Spool;
  /** Resolves when the body has ended, to why it ended early if it did. Never rejects. */
  readonly ended: Promise<Truncation | undefined>;
  #end?: { error?: unknown; failed: boolean };
  #grown?: Promise<void>;
  #wake = ignore;

  constructor(chunks: AsyncIterable<Uint8Array> | undefined, options: CaptureOptions, signal?: AbortSignal) {
    this.spool = new Spool(options.spool);
    this.ended = this.#drain(chunks, options.maxBodySize ?? DEFAULT_MAX_BODY_SIZE, signal).then(
      () => this.#finish({ failed: false }, undefined),
      (error) => this.#finish({ failed: true, error }, truncationFor(error, signal)),
    );
  }

  /** All of the body, if it has ended well and is in memory. */
  get whole(): Uint8Array | undefined {
    return this.#end?.failed === false && isInMemory(this.spool) ? this.spool.start : undefined;
  }

  /** The bytes from the start, as they come; then the error that cut them short, if one did. */
  async *follow(): AsyncGenerator<Uint8Array> {
    for (let at = 0; ; ) {
      const { size } = this.spool;
      if (at < size) {
        yield* this.spool.chunks(at, size);
        at = size;
      } else if (this.#end?.failed) throw this.#end.error;
      else if (this.#end) return;
      else {
        this.#grown ??= new Promise((resolve) => (this.#wake = resolve));
        await this.#grown;
      }
    }
  }

  async #drain(chunks: AsyncIterable<Uint8Array> | undefined, maxSize: number, signal?: AbortSignal): Promise<void> {
    if (!chunks) return;
    const input = abortable(chunks, signal);
    try {
      for await (const given of input) {
        const chunk = toBytes(given);
        const room = maxSize - this.spool.size;
        await this.spool.append(chunk.subarray(0, room));
        if (chunk.length > room) throw new WarcError("limit", `the body is larger than maxBodySize, ${maxSize} bytes`);
        this.#notify();
      }
    } catch (error) {
      input.return?.().catch(ignore);
      throw error;
    }
  }

  #finish(end: { error?: unknown; failed: boolean }, truncation: Truncation | undefined): Truncation | undefined {
    this.#end = end;
    this.#notify();
    return truncation;
  }

  #notify(): void {
    this.#grown = undefined;
    this.#wake();
  }
}

function truncationFor(error: unknown, signal?: AbortSignal): Truncation {
  const { code, name } = (error ?? {}) as { code?: unknown; name?: unknown };
  if (code === "limit" || code === "spool") return "length";
  if (code === "timeout" || name === "TimeoutError") return "time";
  return signal?.aborted || name === "AbortError" ? "unspecified" : "disconnect";
}
