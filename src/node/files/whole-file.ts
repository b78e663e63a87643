import { closeSync, existsSync, linkSync, openSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { syncAndClose, writeFully } from "./create-file.ts";

/** Files being written, for a process that is told to stop to remove. */
export const unfinishedFiles = new Set<string>();

function existsError(path: string): Error {
  return Object.assign(new Error(`${path} exists already`), { code: "EEXIST", path });
}

function publish(temporary: string, path: string, overwrite: boolean): void {
  try {
    // Unlike renaming, linking fails if the name has been taken meanwhile.
    if (!overwrite) {
      linkSync(temporary, path);
      return;
    }
  } catch {
    // Some file systems have no links.
    if (existsSync(path)) throw existsError(path);
  }
  renameSync(temporary, path);
}

/** Writes a file under a hidden name, and gives it its own only when it is whole and on disk. */
export async function writeWholeFile(
  path: string,
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  overwrite: boolean,
): Promise<void> {
  if (!overwrite && existsSync(path)) throw existsError(path);
  const temporary = join(
    dirname(path),
    `.${basename(path)}.${process.pid}-${Math.random().toString(36).slice(2, 8)}.part`,
  );
  let descriptor: number;
  try {
    descriptor = openSync(temporary, "wx");
  } catch (error) {
    throw Object.assign(error as Error, { path: dirname(path) });
  }
  unfinishedFiles.add(temporary);
  try {
    try {
      for await (const chunk of chunks) writeFully(descriptor, chunk);
    } catch (error) {
      closeSync(descriptor);
      throw error;
    }
    await syncAndClose(descriptor);
    publish(temporary, path, overwrite);
  } finally {
    rmSync(temporary, { force: true });
    unfinishedFiles.delete(temporary);
  }
}
