import { Buffer } from "node:buffer";
import { closeSync, constants, openSync, readSync, writeSync } from "node:fs";
import { utf8 } from "../../platform/bytes.ts";
import { hashOf } from "../../platform/hash.ts";

/** A guess at where a record lies. */
export interface Hint {
  /** From `fileNumber`. */
  file: number;
  offset: number;
}

// Level n has FIRST_LEVEL * 4^n buckets, and follows level n - 1. A key has one bucket in each level, and takes the
// first free slot in them. A slot is 6 bytes of the key's hash, 4 of the file's number and 6 of the offset.
const SLOT = 16;
const BUCKET = 16 * SLOT;
const FIRST_LEVEL = 256;

export function fileNumber(name: string): number {
  return Buffer.from(hashOf("sha256", utf8(name))).readUInt32LE();
}

/**
 * A hash table in a file, so that memory does not grow with a crawl. Processes share it without locks: whoever uses
 * a hint checks it first, so a lost, torn or stale one costs only a missed saving.
 */
export class HintTable {
  readonly #descriptor: number;
  readonly #bucket = Buffer.alloc(BUCKET);

  constructor(path: string) {
    this.#descriptor = openSync(path, constants.O_RDWR | constants.O_CREAT);
  }

  get(key: string): Hint | undefined {
    return this.#locate(key).hint;
  }

  set(key: string, { file, offset }: Hint): void {
    const { position, fingerprint } = this.#locate(key);
    const slot = Buffer.alloc(SLOT);
    slot.writeUIntLE(fingerprint, 0, 6);
    slot.writeUInt32LE(file, 6);
    slot.writeUIntLE(offset, 10, 6);
    writeSync(this.#descriptor, slot, 0, SLOT, position);
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #locate(key: string): { position: number; fingerprint: number; hint?: Hint } {
    const hash = Buffer.from(hashOf("sha256", utf8(key)));
    const fingerprint = hash.readUIntLE(0, 6) || 1;
    const bucket = this.#bucket;
    for (let buckets = FIRST_LEVEL, before = 0; ; before += buckets, buckets *= 4) {
      const start = (before + (hash.readUIntLE(6, 6) % buckets)) * BUCKET;
      bucket.fill(0, readSync(this.#descriptor, bucket, 0, BUCKET, start));
      for (let at = 0; at < BUCKET; at += SLOT) {
        const found = bucket.readUIntLE(at, 6);
        if (found !== 0 && found !== fingerprint) continue;
        const hint = found ? { file: bucket.readUInt32LE(at + 6), offset: bucket.readUIntLE(at + 10, 6) } : undefined;
        return { position: start + at, fingerprint, hint };
      }
    }
  }
}
