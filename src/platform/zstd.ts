import { builtin } from "./builtins.ts";
import { plainView } from "./bytes.ts";
import { lazy } from "./lazy.ts";
import type { DecompressStream } from "./zstd-wasm.generated.js";

/** The part of `node:zlib` that Node has from 22.15 on. */
interface NativeZstd {
  zstdDecompressSync(frame: Uint8Array, options: object): Uint8Array;
  zstdCompressSync(bytes: Uint8Array, options: object): Uint8Array;
  constants: { ZSTD_c_compressionLevel: number; ZSTD_c_checksumFlag: number };
}

export interface ZstdDecoder {
  /** Decodes one whole frame that states its `size`, and checks its checksum. */
  decodeFrame(frame: Uint8Array, size: number): Uint8Array;
  /** A decoder for one frame in parts; `finish` checks the checksum. */
  openFrame(): Promise<DecompressStream>;
}

/** Some versions of Deno have these functions only as stubs that throw. */
const loadNative = lazy(async () => {
  const zlib = builtin("zlib") as unknown as NativeZstd | undefined;
  try {
    return zlib?.zstdCompressSync(new Uint8Array(1), {}) && zlib;
  } catch {
    return undefined;
  }
});

const loadWasm = lazy(() => import("./zstd-wasm.generated.js").then((module) => module.load().then(() => module)));

export async function loadZstdDecoder(dictionary?: Uint8Array): Promise<ZstdDecoder> {
  if (dictionary) {
    const { ZstdDictionary, ZstdDecompressStream, ContentChecksum } = await loadWasm();
    const prepared = new ZstdDictionary(dictionary);
    return {
      decodeFrame: (frame) => prepared.decompress(frame, ContentChecksum.Verify),
      openFrame: async () => ZstdDecompressStream.withPreparedDictionary(prepared, ContentChecksum.Verify),
    };
  }
  const openFrame = async () => {
    const { ZstdDecompressStream, ContentChecksum } = await loadWasm();
    return new ZstdDecompressStream(ContentChecksum.Verify);
  };
  const native = await loadNative();
  if (native) {
    const options = (size: number) => ({ chunkSize: size + 64, maxOutputLength: size + 1 });
    return { openFrame, decodeFrame: (frame, size) => plainView(native.zstdDecompressSync(frame, options(size))) };
  }
  const { decompress, ContentChecksum } = await loadWasm();
  return { openFrame, decodeFrame: (frame) => decompress(frame, ContentChecksum.Verify) };
}

/** One frame, with its content size and checksum. */
export async function encodeZstdFrame(bytes: Uint8Array, level = 3): Promise<Uint8Array> {
  const native = await loadNative();
  if (!native) return (await loadWasm()).compress(bytes, level, true);
  const { ZSTD_c_compressionLevel, ZSTD_c_checksumFlag } = native.constants;
  const params = { [ZSTD_c_compressionLevel]: level, [ZSTD_c_checksumFlag]: 1 };
  return plainView(native.zstdCompressSync(bytes, { params, pledgedSrcSize: bytes.length }));
}
