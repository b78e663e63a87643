import { MiB } from "../platform/bytes.ts";

/** Bounds on hostile or broken input. Going past one is a `WarcError` with the code `limit`. */
export const limits = Object.freeze({
  /** Bytes in one WARC header or HTTP head. */
  headerSize: MiB,
  /** Fields in one WARC header or HTTP head. */
  fieldCount: 10_000,
  /** Content and transfer codings stacked on one body. */
  codings: 5,
  /** Bytes in a zstd window or dictionary. */
  zstdWindow: 128 * MiB,
  /** Bytes that `bytes()`, `text()` and `json()` return, unless they are given a `maxSize`. */
  bodySize: 256 * MiB,
  /** Bytes in one spooled block, unless `spool.limit` says otherwise. */
  spoolSize: 65_536 * MiB,
});

/** Blocks up to this size are held in memory. */
export const MEMORY_BLOCK = 16 * MiB;
/** The size of the steps in which large things move. */
export const CHUNK_SIZE = MiB;
/** A timer set for more milliseconds than this fires at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;
