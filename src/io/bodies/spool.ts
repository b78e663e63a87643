import { concat, NO_BYTES } from "../../platform/bytes.ts";
import { createSpill, type Spill } from "../../platform/spill.ts";
import { messageOf, WarcError } from "../errors.ts";
import { CHUNK_SIZE, limits, MEMORY_BLOCK } from "../limits.ts";
import { type RandomAccess, toBytes } from "../sources/source.ts";
import { MemoryStore, releasedError, type Store } from "./store.ts";

/** Where blocks too large for memory are kept. */
export interface SpoolOptions {
  /** The folder for the unlinked temporary files. Default: the system's. Browsers use a `Blob`. */
  directory?: string;
  /** The most bytes in one block. Default: 64 GiB. */
  limit?: number;
}

/** A spool's part of memory that many of them share. */
export interface MemoryShare {
  /** The bytes to hold at a time once the spool spills. */
  readonly step: number;
  /** Whether it may hold this many bytes in all. */
  growTo(size: number): boolean;
  giveBack(): void;
}

/** Collects bytes of unknown length: in memory at first, then in a spill. It can be read while it grows. */
export class Spool implements Store {
  size = 0;
  readonly #options: SpoolOptions;
  readonly #memory: number;
  #share?: MemoryShare;
  readonly #step: number;
  #spill?: Spill;
  #spilled = 0;
  /** The bytes from `#spilled` on, in a buffer that doubles. Written bytes never change, so views stay valid. */
  #tail: Uint8Array = NO_BYTES;
  #start?: Uint8Array;
  #holders = 0;
  readonly release: () => void = this.hold();

  constructor(options: SpoolOptions = {}, memory = MEMORY_BLOCK, share?: MemoryShare) {
    this.#share = share;
    this.#step = share?.step ?? CHUNK_SIZE;
    this.#options = options;
    this.#memory = memory;
  }

  /** Drains `chunks` into a store. */
  static async from(chunks: AsyncIterable<Uint8Array>, options?: SpoolOptions): Promise<Store> {
    const spool = new Spool(options);
    try {
      for await (const chunk of chunks) await spool.append(toBytes(chunk));
    } catch (error) {
      spool.release();
      throw error;
    }
    return spool.#spill ? spool : new MemoryStore(spool.start);
  }

  get start(): Uint8Array {
    return this.#start ?? this.#tail.subarray(0, this.size);
  }

  /** Copies `chunk` in. Wait for one append before the next. */
  async append(chunk: Uint8Array): Promise<void> {
    const limit = this.#options.limit ?? limits.spoolSize;
    if (this.size + chunk.length > limit) {
      throw new WarcError("spool", `a block is larger than the spool's limit of ${limit} bytes; raise spool.limit`);
    }
    for (let at = 0; at < chunk.length; at += this.#step) {
      const part = chunk.subarray(at, at + this.#step);
      if (this.#isFull(part.length)) await this.#flush();
      const held = this.size - this.#spilled;
      if (held + part.length > this.#tail.length) {
        const grown = new Uint8Array(Math.max(held * 2, held + part.length, this.#spill ? this.#step : 0));
        grown.set(this.#tail.subarray(0, held));
        this.#tail = grown;
      }
      this.#tail.set(part, held);
      this.size += part.length;
    }
  }

  async *chunks(start: number, end: number): AsyncGenerator<Uint8Array> {
    for (let at = start; at < end; ) {
      const stop = Math.min(end, at + CHUNK_SIZE);
      if (this.#spill && this.#holders === 0) throw releasedError();
      const chunk =
        this.#spill && at < this.#spilled
          ? await this.#spill.read(at, Math.min(stop, this.#spilled)).catch(refusal)
          : this.#tail.subarray(at - this.#spilled, stop - this.#spilled);
      at += chunk.length;
      yield chunk;
    }
  }

  /** A share in the finished bytes, with a `release` of its own. The spill closes when every share is released. */
  share(): Store {
    if (!this.#spill) return new MemoryStore(this.start);
    return { size: this.size, start: this.start, chunks: this.chunks.bind(this), release: this.hold() };
  }

  /** Keeps the bytes readable until the function returned is called. */
  hold(): () => void {
    let held = true;
    this.#holders++;
    return () => {
      if (held && --this.#holders === 0) {
        this.#spill?.close();
        this.#share?.giveBack();
      }
      held = false;
    };
  }

  #isFull(more: number): boolean {
    if (this.#spill) return this.size - this.#spilled + more > this.#step;
    if (this.size >= this.#memory) return true;
    return this.size >= this.#step && this.#share?.growTo(this.size + more) === false;
  }

  async #flush(): Promise<void> {
    const held = this.#tail.subarray(0, this.size - this.#spilled);
    try {
      this.#spill ??= createSpill(this.#options.directory);
      await this.#spill.append(held);
    } catch (error) {
      if (this.#spill || this.size >= this.#memory) refusal(error);
      // With nowhere to spill, going past the shared memory is better than losing the bytes.
      this.#share?.giveBack();
      this.#share = undefined;
      return;
    }
    this.#start ??= concat([held.subarray(0, Math.min(limits.headerSize, this.#step))]);
    this.#spilled = this.size;
    this.#tail = NO_BYTES;
    this.#share?.giveBack();
  }
}

function refusal(cause: unknown): never {
  const reason = `a large block could not be spooled (set spool.directory to a writable folder): ${messageOf(cause)}`;
  throw new WarcError("spool", reason, { cause });
}

/** Keeps bytes in a spool, so that they can be read by offset. */
export async function spoolBytes(chunks: AsyncIterable<Uint8Array>, options?: SpoolOptions): Promise<RandomAccess> {
  const store = await Spool.from(chunks, options);
  return {
    size: async () => store.size,
    chunks: (start, end = store.size) => store.chunks(start, Math.min(end, store.size)),
  };
}
