import { isCredential } from "../captures/secrets.ts";
import { withoutUserInfo } from "../captures/urls/sent-url.ts";
import type { SpoolOptions } from "../io/bodies/spool.ts";
import { WarcError } from "../io/errors.ts";
import { LONGEST_TIMER } from "../io/limits.ts";
import { MiB } from "../platform/bytes.ts";
import type { DigestAlgorithm } from "../platform/hash.ts";

/** Options for capturing HTTP exchanges. */
export interface CaptureOptions {
  /** The most bytes of one body to store. A longer one is truncated, and fails for the caller. Default: 4 GiB. */
  maxBodySize?: number;
  /** The most milliseconds for one exchange, likewise. Default: 30 minutes. */
  timeout?: number;
  /** Stores the request's credentials too: all of them, or the headers named. Default: none. */
  keepCredentials?: boolean | string[];
  /** More headers to leave out, of requests and responses alike. */
  redact?: (string | RegExp)[];
  /** Default: `"sha1"`. */
  digest?: DigestAlgorithm;
  /** Where large bodies wait to be written. */
  spool?: SpoolOptions;
}

export const DEFAULT_MAX_BODY_SIZE = 4096 * MiB;
const DEFAULT_TIMEOUT = 30 * 60_000;

/** Aborts `controller` when the time for one exchange is up. Returns the function that calls this off. */
export function startTimeout(controller: AbortController, { timeout = DEFAULT_TIMEOUT }: CaptureOptions): () => void {
  const expire = () => controller.abort(new WarcError("timeout", `the exchange took more than ${timeout} ms`));
  const timer = setTimeout(expire, Math.min(timeout, LONGEST_TIMER));
  return () => clearTimeout(timer);
}

function matches(patterns: (string | RegExp)[], name: string): boolean {
  return patterns.some((pattern) =>
    typeof pattern === "string" ? pattern.toLowerCase() === name : name.search(pattern) >= 0,
  );
}

export function storedUrl(url: string, { keepCredentials }: CaptureOptions): string {
  return keepCredentials === true ? url : withoutUserInfo(url);
}

/** Leaves out the header lines that must not be stored, and gives the WARC field that says which they were. */
export function redactLines(lines: string[], isRequest: boolean, options: CaptureOptions) {
  const { keepCredentials = false, redact = [] } = options;
  const hidden = new Set<string>();
  const kept = lines.flatMap((line) => {
    const name = line.slice(0, line.indexOf(":")).trim().toLowerCase();
    const mayStay = keepCredentials === true || (keepCredentials !== false && matches(keepCredentials, name));
    if (matches(redact, name) || (isRequest && !mayStay && isCredential(name))) {
      hidden.add(name);
      return [];
    }
    return isRequest && name === "referer" ? line.replace(/[a-z]+:\/\/\S+/i, (url) => storedUrl(url, options)) : line;
  });
  return { lines: kept, field: { "WARC-Redacted": hidden.size ? [...hidden].join(", ") : undefined } };
}
