import { toTimestamp } from "../codec/warc/dates.ts";
import { toHex } from "../codec/warc/digest.ts";
import type { RecordHeader } from "../codec/warc/stored.ts";

/** The WARC field that says which run made a capture, and when in that run. */
export const RUN_FIELD = "WARC-Run";

/** A capture's place in its run: the life of one writer. */
export interface RunStamp {
  /** The run's start as 14 digits, and a random part. */
  run: string;
  /** The number of the call to `fetch`. Dates cannot order calls of one millisecond, and files have them as they ended. */
  call: number;
  /** How many redirects of that call came before. Those of a POST count also where the client follows them by itself. */
  hop: number;
  /**
   * Why a run that fetches only what is missing has fetched this, though it may have had an answer. "fresh": the
   * request asked for that. "also": it is for other secrets, or a POST's result, and replaces nothing.
   */
  reason?: "fresh" | "also";
}

export function newRunId(): string {
  return `${toTimestamp(new Date())}-${toHex(crypto.getRandomValues(new Uint8Array(4)))}`;
}

export function formatRunStamp({ run, call, hop, reason }: RunStamp): string {
  return `${run} ${call}.${hop}${reason ? ` ${reason}` : ""}`;
}

export function runStampOf({ headers }: RecordHeader): RunStamp | undefined {
  const [, run, call, hop, reason] =
    /^(\d{14}-\w+) (\d+)\.(\d+)(?: (fresh|also))?$/.exec(headers.get(RUN_FIELD) ?? "") ?? [];
  return run ? { run, call: Number(call), hop: Number(hop), reason: reason as RunStamp["reason"] } : undefined;
}
