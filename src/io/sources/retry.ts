// When to ask a server again.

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
