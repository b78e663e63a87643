import { builtin } from "./builtins.ts";
import { lazy } from "./lazy.ts";
import { nativeZlib } from "./zlib-native.ts";

/** Buffered input that a decoder takes only its own bytes from. */
export interface DecoderInput {
  view(): Uint8Array;
  skip(count: number): void;
  /** Waits until `count` bytes are buffered; false if the input ends first. */
  fill(count: number): Promise<boolean>;
}

/** Adjacent gzip members, as guessed from their headers and trailers. */
export interface MemberRun {
  bytes: Uint8Array;
  /** Where each member ends in `bytes`. */
  ends: number[];
  /** What each member's trailer claims. */
  sizes: number[];
  total: number;
}

export interface Decoded {
  bytes: Uint8Array;
  /** How many bytes of input it took. */
  used: number;
}

export interface Zlib {
  /** Each member's content, checked; undefined when the guess was wrong or a member is damaged. */
  inflateRun(run: MemberRun, blocking: boolean): Promise<Uint8Array[] | undefined>;
  /** The raw deflate stream that starts `bytes`; undefined when it is cut, damaged or larger than `limit`. */
  inflateWhole(bytes: Uint8Array, limit: number): Decoded | undefined;
  /** Inflates one stream. Returns false if the input ended first, and throws on bad data. */
  inflateStream(input: DecoderInput, wrapper: "raw" | "zlib"): AsyncGenerator<Uint8Array, boolean>;
  /** A quicker way to inflate exactly one gzip member that has been checked before, where there is one. */
  inflateSoundMember?(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array>;
  /** A whole gzip member, or raw blocks that later ones continue ("part") or that end a stream ("last"). */
  deflate(bytes: Uint8Array, form: "gzip" | "part" | "last", level: number): Promise<Uint8Array>;
  /** Where it is quicker than `deflate`: one gzip member at the usual level, pushed in parts, one at a time. */
  openGzip?(): (bytes: Uint8Array, last: boolean) => Promise<Uint8Array>;
  crc32(bytes: Uint8Array, previous: number): number;
}

/** Native zlib where the runtime has it, and the portable one otherwise. */
export const loadZlib = lazy(async (): Promise<Zlib> => {
  const native = builtin("zlib");
  return native ? nativeZlib(native) : (await import("./zlib-portable.ts")).portableZlib;
});
