import { KiB, MiB } from "../../platform/bytes.ts";
import type { Inflater } from "../../platform/kernel/inflater.ts";
import { inflateMember, WHOLE_MEMBER_LIMIT } from "./gzip-format.ts";

/** Gzip members in a row, inflated and checked, in a form that crosses between threads cheaply. */
export interface InflatedRun {
  /** For each member, where it ends in the input, the size of its content, and 1 if that is only its opening. */
  members: number[];
  /** The content of each large member, and last that of all the small ones. */
  buffers: Uint8Array[];
}

/** From this size on, a member gets memory of its own, which its record can then keep without a copy. */
export const LARGE_MEMBER = 8 * KiB;
const SMALL_TOTAL = MiB;
let staging: Uint8Array | undefined;

/** Takes the members that start before `end`. It stops at the first that is cut, damaged or very large, and when there is much content. */
export function inflateRun(
  inflater: Inflater,
  bytes: Uint8Array,
  end = bytes.length,
  memberAt = inflateMember,
): InflatedRun {
  const run: InflatedRun = { members: [], buffers: [] };
  const input = inflater.open(bytes, bytes.length);
  staging ??= new Uint8Array(SMALL_TOTAL + LARGE_MEMBER);
  let staged = 0;
  for (let at = 0, total = 0; at < end && total < WHOLE_MEMBER_LIMIT && staged < SMALL_TOTAL; ) {
    const member = memberAt(inflater, input, bytes, at);
    if (!member) break;
    const size = member.bytes.length;
    if (size >= LARGE_MEMBER) run.buffers.push(new Uint8Array(member.bytes));
    else {
      staging.set(member.bytes, staged);
      staged += size;
    }
    run.members.push(member.end, size, Number(member.state !== "ended"));
    at = member.end;
    total += size;
  }
  run.buffers.push(new Uint8Array(staging.subarray(0, staged)));
  return run;
}
