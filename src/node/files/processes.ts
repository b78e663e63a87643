// Lock libraries for Node tell a dead owner only by a time-out. A crashed writer must be found at once, and one that is
// merely stopped or slow must be left alone, so our locks and drafts name their process.

import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";

export interface Owner {
  /** The processes whose IDs mean the same as `pid`. */
  realm: string;
  pid: number;
  /** Tells the process from a later one with its ID. Only systems with a /proc have it. */
  started?: string;
}

/** An owner touches its file at least this often. */
export const HEARTBEAT = 20_000;
const SILENCE = 5 * 60_000;

export function attempt<Value>(read: () => Value): Value | undefined {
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

export function thisProcess(): Owner {
  const realm = `${hostname()} ${attempt(() => readlinkSync("/proc/self/ns/pid")) ?? ""}`;
  return { realm, pid: process.pid, started: startOf(process.pid) };
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** Whether the owner of a file that was last touched at `touched` lives. `spell` is how the file holds each text. */
export function isLive({ realm, pid, started }: Owner, touched: number, spell = (text: string) => text): boolean {
  const hasHeartbeat = Date.now() - touched < SILENCE;
  if (realm !== spell(thisProcess().realm)) return hasHeartbeat;
  const now = startOf(pid);
  // With no start time, the ID may be another process's by now.
  return now && started ? spell(now) === started : hasHeartbeat && exists(pid);
}
