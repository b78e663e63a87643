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
  /** How many redirects of that call came before. */
  hop: number;
  /** Its run answered repeats of a request from the archive, so one capture may stand for several calls. */
  once?: boolean;
}

export function newRunId(): string {
  return `${toTimestamp(new Date())}-${toHex(crypto.getRandomValues(new Uint8Array(4)))}`;
}

export function formatRunStamp({ run, call, hop, once }: RunStamp): string {
  return `${run} ${call}.${hop}${once ? " once" : ""}`;
}

export function runStampOf({ headers }: RecordHeader): RunStamp | undefined {
  const [, run, call, hop, once] = /^(\d{14}-\w+) (\d+)\.(\d+)( once)?$/.exec(headers.get(RUN_FIELD) ?? "") ?? [];
  return run ? { run, call: Number(call), hop: Number(hop), once: once !== undefined } : undefined;
}
