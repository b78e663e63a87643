import type { DeflateRaw, ZlibOptions } from "node:zlib";
import { concat, KiB, plainView } from "./bytes.ts";
import type { Zlib } from "./zlib.ts";

/** Below this, a trip to the thread pool costs more than the work. */
const INLINE_LIMIT = 2 * KiB;
const OUTPUT_BUFFER = 128 * KiB;
/** Engines that wait for reuse, for each form and level. */
const IDLE_LIMIT = 32;

/** Compresses on an engine that flushes every write, and leaves it ready for the next. */
function compressOn(engine: DeflateRaw, bytes: Uint8Array): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    const parts: Uint8Array[] = [];
    const collect = (part: Uint8Array) => parts.push(part);
    engine.on("data", collect).on("error", reject);
    engine.write(bytes, (error) => {
      if (error) return reject(error);
      while (engine.read());
      engine.off("data", collect).off("error", reject).reset();
      resolve(parts.length === 1 ? plainView(parts[0]) : concat(parts));
    });
  });
}

export function nativeDeflate(zlib: typeof import("node:zlib"), isInline: () => boolean): Zlib["deflate"] {
  // A new engine for each record would cost a second trip to the pool, and keep the garbage collector busy.
  const idle = new Map<string, DeflateRaw[]>();
  return async (bytes, form, level) => {
    const flush = form === "part" ? zlib.constants.Z_SYNC_FLUSH : zlib.constants.Z_FINISH;
    const options: ZlibOptions = {
      level,
      memLevel: 9,
      flush,
      finishFlush: flush,
      chunkSize: bytes.length + (bytes.length >> 8) + 64,
    };
    // Clearing full-size tables takes longer than compressing a small record.
    if (bytes.length < INLINE_LIMIT) Object.assign(options, { windowBits: 12, memLevel: 5 });
    if (bytes.length < INLINE_LIMIT || level === 0 || isInline()) {
      return plainView((form === "gzip" ? zlib.gzipSync : zlib.deflateRawSync)(bytes, options));
    }
    const engines = idle.get(form + level) ?? [];
    idle.set(form + level, engines);
    const engine =
      engines.pop() ??
      ((form === "gzip" ? zlib.createGzip : zlib.createDeflateRaw) as typeof zlib.createDeflateRaw)({
        ...options,
        chunkSize: OUTPUT_BUFFER,
      });
    const output = await compressOn(engine, bytes);
    if (engines.length < IDLE_LIMIT) engines.push(engine);
    else engine.destroy();
    return output;
  };
}
