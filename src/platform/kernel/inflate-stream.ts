import type { Inflater } from "./inflater.ts";

/** Buffered input that a decoder takes only its own bytes from. */
export interface DecoderInput {
  view(): Uint8Array;
  skip(count: number): void;
  /** Waits until `count` bytes are buffered; false if the input ends first. */
  fill(count: number): Promise<boolean>;
}

/**
 * Inflates one raw stream. Returns false if the input ends first, and throws on bad data. `onBytes` sees each part of
 * the output while that is still in the inflater, where a checksum is quickest.
 */
export async function* inflateStream(
  inflater: Inflater,
  input: DecoderInput,
  onBytes?: (bytes: Uint8Array) => void,
): AsyncGenerator<Uint8Array, boolean> {
  for (const step = inflater.resumable(); ; ) {
    const given = input.view();
    const { state, end, bytes, fault } = step(given);
    input.skip(end);
    onBytes?.(bytes);
    if (bytes.length) yield new Uint8Array(bytes);
    if (state === "bad") throw new Error(fault);
    if (state === "ended") return true;
    if (state === "cut" && !(await input.fill(given.length - end + 1))) return false;
  }
}
