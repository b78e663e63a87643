// Which files are provably ours. Other programs use .lock, .part and .open too, and theirs are never touched.

import { existsSync, lstatSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readRecordAt } from "../../codec/read-at.ts";
import { toHex } from "../../codec/warc/digest.ts";
import { WarcError } from "../../io/errors.ts";
import { KiB, utf8 } from "../../platform/bytes.ts";
import { hashOf } from "../../platform/hash.ts";
import { indexPathOf, OPEN } from "./archive-paths.ts";
import { openFile } from "./open-file.ts";
import { attempt, isLive, type Owner, thisProcess } from "./processes.ts";

/** The content of a lock file. */
export interface LockOwner extends Owner {
  token: string;
}

const DRAFT = /^\..*\.warc-streams-(\d+)-([\da-f]{8})-([\da-f]{8})?-\w+\.part$/s;
const LARGEST_LOCK = KiB;

const shortHash = (text: string) => toHex(hashOf("sha256", utf8(text))).slice(0, 8);

/** A hidden name beside `path`, for a file that is not whole yet. It names this process. */
export function draftPathFor(path: string): string {
  const { pid, realm, started } = thisProcess();
  const owner = `${pid}-${shortHash(realm)}-${started ? shortHash(started) : ""}`;
  return join(
    dirname(path),
    `.${[...basename(path)].slice(0, 40).join("")}.warc-streams-${owner}-${crypto.randomUUID().slice(0, 8)}.part`,
  );
}

/** Removes the drafts of processes that have died. */
export function removeDeadDrafts(directory: string): void {
  // Tidying must not fail the work, as in a directory that cannot be listed or holds another user's draft.
  for (const name of attempt(() => readdirSync(directory)) ?? []) {
    const [, pid, realm, started] = DRAFT.exec(name) ?? [];
    const stats = pid ? lstatSync(join(directory, name), { throwIfNoEntry: false }) : undefined;
    if (stats?.isFile() && !isLive({ pid: Number(pid), realm, started }, stats.mtimeMs, shortHash))
      attempt(() => rmSync(join(directory, name)));
  }
}

export const lockPathOf = (path: string) => join(dirname(path), `.${basename(path)}.lock`);

/** The name that a file would guard, if it is a lock. */
export function lockedName(name: string): string | undefined {
  return /^\.(.+)\.lock$/s.exec(name)?.[1];
}

const hasJournal = (path: string) => existsSync(indexPathOf(path + OPEN));

/** Who has a lock of ours, and whether they still live. "foreign" for any other file, and undefined for none. */
export function inspectLock(lockPath: string): { token: string; isLive: boolean } | "foreign" | undefined {
  const stats = lstatSync(lockPath, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile() || stats.size > LARGEST_LOCK) return "foreign";
  let text: string;
  try {
    text = readFileSync(lockPath, "utf8");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "ENOENT" && code !== "EACCES") throw error;
    return code === "ENOENT" ? undefined : "foreign";
  }
  // A power cut can leave a lock without its content.
  if (!text && hasJournal(join(dirname(lockPath), lockedName(basename(lockPath)) ?? "")))
    return { token: "empty", isLive: Date.now() - stats.mtimeMs < 2000 };
  const owner: LockOwner | undefined = attempt(() => JSON.parse(text));
  if (!/^[\da-f]{12}$/.test(`${owner?.token}`) || typeof owner?.realm !== "string" || typeof owner.pid !== "number")
    return "foreign";
  return { token: owner.token, isLive: isLive(owner, stats.mtimeMs) };
}

export function hasOurLock(path: string): boolean {
  return typeof inspectLock(lockPathOf(path)) === "object";
}

/** Whether a writer of ours left `path` open. Its lock shows that, or its journal, or its warcinfo record. */
export async function isOurOpenFile(path: string): Promise<boolean> {
  if (hasOurLock(path) || hasJournal(path)) return true;
  try {
    const first = await readRecordAt(await openFile(path + OPEN), 0);
    const isOurInfo = first.type === "warcinfo" && first.headers.get("warc-filename") === basename(path);
    return isOurInfo && /^warc-streams\b/.test((await first.fields()).get("software") ?? "");
  } catch (error) {
    if (error instanceof WarcError || ["ENOENT", "EACCES"].includes(`${(error as NodeJS.ErrnoException).code}`))
      return false;
    throw error;
  }
}
