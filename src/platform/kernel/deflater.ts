import { concat } from "../bytes.ts";
import binary from "../kernel-deflater.generated.js";
import { instantiate } from "./instantiate.ts";
import { PACKED, PLAIN, PLAIN_SIZE } from "./layout.ts";

/** Raw deflate, valid only until the next call. Unless it `isLast`, it ends at a whole byte and more can follow. */
export type Deflater = (bytes: Uint8Array, level: number, isLast: boolean) => Uint8Array;

/** Undefined where WebAssembly cannot be compiled. */
export function kernelDeflater(): Deflater | undefined {
  const kernel = instantiate<{ deflate(size: number, level: number, isLast: boolean): number }>(binary);
  if (!kernel) return undefined;
  const deflatePart: Deflater = (bytes, level, isLast) => {
    kernel.bytes.set(bytes, PLAIN);
    return kernel.bytes.subarray(PACKED, PACKED + kernel.deflate(bytes.length, level, isLast));
  };
  return (bytes, level, isLast) => {
    if (bytes.length <= PLAIN_SIZE) return deflatePart(bytes, level, isLast);
    const parts: Uint8Array[] = [];
    for (let at = 0; at < bytes.length; at += PLAIN_SIZE)
      parts.push(
        deflatePart(bytes.subarray(at, at + PLAIN_SIZE), level, isLast && at + PLAIN_SIZE >= bytes.length).slice(),
      );
    return concat(parts);
  };
}
