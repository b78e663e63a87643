// The build packs @structured-world/structured-zstd and its WebAssembly into one module,
// so that it needs no file beside it and no Node import, under any bundler or none.
export interface DecompressStream {
  push(chunk: Uint8Array): Uint8Array;
  finish(): Uint8Array;
  free(): void;
}

export class ZstdDictionary {
  constructor(bytes: Uint8Array);
  decompress(frame: Uint8Array, checksum: number): Uint8Array;
}

export const ZstdDecompressStream: {
  new (checksum: number): DecompressStream;
  withPreparedDictionary(dictionary: ZstdDictionary, checksum: number): DecompressStream;
};

export const ContentChecksum: { Verify: number };
export function compress(bytes: Uint8Array, level: number, checksum: boolean): Uint8Array;
export function decompress(frame: Uint8Array, checksum: number): Uint8Array;
export function load(): Promise<unknown>;
