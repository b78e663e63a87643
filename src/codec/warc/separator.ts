import type { Warning } from "../../io/errors.ts";
import { plural } from "../../io/errors.ts";
import { CR, LF, startsWith } from "../../platform/bytes.ts";
import { WARC_MAGIC } from "../members/magic.ts";
import type { PieceWindow } from "./window.ts";

export const SEPARATOR = Uint8Array.of(CR, LF, CR, LF);
export const ARC_SEPARATOR = Uint8Array.of(LF);

/** What lies between a block and whatever comes next. */
export interface Gap {
  /** Its bytes: blank ones, and the stray ones among them. */
  size: number;
  stray: number;
  /** Whether it opens with the separator that the format asks for. */
  separated: boolean;
  /** Whether a record or the end follows. If not, something unknown does. */
  closed: boolean;
}

/** Whether the standard separator lies `ahead`, and then either the member's end or, within it, the next record. */
export function endsCleanly(window: PieceWindow, ahead: number): boolean {
  const end = ahead + SEPARATOR.length;
  if (end > window.size || !startsWith(window.bytes, SEPARATOR, window.start + ahead)) return false;
  if (window.memberAt(end - 1)?.to === window.position + end) return true;
  return end + WARC_MAGIC.length <= window.size && startsWith(window.bytes, WARC_MAGIC, window.start + end);
}

export const CLEAN_GAP: Gap = { size: SEPARATOR.length, stray: 0, separated: true, closed: true };
export const CLEAN_ARC_GAP: Gap = { ...CLEAN_GAP, size: ARC_SEPARATOR.length };

export function strayWarning(count: number, where: string): Warning {
  return {
    code: "stray-bytes",
    message: `there ${count === 1 ? "is" : "are"} ${plural(count, "stray byte")} ${where}`,
  };
}
