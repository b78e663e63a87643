import { sha1 } from "@noble/hashes/legacy";
import { sha256 } from "@noble/hashes/sha2";
import { builtin } from "./builtins.ts";
import { fromByteString } from "./bytes.ts";

/** The digest algorithms that the library writes. */
export type DigestAlgorithm = "sha1" | "sha256";

export interface Hash {
  update(bytes: Uint8Array): unknown;
  digest(): Uint8Array;
}

/** Records are made at once, so these must need no loading. `hash-wasm.ts` puts quicker ones here when it can. */
export const portableHashes: Record<DigestAlgorithm, { (bytes: Uint8Array): Uint8Array; create(): Hash }> = {
  sha1,
  sha256,
};
let nodeCrypto: typeof import("node:crypto") | undefined;

export function createHash(algorithm: DigestAlgorithm): Hash {
  nodeCrypto ??= builtin("crypto");
  return nodeCrypto?.createHash(algorithm) ?? portableHashes[algorithm].create();
}

export function hashOf(algorithm: DigestAlgorithm, bytes: Uint8Array): Uint8Array {
  nodeCrypto ??= builtin("crypto");
  // One call, and a string in place of a Buffer, halve the time for a small record.
  if (nodeCrypto) return fromByteString(nodeCrypto.hash(algorithm, bytes, "binary"));
  return portableHashes[algorithm](bytes);
}
