import { ignore } from "../io/async/iterate.ts";
import { Spool } from "../io/bodies/spool.ts";
import { isInMemory } from "../io/bodies/store.ts";
import { WarcError } from "../io/errors.ts";
import { MEMORY_BLOCK } from "../io/limits.ts";
import { toBytes } from "../io/sources/source.ts";
import { memoryShare } from "./budget.ts";
import { type CaptureOptions, DEFAULT_MAX_BODY_SIZE } from "./capture-options.ts";
import { isMachineFailure } from "./failures.ts";

/** The value of `WARC-Truncated`. */
export type Truncation = "length" | "time" | "disconnect" | "unspecified";

/** Bytes that are still arriving. `destroy` stops them at once, where ending the iteration would wait for more. */
export type Incoming = AsyncIterable<Uint8Array> & { destroy?(): void };

interface End {
  failed: boolean;
  error?: unknown;
}

/** A spool for a body in flight, within the memory that all of them share. */
export function liveSpool(options: CaptureOptions): Spool {
  return new Spool(options.spool, MEMORY_BLOCK, memoryShare());
}

/** A body that drains into a spool whatever its readers do. They follow it from there, each at its own pace. */
export class LiveBody {
  readonly spool: Spool;
  /** Resolves when the body has ended, to why it ended early if it did. Never rejects. */
  readonly ended: Promise<Truncation | undefined>;
  #end?: End;
  #grown?: Promise<void>;
  #wake = ignore;
  #cutBy?: { reason: unknown };
  #interrupt: (reason: unknown) => void = ignore;

  constructor(chunks: Incoming | undefined, options: CaptureOptions, signal?: AbortSignal) {
    this.spool = liveSpool(options);
    const abort = () => this.cut(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    const finish = (end: End, truncation?: Truncation) => {
      signal?.removeEventListener("abort", abort);
      this.#end = end;
      this.#notify();
      return truncation;
    };
    this.ended = this.#drain(chunks, options.maxBodySize ?? DEFAULT_MAX_BODY_SIZE).then(
      () => finish({ failed: false }),
      (error) => finish({ failed: true, error }, truncationFor(error, this.#cutBy !== undefined)),
    );
  }

  get hasEnded(): boolean {
    return this.#end !== undefined;
  }

  /** What cut it short, if anything has. */
  get error(): unknown {
    return this.#end?.error;
  }

  /** Ends it where it has come to, unless it has ended. */
  cut(reason: unknown): void {
    this.#cutBy ??= { reason };
    this.#interrupt(reason);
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

  async #drain(chunks: Incoming | undefined, maxSize: number): Promise<void> {
    if (!chunks) return;
    const input = chunks[Symbol.asyncIterator]();
    try {
      for (;;) {
        if (this.#cutBy) throw this.#cutBy.reason;
        const next = await new Promise<IteratorResult<Uint8Array>>((resolve, reject) => {
          this.#interrupt = reject;
          input.next().then(resolve, reject);
        });
        if (next.done) return;
        const chunk = toBytes(next.value);
        const room = maxSize - this.spool.size;
        await this.spool.append(chunk.subarray(0, room));
        if (chunk.length > room) throw new WarcError("limit", `the body is larger than maxBodySize, ${maxSize} bytes`);
        this.#notify();
      }
    } catch (error) {
      chunks.destroy?.();
      input.return?.().catch(ignore);
      throw error;
    }
  }

  #notify(): void {
    this.#grown = undefined;
    this.#wake();
  }
}

function truncationFor(error: unknown, wasCut: boolean): Truncation {
  const { code, name } = (error ?? {}) as { code?: unknown; name?: unknown };
  if (isMachineFailure(error)) return "unspecified";
  if (code === "limit" || code === "spool") return "length";
  if (code === "timeout" || name === "TimeoutError") return "time";
  return wasCut || name === "AbortError" ? "unspecified" : "disconnect";
}
