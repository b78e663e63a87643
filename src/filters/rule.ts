import type { Capture } from "../captures/capture.ts";
import { quote, WarcError } from "../io/errors.ts";
import type { Target } from "./target.ts";

/**
 * A rule's answer. A string is the reason to drop, and undefined is a pass. A function is a pass too: it is called if
 * every other rule passes, so that a rule counts only what is kept.
 */
export type Verdict = string | undefined | (() => unknown);

/** One test of URLs or captures. Any object of this shape will do. */
export interface Rule {
  /** What reports call the rule. */
  readonly name: string;
  /** Says whether the target is kept whatever the other rules say. */
  keeps?(target: Target): boolean;
  /** Judges a request, before it is sent or once it is stored. */
  checkUrl?(target: Target): Verdict | Promise<Verdict>;
  /** Judges what came back. */
  checkCapture?(capture: Capture): Verdict | Promise<Verdict>;
}

/** Something that a rule refused. */
export interface Drop {
  /** The rule's name. */
  readonly rule: string;
  /** Why, for people. */
  readonly reason: string;
  /** The URL, without any user name or password. It is empty for a record that has none. */
  readonly url: string;
}

export function invalid(reason: string): WarcError {
  return new WarcError("invalid-argument", reason);
}

export function checkCount(what: string, count: number): void {
  if (!Number.isSafeInteger(count) || count < 1)
    throw invalid(`${what} is a whole number of 1 or more, not ${quote(`${count}`)}`);
}
