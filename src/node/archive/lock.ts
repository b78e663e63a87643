import { linkSync, readFileSync, readlinkSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { clearInterval, setInterval } from "node:timers";
import { WarcError } from "../../io/errors.ts";

// Lock libraries for Node tell a dead owner only by a time-out. A crashed writer must be found at once, and one that is
// merely stopped or slow must be left alone, so these locks name their process.

interface Owner {
  token: string;
  /** The processes whose IDs mean the same as `pid`. */
  realm: string;
  pid: number;
  /** Tells the process from a later one with its ID. */
  started?: string;
}

const HEARTBEAT = 20_000;
/** An owner on another machine or in another container can be judged only by its heartbeat. */
const SILENCE = 5 * 60_000;

function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Where there is a /proc: this boot and the start time of a process, or "ended" for one that only awaits its parent. */
function startOf(pid: number): string | undefined {
  const fields = attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8"))
    ?.replace(/^.*\) /s, "")
    .split(" ");
  if (fields?.[0] === "Z" || fields?.[0] === "X") return "ended";
  return fields && `${attempt(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim())} ${fields[19]}`;
}

const ownRealm = () => `${hostname()} ${attempt(() => readlinkSync("/proc/self/ns/pid")) ?? ""}`;

function isRunning({ pid, started }: Owner): boolean {
  const now = startOf(pid);
  if (now && started) return now === started;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** Who has the lock, and whether they still live. Undefined if nobody has it. */
function inspect(path: string): { token: string; isLive: boolean } | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  const text = stats && attempt(() => readFileSync(path, "utf8"));
  if (!stats) return undefined;
  // Only a power cut leaves a lock without its content.
  if (text === "") return { token: "empty", isLive: Date.now() - stats.mtimeMs < 2000 };
  const owner: Owner | undefined = attempt(() => JSON.parse(text ?? ""));
  return {
    token: `${owner?.token}`.replace(/\W/g, ""),
    isLive: owner?.realm === ownRealm() ? isRunning(owner) : Date.now() - stats.mtimeMs < SILENCE,
  };
}

function create(path: string, owner: Owner): boolean {
  const draft = `${path}.${owner.token}.part`;
  try {
    writeFileSync(draft, JSON.stringify(owner));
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

function take(path: string, owner: Owner): boolean {
  while (!create(path, owner)) {
    const held = inspect(path);
    if (held?.isLive) return false;
    if (!held) continue;
    // The right to replace a dead owner is itself a lock, so that only one of several successors does.
    const succession = `${path}.${held.token}`;
    if (!take(succession, owner)) return false;
    if (inspect(path)?.token === held.token) {
      renameSync(succession, path);
      break;
    }
    rmSync(succession, { force: true });
  }
  return true;
}

const lockPathOf = (path: string) => join(dirname(path), `.${basename(path)}.lock`);

/** The name that a lock file guards, or undefined for any other file. */
export function lockedName(name: string): string | undefined {
  return /^\.(.+)\.lock$/.exec(name)?.[1];
}

export function isLocked(path: string): boolean {
  return inspect(lockPathOf(path))?.isLive === true;
}

/** The sole right to a path, among processes. */
export class Lock {
  readonly #path: string;
  readonly #token: string;
  readonly #timer = setInterval(() => attempt(() => this.confirm()), HEARTBEAT / 2).unref();
  #confirmed = Date.now();

  private constructor(path: string, token: string) {
    this.#path = path;
    this.#token = token;
  }

  /** Takes the lock, also from a dead owner. Undefined if a live one has it. */
  static acquire(path: string): Lock | undefined {
    const owner = {
      token: crypto.randomUUID().slice(-12),
      realm: ownRealm(),
      pid: process.pid,
      started: startOf(process.pid),
    };
    return take(lockPathOf(path), owner) ? new Lock(lockPathOf(path), owner.token) : undefined;
  }

  /** Throws if the lock was taken over while this process was suspended. It is cheap to call before every write. */
  confirm(): void {
    const now = new Date();
    if (now.getTime() - this.#confirmed < HEARTBEAT) return;
    if (inspect(this.#path)?.token !== this.#token)
      throw new WarcError("locked", `${this.#path} was taken over by another process`);
    utimesSync(this.#path, now, now);
    this.#confirmed = now.getTime();
  }

  release(): void {
    clearInterval(this.#timer);
    if (inspect(this.#path)?.token === this.#token) rmSync(this.#path, { force: true });
  }
}

/** As `Lock.acquire`, but a live owner is an error that says `what` it is doing. */
export function takeLock(path: string, what: string): Lock {
  const lock = Lock.acquire(path);
  if (!lock) throw new WarcError("locked", `another process is ${what}`);
  return lock;
}
