import { WarcError } from "../errors.ts";
import type { RandomAccess } from "../sources/source.ts";
import { Body } from "./body.ts";
import { charsetOf } from "./charset.ts";
import type { Store } from "./store.ts";

/** Stored bytes of a known size. */
export class Block extends Body {
  readonly #store: Store;
  readonly #start: number;
  readonly #end: number;
  readonly #headers?: { getAll(name: string): string[] };

  /** @internal */
  constructor(store: Store, start: number, end: number, headers?: { getAll(name: string): string[] }) {
    super();
    this.#store = store;
    this.#start = start;
    this.#end = end;
    this.#headers = headers;
  }

  /** The number of bytes. A record made from a stream knows it only after `await record.complete()`. */
  get size(): number {
    if (this.#end === Number.POSITIVE_INFINITY) {
      throw new WarcError("incomplete", "this block's size is known only after `await record.complete()`");
    }
    return this.#end - this.#start;
  }

  /** A part of the block, with the arguments of `Blob.slice`. Nothing is copied. */
  slice(start = 0, end = this.size): Block {
    const clamp = (index: number) => Math.min(Math.max(index < 0 ? this.size + index : index, 0), this.size);
    const from = this.#start + clamp(start);
    return new Block(this.#store, from, Math.max(from, this.#start + clamp(end)), this.#headers);
  }

  /** @internal The block as a source that can seek, as when it holds an archive. Undefined while its size is unknown. */
  randomAccess(): RandomAccess | undefined {
    if (this.#end === Number.POSITIVE_INFINITY) return undefined;
    return { size: async () => this.size, chunks: (start, end) => this.slice(start, end).chunks() };
  }

  /** @internal */
  chunks(): AsyncIterable<Uint8Array> {
    return this.#store.chunks(this.#start, this.#end);
  }

  /** @internal */
  override held(): Uint8Array | undefined {
    const { start } = this.#store;
    return this.#end <= start.length ? start.subarray(this.#start, this.#end) : undefined;
  }

  /** @internal */
  override contentType(): string | undefined {
    // Where the field is repeated, browsers take the last charset that is stated.
    const types = this.#headers?.getAll("content-type");
    return types?.findLast(charsetOf) ?? types?.at(-1);
  }

  /** @internal */
  override async collect(maxSize: number): Promise<Uint8Array<ArrayBuffer>> {
    if (this.#end === Number.POSITIVE_INFINITY) return super.collect(maxSize);
    if (this.size > maxSize) throw this.tooLarge(maxSize);
    const bytes = new Uint8Array(this.size);
    let at = 0;
    for await (const chunk of this.chunks()) {
      bytes.set(chunk, at);
      at += chunk.length;
    }
    return bytes;
  }
}
