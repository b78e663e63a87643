import { builtin } from "./builtins.ts";
import type { Hash } from "./hash.ts";
import { portableHashes } from "./hash.ts";
import { lazy } from "./lazy.ts";

async function useWasmHashes(): Promise<void> {
  const { createSHA1, createSHA256 } = await import("./hash-engines.ts");
  for (const [name, engine] of [
    ["sha1", await createSHA1()],
    ["sha256", await createSHA256()],
  ] as const) {
    const initial = engine.init().save();
    const atOnce = (bytes: Uint8Array) => engine.init().update(bytes).digest("binary");
    portableHashes[name] = Object.assign(atOnce, {
      create(): Hash {
        // Hashes that run side by side share the engine, each with a state of its own.
        let state = initial;
        return {
          update(bytes) {
            state = engine.load(state).update(bytes).save();
          },
          digest: () => engine.load(state).digest("binary"),
        };
      },
    });
  }
}

/**
 * In a browser, makes hashing several times as quick from now on, if the page allows WebAssembly. Node and Deno have
 * `node:crypto`, but to ask for that would load it, which a reader seldom needs.
 */
export const speedUpHashes = lazy(async () => builtin("buffer") || useWasmHashes().catch(() => {}));
