import { builtin } from "./builtins.ts";

export const KiB = 1024;
export const MiB = 1024 * KiB;
export const CR = 13;
export const LF = 10;
export const CRLF = Uint8Array.of(CR, LF);
export const NO_BYTES: Uint8Array<ArrayBuffer> = new Uint8Array(0);

const encoder = new TextEncoder();
const NodeBuffer = builtin("buffer")?.Buffer;

export function utf8(text: string): Uint8Array<ArrayBuffer> {
  return encoder.encode(text);
}

/** Bytes as a string with one character for each byte. */
export function toByteString(bytes: Uint8Array): string {
  if (NodeBuffer) return NodeBuffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
  let text = "";
  for (let at = 0; at < bytes.length; at += 8 * KiB) {
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 8 * KiB));
  }
  return text;
}

export function fromByteString(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length);
  // V8 keeps the smallest arrays in its heap until their `buffer` is asked for.
  if (NodeBuffer && text.length > 64) NodeBuffer.from(bytes.buffer).write(text, "latin1");
  else for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** A true `Uint8Array` over the same memory: a Buffer's `slice` does not copy, and its `subarray` is slow. */
export function plainView(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** The parts, joined in new memory. */
export function concat(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  if (parts.length === 1) return new Uint8Array(parts[0]);
  const size = parts.reduce((sum, part) => sum + part.length, 0);
  // Every byte is about to be set, so a large buffer need not be cleared first.
  const joined =
    NodeBuffer && size > 4 * KiB ? new Uint8Array(NodeBuffer.allocUnsafeSlow(size).buffer) : new Uint8Array(size);
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

export function startsWith(bytes: Uint8Array, prefix: Uint8Array, at = 0): boolean {
  if (at < 0 || at + prefix.length > bytes.length) return false;
  for (let index = 0; index < prefix.length; index++) {
    if (bytes[at + index] !== prefix[index]) return false;
  }
  return true;
}

/** Where `needle` next occurs, or -1. */
export function find(bytes: Uint8Array, needle: Uint8Array, from = 0): number {
  if (NodeBuffer) return NodeBuffer.prototype.indexOf.call(bytes, needle, from);
  let at = bytes.indexOf(needle[0], from);
  while (at >= 0 && !startsWith(bytes, needle, at)) at = bytes.indexOf(needle[0], at + 1);
  return at;
}

/** A little-endian unsigned integer of `size` bytes. */
export function readUint(bytes: Uint8Array, at: number, size: number): number {
  let value = 0;
  for (let index = size - 1; index >= 0; index--) value = value * 256 + bytes[at + index];
  return value;
}

/** The reverse of `concat`, without a copy. */
export function split(bytes: Uint8Array, sizes: number[]): Uint8Array[] {
  let end = 0;
  return sizes.map((size) => {
    end += size;
    return bytes.subarray(end - size, end);
  });
}

/** A record that is kept holds on to at most this much of its neighbours. */
const SLAB = 16 * KiB;
let slab = NO_BYTES;
let slabUsed = 0;

/** As `concat`, for bytes that no user gets. Small ones share memory, since an `ArrayBuffer` takes a microsecond to make. */
export function concatPrivately(parts: readonly Uint8Array[]): Uint8Array {
  let size = 0;
  for (const part of parts) size += part.length;
  if (size > SLAB / 8) return concat(parts);
  if (slabUsed + size > slab.length) [slab, slabUsed] = [new Uint8Array(SLAB), 0];
  for (const part of parts) {
    slab.set(part, slabUsed);
    slabUsed += part.length;
  }
  return slab.subarray(slabUsed - size, slabUsed);
}

export function fromHex(hex: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(hex.length / 2);
  for (let at = 0; at < bytes.length; at++) bytes[at] = Number.parseInt(hex.slice(2 * at, 2 * at + 2), 16);
  return bytes;
}
