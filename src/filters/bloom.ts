import { WarcError } from "../io/errors.ts";
import { fromByteString, startsWith } from "../platform/bytes.ts";
import { hashOf } from "../platform/hash.ts";
import { hash64 } from "./hashes.ts";
import { checkCount, invalid } from "./rule.ts";
import type { SeenStore } from "./seen.ts";

/** The size of a Bloom filter. */
export interface BloomOptions {
  /** The most URLs that it will hold. */
  capacity: number;
  /** The share of new URLs that it may take for seen ones, when full. Default: 0.0001. */
  errorRate?: number;
}

const MAGIC = fromByteString("WSBLOOM\n");
const VERSION = 1;
/** Where each little-endian field of a saved filter starts. The bits are followed by the SHA-1 of all before it. */
const AT = { version: 8, probes: 12, capacity: 16, errorRate: 24, size: 32, bits: 40 };
const CHECKSUM_SIZE = 20;
const MOST_BITS = 2 ** 32;
/** The filter is sized for a little under the stated rate, so that chance does not take it over. */
const MARGIN = 0.75;

/**
 * A store of fixed size. It never forgets a URL, but takes a stated share of new ones for seen.
 *
 * ```ts
 * const rule = uniqueUrls(new BloomFilter({ capacity: 10_000_000 }));
 * ```
 */
export class BloomFilter implements SeenStore {
  /** The most URLs that it will hold. Adding more is an error, since the rate would no longer hold. */
  readonly capacity: number;
  /** The share of new URLs that it may take for seen ones, when full. */
  readonly errorRate: number;
  #bits: Uint8Array;
  #probes: number;
  #size = 0;

  /** Makes an empty filter. */
  constructor({ capacity, errorRate = 0.0001 }: BloomOptions) {
    checkCount("capacity", capacity);
    if (!(errorRate > 0 && errorRate < 1)) throw invalid(`errorRate is between 0 and 1, not ${errorRate}`);
    const probes = -Math.log2(errorRate * MARGIN);
    const bits = Math.max((capacity * probes) / Math.LN2, 1024);
    if (bits > MOST_BITS) throw invalid("a Bloom filter has at most 512 MiB; lower capacity or raise errorRate");
    this.capacity = capacity;
    this.errorRate = errorRate;
    this.#bits = new Uint8Array(Math.ceil(bits / 8));
    this.#probes = Math.max(Math.round(probes), 1);
  }

  /** How many URLs it holds. */
  get size(): number {
    return this.#size;
  }

  /** The memory that it takes, however full it is. */
  get byteLength(): number {
    return this.#bits.length;
  }

  /** Whether the key was probably added before. */
  has(key: string): boolean {
    return this.#probe(key, false);
  }

  /** Remembers the key. */
  add(key: string): void {
    if (this.#size >= this.capacity && !this.has(key))
      throw new WarcError("limit", `the Bloom filter is full at ${this.capacity} URLs; give it a larger capacity`);
    if (!this.#probe(key, true)) this.#size++;
  }

  /** The filter as bytes that `load` reads, in any runtime. */
  save(): Uint8Array<ArrayBuffer> {
    const end = AT.bits + this.#bits.length;
    const bytes = new Uint8Array(end + CHECKSUM_SIZE);
    const view = new DataView(bytes.buffer);
    bytes.set(MAGIC);
    view.setUint32(AT.version, VERSION, true);
    view.setUint32(AT.probes, this.#probes, true);
    for (const field of ["capacity", "errorRate", "size"] as const) view.setFloat64(AT[field], this[field], true);
    bytes.set(this.#bits, AT.bits);
    bytes.set(hashOf("sha1", bytes.subarray(0, end)), end);
    return bytes;
  }

  /** Reads what `save` gave. Anything else is a `WarcError` with the code `bad-index`. */
  static load(bytes: Uint8Array): BloomFilter {
    const refuse = (reason: string) => new WarcError("bad-index", `the Bloom filter cannot be loaded: ${reason}`);
    if (!startsWith(bytes, MAGIC)) throw refuse("these bytes are not a saved filter");
    const end = bytes.length - CHECKSUM_SIZE;
    if (end <= AT.bits) throw refuse("it is cut short");
    const view = new DataView(bytes.buffer, bytes.byteOffset);
    const version = view.getUint32(AT.version, true);
    if (version !== VERSION) throw refuse(`its format is version ${version}, and this library reads ${VERSION}`);
    if (!startsWith(bytes, hashOf("sha1", bytes.subarray(0, end)), end)) throw refuse("it is damaged or cut short");
    const [capacity, errorRate, size] = [AT.capacity, AT.errorRate, AT.size].map((at) => view.getFloat64(at, true));
    const filter = new BloomFilter({ capacity, errorRate });
    filter.#bits = new Uint8Array(bytes.subarray(AT.bits, end));
    filter.#probes = view.getUint32(AT.probes, true);
    filter.#size = size;
    return filter;
  }

  /** Whether all of the key's bits were set. The step grows, so that keys with one half in common part ways. */
  #probe(key: string, sets: boolean): boolean {
    const bits = this.#bits;
    const scale = (bits.length * 8) / MOST_BITS;
    let [place, step] = hash64(key);
    let found = true;
    for (let probe = 0; probe < this.#probes && (found || sets); probe++) {
      const bit = (place * scale) >>> 0;
      const mask = 1 << (bit & 7);
      if (!(bits[bit >>> 3] & mask)) found = false;
      if (sets) bits[bit >>> 3] |= mask;
      place = (place + step) >>> 0;
      step = (Math.imul(step, 0x2c9277b5) + 0x9e3779b9) >>> 0;
    }
    return found;
  }
}
