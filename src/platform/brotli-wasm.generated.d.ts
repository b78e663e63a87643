// The build packs brotli-wasm and its WebAssembly into one module, as it does for zstd.
export interface Step {
  code: number;
  buf: Uint8Array;
  input_offset: number;
  free(): void;
}

export class DecompressStream {
  decompress(input: Uint8Array, outputSize: number): Step;
  free(): void;
}

export class CompressStream {
  constructor(quality: number);
  /** No input ends the stream. */
  compress(input: Uint8Array | undefined, outputSize: number): Step;
  free(): void;
}

export const BrotliStreamResultCode: { ResultSuccess: number; NeedsMoreInput: number; NeedsMoreOutput: number };
export function load(): Promise<unknown>;
