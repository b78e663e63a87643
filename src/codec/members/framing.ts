import type { ByteReader } from "../../io/sources/byte-reader.ts";
import type { Decoded } from "../../platform/kernel/inflater.ts";

/** How far some bytes hold up as a member. */
export interface Probe {
  state: "whole" | "cut" | "bad";
  used: number;
  /** The first of its content. */
  start: Uint8Array;
}

/** What differs between gzip members and zstd frames. */
export interface Framing {
  readonly compression: "gzip" | "zstd";
  readonly magic: Uint8Array;
  /** The most bytes that a member can hold in a row without changing them. */
  readonly verbatimLimit: number;
  /** The member that starts `bytes`, checked; undefined if it is cut, damaged or large. */
  whole(bytes: Uint8Array): Decoded | undefined;
  /** The member at the reader's position, of any size. Throws a `WarcError` at damage. */
  stream(reader: ByteReader): AsyncGenerator<Uint8Array>;
  /** Skips what may stand between members by the format's own rules. */
  skipFiller?(reader: ByteReader): Promise<void>;
  /** Tests whether `bytes` start with a member. */
  probe(bytes: Uint8Array): Promise<Probe>;
}
