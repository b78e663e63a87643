import { toHex } from "../codec/warc/digest.ts";
import { WarcError } from "../io/errors.ts";
import { utf8 } from "../platform/bytes.ts";
import { hashOf } from "../platform/hash.ts";
import { HashCounts, hash64 } from "./hashes.ts";

/** Where `uniqueUrls` remembers what it has seen. A `Set` of strings will do. */
export interface SeenStore {
  /** Whether the key was added before. */
  has(key: string): boolean | Promise<boolean>;
  /** Remembers the key. A promise that it returns is awaited. */
  add(key: string): unknown;
}

/** A store in memory that keeps a 64-bit hash of each URL, in 16 to 32 bytes. */
export function memoryStore(): SeenStore {
  const counts = new HashCounts();
  // A key is added right after it is asked about.
  let lastKey = "";
  let lastHash = hash64(lastKey);
  function hashed(key: string) {
    if (key !== lastKey) lastHash = hash64(key);
    lastKey = key;
    return lastHash;
  }
  return { has: (key) => counts.get(hashed(key)) > 0, add: (key) => counts.increase(hashed(key)) };
}

/** The part of a Keyv instance that `keyvStore` uses. */
export interface KeyvLike {
  /** Gives undefined for a key that is not there. */
  get(key: string): Promise<unknown>;
  /** Stores a value. */
  set(key: string, value: number): Promise<unknown>;
}

/** A store in any Keyv instance, such as one on disk or in Redis. Its keys are the SHA-256 of each URL. */
export function keyvStore(keyv: KeyvLike): SeenStore {
  // Some back ends take only short keys.
  const shortened = (key: string) => toHex(hashOf("sha256", utf8(key)));
  const has = async (key: string) => (await keyv.get(shortened(key))) !== undefined;
  return {
    has,
    async add(key) {
      await keyv.set(shortened(key), 1);
      // Keyv only emits its back end's errors, and every URL would then pass for new.
      if (!(await has(key)))
        throw new WarcError("source-failed", 'the Keyv store did not take a seen URL; its "error" event says why');
    },
  };
}
