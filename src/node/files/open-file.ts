import { Buffer } from "node:buffer";
import { closeSync, fstatSync, openSync, read, readSync, type Stats } from "node:fs";
import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { WarcError } from "../../io/errors.ts";
import { type RandomAccess, rangeSource } from "../../io/sources/source.ts";
import { isWebAddress } from "../../io/sources/under-base.ts";
import { urlSource } from "../../io/sources/url-source.ts";
import { KiB, plainView, startsWith } from "../../platform/bytes.ts";
import { bothNames } from "./archive-paths.ts";

/** Reads up to this size take less time than a trip to the thread pool. */
const BLOCKING_READ = 128 * KiB;
/** This much of a file's end tells a file that was appended to from one that was written anew. */
const FINGERPRINT = 256;

export function toPath(path: string | URL): string {
  return resolve(path instanceof URL ? fileURLToPath(path) : path);
}

function readBlocking(descriptor: number, start: number, end: number): Uint8Array {
  const bytes = plainView(Buffer.allocUnsafeSlow(end - start));
  return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
}

function readOnPool(descriptor: number, start: number, end: number): Promise<Uint8Array> {
  const bytes = plainView(Buffer.allocUnsafeSlow(end - start));
  return new Promise((resolve, reject) => {
    read(descriptor, bytes, 0, bytes.length, start, (error, count) =>
      error ? reject(error) : resolve(bytes.subarray(0, count)),
    );
  });
}

/**
 * A file as a source, as it is now. There is nothing to close: it is open only during a read. The file may grow, or
 * gain or lose the `.open` of a writer; any other change makes later reads fail with `source-changed`.
 *
 * ```ts
 * for await (const record of readWarc(await openFile("crawl.warc.gz"))) console.log(record.url);
 * ```
 */
export async function openFile(path: string | URL): Promise<RandomAccess> {
  const open = async (other: string) =>
    isWebAddress(other) ? urlSource(new URL(other)) : openFile(resolve(toPath(path), "..", other));
  return {
    ...openMovingFile(bothNames(toPath(path))),
    folder: async () => ({ ownName: basename(toPath(path)), open }),
  };
}

/** As `openFile`, for a file that may be renamed to any of `paths` meanwhile. It tells its time and name when opened. */
export function openMovingFile(paths: string[], size?: number): RandomAccess & { modified: number; path: string } {
  let current = 0;
  const open = (): number => {
    // It may be renamed once more between two tries.
    for (let tries = 1; ; tries++) {
      try {
        return openSync(paths[current], "r");
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
        if (tries === paths.length * 2 - 1) throw error;
        current = (current + 1) % paths.length;
      }
    }
  };
  let known: Stats;
  let end: number;
  let fingerprint: Uint8Array;
  const readFingerprint = (descriptor: number) => readBlocking(descriptor, Math.max(end - FINGERPRINT, 0), end);
  const first = open();
  try {
    known = fstatSync(first);
    if (!known.isFile()) {
      const advice = known.isDirectory() ? "a directory; use openArchive" : "not a regular file; read it as a stream";
      throw new WarcError("invalid-argument", `${paths[0]} is ${advice}`);
    }
    end = Math.min(size ?? known.size, known.size);
    fingerprint = readFingerprint(first);
  } finally {
    closeSync(first);
  }

  function isSame(descriptor: number): boolean {
    const now = fstatSync(descriptor);
    if (now.ino !== known.ino) return false;
    if (now.size === known.size && now.mtimeMs === known.mtimeMs) return true;
    if (now.size === known.size || !startsWith(readFingerprint(descriptor), fingerprint)) return false;
    known = now;
    return true;
  }

  const source = rangeSource(end, async (start, stop) => {
    const changed = (cause?: unknown) =>
      new WarcError("source-changed", `${paths[0]} has changed or gone since it was opened`, { offset: start, cause });
    let descriptor: number;
    try {
      descriptor = open();
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === "ENOENT" ? changed(error) : error;
    }
    try {
      if (!isSame(descriptor)) throw changed();
      const bytes =
        stop - start > BLOCKING_READ
          ? await readOnPool(descriptor, start, stop)
          : readBlocking(descriptor, start, stop);
      if (bytes.length < stop - start) throw changed();
      return bytes;
    } finally {
      closeSync(descriptor);
    }
  });
  return { ...source, modified: known.mtimeMs, path: paths[current] };
}
