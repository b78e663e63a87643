// When to ask a server again.

import { sleep } from "../async/iterate.ts";
import { messageOf, WarcError } from "../errors.ts";

const FIRST_BACK_OFF = 500;
const LONGEST_BACK_OFF = 30_000;
/** A server that asks for more patience than this is given up on. */
export const LONGEST_RETRY_AFTER = 10 * 60_000;

export function isWorthRetrying(status: number): boolean {
  return [408, 425, 429, 500, 502, 503, 504].includes(status);
}

/** The milliseconds to wait after some tries have failed. */
export function backOff(tries: number, first = FIRST_BACK_OFF): number {
  return Math.min(first * 2 ** (tries - 1), LONGEST_BACK_OFF);
}

/** `Retry-After`, which is a number of seconds or a date, in milliseconds from now. */
export function retryAfterOf(headers: Headers): number | undefined {
  const value = headers.get("retry-after") ?? "";
  const wait = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

/** Tries in a row before a read counts as failed. A server that says it is busy gets more. */
const ATTEMPTS = { usual: 4, busy: 7 };
const FIRST_WAIT = 50;

export const isBusy = (status: number) => status === 429 || status === 503;

class PassingStatus extends Error {
  readonly retryAfter: number | undefined;
  readonly isBusy: boolean;

  constructor({ status, headers }: Response) {
    super(`status ${status}`);
    this.retryAfter = retryAfterOf(headers);
    this.isBusy = isBusy(status);
  }
}

/** Throws, for `Retries`, if another try may improve on the status. */
export function throwIfPassing(response: Response): void {
  if (isWorthRetrying(response.status) || response.status >= 500) throw new PassingStatus(response);
}

/** The tries at reading one remote thing. */
export class Retries {
  readonly #name: string;
  #failures = 0;
  #waited = 0;

  constructor(name: string) {
    this.#name = name;
  }

  /** Waits until the next try is due, or throws if there is to be none. */
  async waitAfter(cause: unknown, signal?: AbortSignal, offset?: number): Promise<void> {
    const { retryAfter, isBusy } = cause as PassingStatus;
    this.#failures += Number(retryAfter === undefined);
    const usualWait = this.#failures > 1 ? backOff(this.#failures, FIRST_WAIT) : 0;
    const wait = retryAfter === undefined ? usualWait : Math.max(retryAfter, backOff(1));
    this.#waited += wait;
    if (this.#failures < (isBusy ? ATTEMPTS.busy : ATTEMPTS.usual) && this.#waited <= LONGEST_RETRY_AFTER)
      return sleep(wait, signal);
    const detail =
      messageOf((cause as Error).cause ?? cause) +
      (retryAfter ? `, and it asks for a wait of ${Math.round(retryAfter / 1000)} s` : "");
    throw new WarcError("source-failed", `${this.#name} could not be read: ${detail}`, { offset, cause });
  }
}
