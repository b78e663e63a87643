import { KiB, startsWith, toByteString } from "../../platform/bytes.ts";
import { WARC_MAGIC } from "./magic.ts";

const RECORD_START = /^\s*(?:WARC\/\d|[a-z][a-z\d+.-]*:[^\n]* \d{8,28} [^\n]*\d\r?\n)/i;

/** Whether uncompressed bytes open with a WARC or an ARC record. */
export function startsRecord(bytes: Uint8Array): boolean {
  return startsWith(bytes, WARC_MAGIC) || RECORD_START.test(toByteString(bytes.subarray(0, 4 * KiB)));
}
