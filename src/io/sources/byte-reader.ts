import { KiB, MiB, NO_BYTES } from "../../platform/bytes.ts";
import { WarcError } from "../errors.ts";
import { CHUNK_SIZE } from "../limits.ts";
import type { RandomAccess } from "./source.ts";
import { toBytes } from "./source.ts";

/** Buffers chunks into one run of bytes. A view lasts until the second chunk after it is buffered. */
export class ByteReader {
  /** The source offset of the next unread byte. */
  position: number;
  /** How far back `seek` can go. */
  lookBehind = 4 * KiB;
  ended = false;
  /** The source's own error. It counts as the end of input, so that what came before it is used first. */
  failure?: { reason: unknown };
  #chunks: AsyncIterator<Uint8Array>;
  #buffer: Uint8Array = NO_BYTES;
  /** The buffer before this one, which is used again: first touches of new memory cost more than copying. */
  #spare: Uint8Array = NO_BYTES;
  #base: number;
  #filled = 0;
  #surplus: Uint8Array = NO_BYTES;
  #pending?: Promise<boolean>;

  constructor(chunks: AsyncIterable<Uint8Array>, offset = 0) {
    this.#chunks = chunks[Symbol.asyncIterator]();
    this.position = this.#base = offset;
  }

  /** A reader over bytes that are all at hand. */
  static over(bytes: Uint8Array, offset = 0): ByteReader {
    const reader = new ByteReader((async function* () {})(), offset);
    reader.#buffer = bytes;
    reader.#filled = bytes.length;
    reader.ended = true;
    return reader;
  }

  /** The source offset just past the buffered bytes. */
  get end(): number {
    return this.#base + this.#filled;
  }

  get size(): number {
    return this.end - this.position;
  }

  /** The lowest offset that `view` and `seek` can still reach. */
  get earliest(): number {
    return Math.max(this.#base, this.position - this.lookBehind);
  }

  view(from = this.position, to = this.end): Uint8Array {
    return this.#buffer.subarray(from - this.#base, Math.min(to - this.#base, this.#filled));
  }

  skip(count: number): void {
    this.position += count;
  }

  seek(offset: number): void {
    this.position = Math.max(offset, this.earliest);
  }

  /** Buffers one more chunk; false at the end of input. Never rejects. */
  more(): Promise<boolean> {
    this.#pending ??= this.#nextChunk().then((chunk) => {
      this.#pending = undefined;
      if (chunk) this.#append(chunk);
      return chunk !== undefined;
    });
    return this.#pending;
  }

  async fill(count: number): Promise<boolean> {
    while (this.size < count) if (!(await this.more())) return false;
    return true;
  }

  /** Skips bytes that need not be buffered yet; false if the input ends first. */
  async discard(count: number): Promise<boolean> {
    const target = this.position + count;
    while (this.end < target) {
      this.position = this.end;
      if (!(await this.more())) return false;
    }
    this.position = target;
    return true;
  }

  /** Goes on at a later offset of the same source, without reading what lies between. */
  async jumpTo(offset: number, source: RandomAccess): Promise<void> {
    await this.#pending;
    if (offset > this.end) {
      await this.close();
      this.#chunks = source.chunks(offset)[Symbol.asyncIterator]();
      this.#buffer = this.#surplus = NO_BYTES;
      this.#base = offset;
      this.#filled = 0;
    }
    this.position = offset;
  }

  /** Hands over all that is unread, without buffering any more of it. */
  async *rest(): AsyncGenerator<Uint8Array> {
    await this.#pending;
    if (this.size) yield this.view();
    for (let chunk = await this.#nextChunk(); chunk; chunk = await this.#nextChunk()) yield chunk;
    this.throwFailure();
  }

  throwFailure(): void {
    if (this.failure) throw this.failure.reason;
  }

  /** The error for input that ended inside `what`. */
  cutShort(what: string, offset: number): WarcError {
    this.throwFailure();
    return new WarcError("truncated", `the data ends inside ${what}`, { offset });
  }

  async close(): Promise<void> {
    const closing = this.#chunks.return?.().catch(() => {});
    // With a read pending, a generator would return only after its next chunk.
    if (!this.#pending) await closing;
  }

  async #nextChunk(): Promise<Uint8Array | undefined> {
    try {
      while (!this.#surplus.length && !this.ended) {
        const next = await this.#chunks.next();
        if (next.done) this.ended = true;
        else this.#surplus = toBytes(next.value);
      }
    } catch (reason) {
      this.failure = { reason };
      this.ended = true;
    }
    if (this.ended) return undefined;
    const chunk = this.#surplus.subarray(0, CHUNK_SIZE);
    this.#surplus = this.#surplus.subarray(CHUNK_SIZE);
    return chunk;
  }

  #append(chunk: Uint8Array): void {
    if (this.#filled + chunk.length > this.#buffer.length) {
      const base = this.earliest;
      const kept = this.view(base);
      const spare = this.#spare;
      this.#spare = this.#buffer;
      const needed = kept.length + chunk.length;
      const isRoomy = spare.length >= needed + Math.min(kept.length, MiB);
      this.#buffer = isRoomy ? spare : new Uint8Array(needed + Math.min(kept.length * 3, kept.length + 4 * MiB));
      this.#buffer.set(kept);
      this.#base = base;
      this.#filled = kept.length;
    }
    this.#buffer.set(chunk, this.#filled);
    this.#filled += chunk.length;
  }
}
