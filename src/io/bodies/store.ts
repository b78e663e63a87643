import { WarcError } from "../errors.ts";
import { CHUNK_SIZE } from "../limits.ts";

/** The bytes of a block, wherever they are kept. What it hands out is shared, and must not be changed. */
export interface Store {
  readonly size: number;
  /** All of the bytes if they are in memory, and otherwise enough of them for any HTTP head. */
  readonly start: Uint8Array;
  chunks(start: number, end: number): AsyncIterable<Uint8Array>;
  release(): void;
}

export class MemoryStore implements Store {
  readonly size: number;
  readonly start: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.size = bytes.length;
    this.start = bytes;
  }

  async *chunks(start: number, end: number): AsyncGenerator<Uint8Array> {
    for (let at = start; at < end; at += CHUNK_SIZE) yield this.start.subarray(at, Math.min(at + CHUNK_SIZE, end));
  }

  release(): void {}
}

export function isInMemory(store: Pick<Store, "size" | "start">): boolean {
  return store.start.length === store.size;
}

export function releasedError(): WarcError {
  return new WarcError("released", "this record's block was released, and can no longer be read");
}
