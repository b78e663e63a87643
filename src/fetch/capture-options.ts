import type { SecretOptions } from "../captures/secrets/redactor.ts";
import type { SpoolOptions } from "../io/bodies/spool.ts";
import { WarcError } from "../io/errors.ts";
import { LONGEST_TIMER } from "../io/limits.ts";
import { MiB } from "../platform/bytes.ts";
import type { DigestAlgorithm } from "../platform/hash.ts";

/** Options for capturing HTTP exchanges. */
export interface CaptureOptions extends SecretOptions {
  /** The most bytes of one body to store. A longer one is truncated, and fails for the caller. Default: 4 GiB. */
  maxBodySize?: number;
  /** The most milliseconds for one exchange, likewise. Default: 30 minutes. */
  timeout?: number;
  /** Default: `"sha1"`. */
  digest?: DigestAlgorithm;
  /** Where large bodies wait to be written. */
  spool?: SpoolOptions;
}

export const DEFAULT_MAX_BODY_SIZE = 4096 * MiB;
const DEFAULT_TIMEOUT = 30 * 60_000;

/** Calls `stop` when the time for one exchange is up. Returns the function that calls this off. */
export function startTimeout(
  stop: (reason: unknown) => void,
  { timeout = DEFAULT_TIMEOUT }: CaptureOptions,
): () => void {
  const expire = () => stop(new WarcError("timeout", `the exchange took more than ${timeout} ms`));
  const timer = setTimeout(expire, Math.min(timeout, LONGEST_TIMER));
  return () => clearTimeout(timer);
}
