import { fromHex } from "../bytes.ts";

/** A module's functions and memory. Undefined where WebAssembly, or its vectors, cannot be compiled. */
export function instantiate<Functions>(hex: string): (Functions & { bytes: Uint8Array }) | undefined {
  try {
    // At a few kilobytes, compiling at once is quicker than a trip to another thread.
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(fromHex(hex)));
    return { ...(exports as Functions), bytes: new Uint8Array((exports.memory as WebAssembly.Memory).buffer) };
  } catch {
    return undefined;
  }
}
