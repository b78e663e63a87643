// File operations that some systems need done in a special way.

import { closeSync, fsyncSync, lstatSync, openSync, readlinkSync, realpathSync, renameSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const codeOf = (error: unknown) => `${(error as NodeJS.ErrnoException).code}`;

/** Together about two and a half seconds. */
const RENAME_WAITS = [10, 20, 40, 80, 160, 320, 640, 1280];
const MOST_LINKS = 40;

/** Windows refuses a rename for as long as a virus scanner or an indexer has the file open. */
export function renamePatiently(from: string, to: string): void {
  for (let tries = 0; ; tries++) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      if (tries === RENAME_WAITS.length || !["EPERM", "EBUSY", "EACCES"].includes(codeOf(error))) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RENAME_WAITS[tries]);
    }
  }
}

/** Whether syncing failed only because this kind of file, or this file system, does not do it. */
export function cannotBeSynced(error: unknown): boolean {
  return ["EINVAL", "ENOTSUP", "EOPNOTSUPP", "ENOSYS", "EISDIR", "EPERM", "EACCES", "EBADF"].includes(codeOf(error));
}

/** Makes renames and removals in a directory last, where the system can. */
export function syncDirectory(directory: string): void {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(directory, "r");
    fsyncSync(descriptor);
  } catch (error) {
    if (!cannotBeSynced(error)) throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export const isLink = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === true;

/** Where a path leads through symbolic links, also if no file is there now. */
export function followLinks(given: string): string {
  let path = given;
  for (let count = 0; count < MOST_LINKS && isLink(path); count++)
    path = resolve(realpathSync(dirname(path)), readlinkSync(path));
  return path;
}

/** One spelling for all the paths that lead to a file. */
export function canonicalPath(path: string): string {
  const target = followLinks(path);
  return join(realpathSync(dirname(target)), basename(target));
}
