import { closeSync, fsync, openSync, writeSync } from "node:fs";
import { promisify } from "node:util";
import { toPath } from "./open-file.ts";
import { cannotBeSynced } from "./system-calls.ts";

/** Options for `createFile`. */
export interface CreateFileOptions {
  /** Replace a file that exists. Without this, that is an error. */
  overwrite?: boolean;
}

/** Writes all of `bytes`. It blocks, since the system only copies them, which is quicker than a trip to the pool. */
export function writeFully(descriptor: number, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length; ) done += writeSync(descriptor, bytes, done, bytes.length - done);
}

export async function syncAndClose(descriptor: number): Promise<void> {
  try {
    await promisify(fsync)(descriptor);
  } catch (error) {
    // Pipes and terminals cannot be synced.
    if (!cannotBeSynced(error)) throw error;
  } finally {
    closeSync(descriptor);
  }
}

/**
 * A new file as a stream. A write is done only when the system has the bytes, and both closing and aborting keep them
 * and sync the file.
 *
 * ```ts
 * const writer = new WarcWriter(createFile("out.warc.gz"));
 * ```
 */
export function createFile(path: string | URL, options: CreateFileOptions = {}): WritableStream<Uint8Array> {
  const descriptor = openSync(toPath(path), options.overwrite ? "w" : "wx");
  const finish = () => syncAndClose(descriptor);
  return new WritableStream({
    write(bytes) {
      try {
        writeFully(descriptor, bytes);
      } catch (error) {
        closeSync(descriptor);
        throw error;
      }
    },
    close: finish,
    abort: finish,
  });
}
