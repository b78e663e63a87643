// What the kernel and its fallback both offer for inflating.

/** How far a call has come. */
export interface Inflated {
  /** "full": there is more output to come from this input. "cut": the input has run out. */
  state: "ended" | "full" | "cut" | "bad";
  /** Where in the input it has stopped. */
  end: number;
  /** The output, valid only until the inflater's next call. */
  bytes: Uint8Array;
  /** For "bad": what is wrong. */
  fault?: string;
}

/** Bytes that must not change while they are in use. */
export interface DeflateInput {
  /** Inflates the raw stream at `start`. Once there are `limit` bytes, it may stop as "full". */
  inflate(start: number, limit: number): Inflated;
  /** Where a little-endian word of four bytes first lies between `start` and `end`, or -1. */
  find(word: number, start: number, end: number): number;
}

export interface Inflater {
  /** Whether helper threads can do the same work. */
  readonly isKernel: boolean;
  /** `expectedUse` is about how many of the bytes will be looked at. */
  open(bytes: Uint8Array, expectedUse?: number): DeflateInput;
  /** Begins a raw stream. Each call is given the input from the last one's `end` on, and gives bounded output. */
  resumable(): (input: Uint8Array) => Inflated;
  crc32(bytes: Uint8Array, previous?: number): number;
}

/** A decoded member. */
export interface Decoded {
  bytes: Uint8Array;
  /** How many bytes of input it took. */
  used: number;
}
