/** Why a {@link WarcError} was raised. Codes are stable; messages are not. */
export type WarcErrorCode =
  // Damage to an archive
  | "not-archive"
  | "truncated"
  | "bad-gzip"
  | "bad-zstd"
  | "bad-header"
  | "bad-length"
  | "stray-bytes"
  | "bad-segment"
  | "limit"
  // One body cannot be decoded
  | "bad-chunk"
  | "bad-coding"
  | "unknown-coding"
  | "unknown-charset"
  // The source or the machine
  | "bad-offset"
  | "unsplittable"
  | "source-changed"
  | "source-failed"
  | "range-unsupported"
  | "spool"
  // Indexes and replay
  | "bad-index"
  | "bad-wacz"
  | "not-archived"
  | "missing-original"
  // Capture
  | "timeout"
  | "locked"
  // The caller
  | "invalid-field"
  | "invalid-argument"
  | "incomplete"
  | "released"
  | "closed";

/**
 * The one error class of the library.
 *
 * ```ts
 * if (error instanceof WarcError && error.code === "truncated") console.error(`cut at ${error.offset}`);
 * ```
 */
export class WarcError extends Error {
  /** Always `"WarcError"`. */
  override readonly name = "WarcError";
  /** The cause, as a stable code. */
  readonly code: WarcErrorCode;
  /** Where in the source the record or member at fault starts, when there is such a place. */
  readonly offset: number | undefined;
  /** The message without its offset. */
  readonly reason: string;

  /** The offset, when given, is added to the message. */
  constructor(code: WarcErrorCode, reason: string, options: { offset?: number; cause?: unknown } = {}) {
    super(options.offset === undefined ? reason : `${reason} (at offset ${options.offset})`, options);
    this.code = code;
    this.offset = options.offset;
    this.reason = reason;
  }
}

/** The kinds of quirk that a record can report. */
export type WarningCode =
  | "old-version"
  | "bare-lf"
  | "folded-line"
  | "malformed-line"
  | "not-utf8"
  | "bracketed-uri"
  | "separator"
  | "stray-bytes"
  | "length-corrected"
  | "shared-member"
  | "segment"
  | "arc-header"
  | "no-http-head"
  | "http-head"
  | "http-length"
  | "interim-response"
  | "not-chunked"
  | "sloppy-chunks"
  | "not-encoded"
  | "unfinished-coding"
  | "spare-crlf";

/** A quirk that lost nothing. */
export interface Warning {
  /** The kind of quirk. */
  readonly code: WarningCode;
  /** What was found, for people. */
  readonly message: string;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Text from an archive or a user, made short and safe to put in a message. */
export function quote(text: string, limit = 80): string {
  return JSON.stringify(text.length > limit ? `${text.slice(0, limit)}…` : text).replace(
    /[\x7f-\x9f]/g,
    (character) => `\\u00${character.charCodeAt(0).toString(16)}`,
  );
}

/** The same error, saying which of several files it is about. */
export function inFile(name: string, error: WarcError): WarcError {
  return name ? new WarcError(error.code, `${name}: ${error.reason}`, { offset: error.offset, cause: error }) : error;
}

const UNDECODABLE: WarcErrorCode[] = ["bad-chunk", "bad-coding", "unknown-coding", "limit"];

/** Whether one body's own content is at fault, rather than its archive or the machine. */
export function isUndecodable(error: unknown): error is WarcError {
  return error instanceof WarcError && UNDECODABLE.includes(error.code);
}

/** Whether the source could not be read, which says nothing of what it holds. */
export function isSourceFailure(error: unknown): boolean {
  return !(error instanceof WarcError) || error.code.startsWith("source-") || error.code === "range-unsupported";
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
