import { KiB, startsWith } from "../../platform/bytes.ts";
import type { Inflater } from "../../platform/kernel/inflater.ts";
import { inflateMember } from "../members/gzip-format.ts";
import type { InflatedRun } from "../members/inflate-run.ts";
import { inflateRun, LARGE_MEMBER } from "../members/inflate-run.ts";
import { SEPARATOR } from "../warc/separator.ts";

/** Both heads of nearly every record lie within this. */
const OPENING = 2 * KiB;

/** As `inflateRun`, which checks every byte, but gives only the opening of a large member that ends as a record does. */
export function headsRun(inflater: Inflater, bytes: Uint8Array): InflatedRun {
  return inflateRun(inflater, bytes, bytes.length, (_, input, __, start) => {
    const member = inflateMember(inflater, input, bytes, start);
    if (!member || member.bytes.length < LARGE_MEMBER) return member;
    if (!startsWith(member.bytes, SEPARATOR, member.bytes.length - SEPARATOR.length)) return member;
    return { state: "full", end: member.end, bytes: member.bytes.subarray(0, OPENING) };
  });
}
