import {
  closeSync,
  existsSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  linkSync,
  openSync,
  rmSync,
  type Stats,
  statSync,
  utimesSync,
} from "node:fs";
import { dirname } from "node:path";
import { clearInterval, setInterval } from "node:timers";
import { syncAndClose, writeFully } from "./create-file.ts";
import { draftPathFor, removeDeadDrafts } from "./ownership.ts";
import { attempt, HEARTBEAT } from "./processes.ts";
import { followLinks, renamePatiently } from "./system-calls.ts";

/** Files being written, for a process that is told to stop to remove. */
export const unfinishedFiles = new Set<string>();

export function existsError(path: string): Error {
  return Object.assign(new Error(`${path} exists already`), { code: "EEXIST", path });
}

export function publish(draft: string, path: string, overwrite: boolean): void {
  try {
    // Unlike renaming, linking fails if the name has been taken meanwhile.
    if (!overwrite) {
      linkSync(draft, path);
      return;
    }
  } catch {
    // Some file systems have no links.
    if (existsSync(path)) throw existsError(path);
  }
  renamePatiently(draft, path);
}

/** The directories that this process has cleared of dead drafts. */
const tidied = new Set<string>();

/** Gives a new file the owner and mode of another, so that it is no more public. */
export function copyAccess(descriptor: number, { uid, gid, mode }: Stats): void {
  // Only root can give a file away, and some file systems have neither owners nor modes.
  attempt(() => fchownSync(descriptor, process.getuid?.() === 0 ? uid : -1, gid));
  attempt(() => fchmodSync(descriptor, mode & (fstatSync(descriptor).gid === gid ? 0o777 : 0o707)));
}

/**
 * Writes a file under a hidden name, and gives it its own only when it is whole and on disk. It gets the owner and mode
 * of the file at `model`, if there is one; a "private" one is for its owner alone.
 */
export async function writeWholeFile(
  given: string,
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  overwrite: boolean,
  model: { path: string } | "private" = { path: given },
): Promise<void> {
  const path = followLinks(given);
  if (!overwrite && existsSync(path)) throw existsError(given);
  if (!tidied.has(dirname(path))) removeDeadDrafts(dirname(path));
  tidied.add(dirname(path));
  const isPrivate = model === "private";
  const access = isPrivate ? undefined : statSync(model.path, { throwIfNoEntry: false });
  const draft = draftPathFor(path);
  let descriptor: number;
  try {
    descriptor = openSync(draft, "wx", access || isPrivate ? 0o600 : undefined);
  } catch (error) {
    throw Object.assign(error as Error, { path: dirname(path) });
  }
  unfinishedFiles.add(draft);
  const heartbeat = setInterval(() => attempt(() => utimesSync(draft, new Date(), new Date())), HEARTBEAT).unref();
  try {
    try {
      if (access) copyAccess(descriptor, access);
      for await (const chunk of chunks) writeFully(descriptor, chunk);
    } catch (error) {
      closeSync(descriptor);
      throw error;
    }
    await syncAndClose(descriptor);
    publish(draft, path, overwrite);
  } finally {
    clearInterval(heartbeat);
    rmSync(draft, { force: true });
    unfinishedFiles.delete(draft);
  }
}
