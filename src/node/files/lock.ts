import { linkSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { clearInterval, setInterval } from "node:timers";
import { WarcError } from "../../io/errors.ts";
import type { LockOwner } from "./ownership.ts";
import { draftPathFor, inspectLock, lockPathOf } from "./ownership.ts";
import { attempt, HEARTBEAT, thisProcess } from "./processes.ts";
import { renamePatiently } from "./system-calls.ts";

function create(path: string, owner: LockOwner): boolean {
  const draft = draftPathFor(path);
  try {
    // Flushed, since after a power cut only its content would show that the lock is ours.
    writeFileSync(draft, JSON.stringify(owner), { flush: true });
    // Linking makes the lock appear with its content. Some file systems have no links.
    if (attempt(() => linkSync(draft, path) ?? true) === undefined)
      writeFileSync(path, JSON.stringify(owner), { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

function tokenAt(lockPath: string): string | undefined {
  const held = inspectLock(lockPath);
  return held === "foreign" ? undefined : held?.token;
}

function take(path: string, owner: LockOwner): boolean {
  while (!create(path, owner)) {
    const held = inspectLock(path);
    if (held === "foreign" || held?.isLive) return false;
    if (!held) continue;
    // The right to replace a dead owner is itself a lock, so that only one of several successors does.
    const succession = `${path}.${held.token}`;
    if (!take(succession, owner)) return false;
    if (tokenAt(path) === held.token) {
      renamePatiently(succession, path);
      break;
    }
    rmSync(succession, { force: true });
  }
  return true;
}

export function isLocked(path: string): boolean {
  const held = inspectLock(lockPathOf(path));
  return held !== "foreign" && held?.isLive === true;
}

/** The sole right to a path, among processes. */
export class Lock {
  readonly #path: string;
  readonly #token: string;
  readonly #timer = setInterval(() => attempt(() => this.confirm()), HEARTBEAT / 2).unref();
  #confirmed = Date.now();
  /** It is released with this one. */
  #companion?: Lock;

  private constructor(path: string, token: string) {
    this.#path = path;
    this.#token = token;
  }

  /** Takes the lock, also from a dead owner. Undefined if a live one has it. */
  static acquire(path: string): Lock | undefined {
    const owner = { token: crypto.randomUUID().slice(-12), ...thisProcess() };
    return take(lockPathOf(path), owner) ? new Lock(lockPathOf(path), owner.token) : undefined;
  }

  /** Also takes the lock on a file under its other names. Hard links share no directory, so that is kept in the temporary one. */
  coverHardLinks(file: string): void {
    const { nlink, dev, ino } = statSync(file, { bigint: true });
    if (nlink > 1)
      this.#companion = takeLock(join(tmpdir(), `warc-streams-${dev}-${ino}`), `writing to ${file} under another name`);
  }

  /** Throws if the lock was taken over while this process was suspended. It is cheap to call before every write. */
  confirm(): void {
    const now = new Date();
    if (now.getTime() - this.#confirmed < HEARTBEAT) return;
    if (tokenAt(this.#path) !== this.#token)
      throw new WarcError("locked", `${this.#path} was taken over by another process`);
    utimesSync(this.#path, now, now);
    this.#confirmed = now.getTime();
  }

  release(): void {
    clearInterval(this.#timer);
    this.#companion?.release();
    if (tokenAt(this.#path) === this.#token) rmSync(this.#path, { force: true });
  }
}

/** As `Lock.acquire`, but a live owner is an error that says `what` it is doing. */
export function takeLock(path: string, what: string): Lock {
  const lock = Lock.acquire(path);
  if (lock) return lock;
  const isForeign = inspectLock(lockPathOf(path)) === "foreign";
  throw new WarcError(
    "locked",
    isForeign ? `${lockPathOf(path)} is in the way, and seems to be another program's` : `another process is ${what}`,
  );
}
