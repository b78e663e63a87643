import { concat, KiB, plainView } from "../../platform/bytes.ts";
import { iterateStream } from "../async/iterate.ts";
import { Block } from "../bodies/block.ts";
import { Body } from "../bodies/body.ts";
import { WarcError } from "../errors.ts";
import { CHUNK_SIZE } from "../limits.ts";
import { urlSource } from "./url-source.ts";

/** Bytes that can be read from any offset, any number of times. It holds nothing open between reads. */
export interface RandomAccess {
  /** The total number of bytes. */
  size(): Promise<number>;
  /** The bytes from `start` up to `end`, or up to the end of the data if that comes first. */
  chunks(start: number, end?: number): AsyncIterable<Uint8Array>;
  /** True once it is known that only reading from the start works. */
  readonly sequentialOnly?: boolean;
  /** Where it lies among other files, as an index of shards must know. Files and URLs have it. */
  folder?(): Promise<Folder>;
}

/** The folder that a source is in. */
export interface Folder {
  /** The source's own name there. */
  readonly ownName: string;
  /** Opens a file by its path from the folder, or by its URL. */
  open(path: string): Promise<RandomAccess>;
}

/** A source that can be read by offset. `await openFile(path)` gives a {@link RandomAccess}. */
export type SeekableSource = Uint8Array | ArrayBuffer | Blob | URL | Block | RandomAccess;

/** Anything that holds or yields the bytes of an archive. */
export type Source = SeekableSource | Response | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

export function toBytes(chunk: unknown): Uint8Array {
  if (ArrayBuffer.isView(chunk)) return plainView(chunk);
  if (chunk instanceof ArrayBuffer) return new Uint8Array(chunk);
  throw new WarcError("invalid-argument", `expected bytes, but got a value of type ${typeof chunk}`);
}

/** Random access over a function that reads one range. Reads start small, then grow and run one ahead. */
export function rangeSource(size: number, read: (start: number, end: number) => Promise<Uint8Array>): RandomAccess {
  return {
    size: async () => size,
    async *chunks(start, wanted) {
      const end = Math.min(wanted ?? size, size);
      let step = wanted === undefined ? 32 * KiB : CHUNK_SIZE;
      let at = start;
      const readNext = () => {
        if (at >= end) return undefined;
        const from = at;
        at = Math.min(at + step, end);
        step = Math.min(step * 4, CHUNK_SIZE);
        return read(from, at);
      };
      for (let next = readNext(), count = 0; next; count++) {
        const chunk = await next;
        // The first chunk is often all that is wanted.
        next = count > 0 ? readNext() : undefined;
        next?.catch(() => {});
        yield chunk;
        next ??= readNext();
      }
    },
  };
}

export function blobSource(blob: Blob): RandomAccess {
  return rangeSource(blob.size, async (start, end) => {
    try {
      return new Uint8Array(await blob.slice(start, end).arrayBuffer());
    } catch (cause) {
      const reason = "the file has changed or gone since it was opened";
      throw new WarcError("source-changed", reason, { offset: start, cause });
    }
  });
}

function randomAccessOf(source: Source): RandomAccess | undefined {
  if (ArrayBuffer.isView(source) || source instanceof ArrayBuffer) {
    const bytes = toBytes(source);
    return rangeSource(bytes.length, async (start, end) => bytes.subarray(start, end));
  }
  if (source instanceof Blob) return blobSource(source);
  if (source instanceof URL) return urlSource(source);
  if (typeof source !== "object" || source === null) {
    const hint = typeof source === "string" ? "; pass `await openFile(path)` or `new URL(address)`" : "";
    throw new WarcError("invalid-argument", `a source cannot be of type ${typeof source}${hint}`);
  }
  if (source instanceof Body) return source instanceof Block ? source.randomAccess() : undefined;
  return "chunks" in source && "size" in source ? source : undefined;
}

/** Gives any seekable source the one interface. Reuse the result, so that a URL's changes are noticed. */
export function toRandomAccess(source: SeekableSource): RandomAccess {
  const access = randomAccessOf(source);
  if (access) return access;
  throw new WarcError("invalid-argument", "reading by offset needs bytes, a Blob, a URL or `await openFile(path)`");
}

/** The bytes of a range, in one piece. It is shorter than asked where the data ends. */
export async function readRange(source: RandomAccess, start: number, end: number): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  for await (const chunk of source.chunks(start, end)) parts.push(chunk);
  return parts.length === 1 ? parts[0] : concat(parts);
}

/** A part of a source, with offsets that count from `offset`. */
export function sliceSource(source: RandomAccess, offset: number, size: number): RandomAccess {
  return {
    size: async () => size,
    chunks: (start, end = size) => source.chunks(offset + Math.min(start, size), offset + Math.min(end, size)),
  };
}

type Flowing = Response | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

export function chunksOf(source: Flowing): AsyncIterable<Uint8Array> {
  if ("getReader" in source) return iterateStream(source);
  if (Symbol.asyncIterator in source) return source;
  if (!("bodyUsed" in source)) {
    const hint = "then" in source ? " (this is a promise: await it)" : "";
    throw new WarcError("invalid-argument", `expected bytes, a Blob, a Response, a stream or a URL${hint}`);
  }
  if (!source.ok) {
    source.body?.cancel().catch(() => {});
    throw new WarcError("source-failed", `the server answered with status ${source.status}, not with an archive`);
  }
  return iterateStream(source.body ?? new Blob().stream());
}

/** Opens a source for one pass, and gives its random access where it has any. */
export function openSource(source: Source): { chunks: AsyncIterable<Uint8Array>; access?: RandomAccess } {
  const access = randomAccessOf(source);
  return { access, chunks: access ? access.chunks(0) : chunksOf(source as Flowing) };
}
