// Whose failure an error is. All of it goes by codes, since messages differ among runtimes and versions.
//
// The archive's: a write, or a temporary file. Later fetches and `close` reject.
// One URL's: all else, also a response that no record can be built from. Only its caller is told.

import { WarcError } from "../io/errors.ts";

/** Whether a body could not be kept for a fault of this machine, rather than for its own size. */
export function isMachineFailure(error: unknown): boolean {
  return error instanceof WarcError && error.code === "spool" && error.cause !== undefined;
}

/** A network error, in the shape that `fetch` gives one. */
export function fetchFailure(cause: unknown): TypeError {
  return new TypeError(`fetch failed: ${cause instanceof Error ? cause.message : cause}`, { cause });
}

/** The other side let go too early. Node gives that this code too. */
export class Disconnected extends Error {
  readonly code = "ECONNRESET";
}

const PASSING_CODES =
  /^(timeout|bad-coding|E(CONN(RESET|REFUSED|ABORTED)|TIMEDOUT|PIPE|AI_AGAIN|NOTFOUND|(HOST|NET)(UNREACH|DOWN)|ADDRNOTAVAIL|[MN]FILE)|UND_ERR_(SOCKET|\w+_TIMEOUT))$/;

/** Whether another try at the URL could help. */
export function isPassingError(error: unknown): boolean {
  const { code, cause } = (error ?? {}) as { code?: unknown; cause?: unknown };
  return typeof code === "string" ? PASSING_CODES.test(code) : cause !== undefined && isPassingError(cause);
}
