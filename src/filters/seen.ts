import { utf8 } from "../platform/bytes.ts";
import { hashOf } from "../platform/hash.ts";
import { WarcError } from "../streams/errors.ts";
import { toHex } from "../warc/digest.ts";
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
  return { has: (key) => counts.get(hash64(key)) > 0, add: (key) => counts.increase(hash64(key)) };
}

/** The part of a Keyv instance that `keyvStore` uses. */
export interface KeyvLike {
  /** Gives undefined for a key that is not there. */
  get(key: string): Promise<unknown>;
  /** Gives false if the value could not be stored. */
  set(key: string, value: number): Promise<unknown>;
}

/** A store in any Keyv instance, such as one on disk or in Redis. Its keys are the SHA-256 of each URL. */
export function keyvStore(keyv: KeyvLike): SeenStore {
  // Some back ends take only short keys.
  const shortened = (key: string) => toHex(hashOf("sha256", utf8(key)));
  return {
    has: async (key) => (await keyv.get(shortened(key))) !== undefined,
    async add(key) {
      // Keyv only emits its back end's errors, and every URL would then pass for new.
      if ((await keyv.set(shortened(key), 1)) === false)
        throw new WarcError("source-failed", 'the Keyv store did not take a seen URL; its "error" event says why');
    },
  };
}
