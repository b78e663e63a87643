import { md5 } from "@noble/hashes/legacy";
import { sha384, sha512 } from "@noble/hashes/sha2";
import { builtin } from "./builtins.ts";
import { createHash, type Hash } from "./hash.ts";

const portable = { md5, sha384, sha512 };

/** Any hash that archives use. Kept apart from `createHash` so that only verifying pays for the rare ones. */
export function createAnyHash(algorithm: string): Hash | undefined {
  if (algorithm === "sha1" || algorithm === "sha256") return createHash(algorithm);
  if (!Object.hasOwn(portable, algorithm)) return undefined;
  return builtin("crypto")?.createHash(algorithm) ?? portable[algorithm as keyof typeof portable].create();
}
