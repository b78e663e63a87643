import { quote, WarcError } from "../../io/errors.ts";
import type { RecordHeader } from "./stored.ts";

const ISO_8601 = /^(\d{4}(?:-\d\d){1,2})(?:[T ](\d\d:[\d:.]+) ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?$/i;
const DIGITS = /^\d{4}((\d\d){0,5}|\d{13})$/;
/** The end of a date as HTTP, e-mail or `Date.toString` writes it. */
const NAMED_ZONE = / (GMT|UTC?|[ECMP][SD]T|(?:GMT)?[+-]\d\d:?\d\d)( \(.*\))?$/;
const WARC_DATE = /^\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:\d\d(?:\.\d{1,9})?Z$/;

/** A time: a `Date`, ISO 8601 text, or the digits `YYYYMMDDhhmmss` as far as they are wanted. Text is in UTC. */
export type DateInit = Date | string;

/** Reads the digits `YYYYMMDDhhmmssSSS` of ARC and CDX files, as UTC. They may stop after any part. */
export function parseTimestamp(digits: string): Date {
  const full = digits + "00000101000000000".slice(digits.length);
  return parseDate(full.replace(/^(....)(..)(..)(..)(..)(..)(...).*/, "$1-$2-$3T$4:$5:$6.$7Z"));
}

export function toTimestamp(date: Date): string {
  return Number.isNaN(date.getTime()) ? "00000101000000" : date.toISOString().replace(/\D/g, "").slice(0, 14);
}

/** `Date` turns 30 February into a day in March. */
function dayExists(day: string): boolean {
  return !(Number(day.slice(8)) > 28) || new Date(day).getUTCDate() === Number(day.slice(8));
}

/** Reads a time the same way on every machine: with no zone it is UTC. What is ambiguous gives an invalid `Date`. */
export function parseDate(text: string): Date {
  if (WARC_DATE.test(text) && dayExists(text.slice(0, 10))) return new Date(text);
  const [, day, time, zone = "Z"] = ISO_8601.exec(text) ?? [];
  const offset = /^[+-]/.test(zone) ? zone.padEnd(5, "0") : "Z";
  if (day) return new Date(dayExists(day) ? (time ? `${day}T${time}${offset}` : day) : Number.NaN);
  if (DIGITS.test(text)) return parseTimestamp(text);
  if (!NAMED_ZONE.test(text) || !/(^\d{4}\/|[a-z]{3}).*\d:\d/i.test(text)) return new Date(Number.NaN);
  const dayOfMonth = new Date(text.replace(NAMED_ZONE, " GMT")).getUTCDate();
  return new Date(new RegExp(`(^|[ /-])0?${dayOfMonth}[ ,-]`).test(text) ? text : Number.NaN);
}

export function toDate(given: DateInit): Date {
  const date = given instanceof Date ? given : parseDate(`${given}`.trim());
  if (!Number.isNaN(date.getTime())) return date;
  throw new WarcError(
    "invalid-argument",
    `${quote(`${given}`.trim())} is not a time; write it as 2024-05-31, 2024-05-31T12:00:00Z or 20240531120000`,
  );
}

/** A time as WARC fields have it. Text that is in that form already keeps its precision. */
export function toWarcDate(given: DateInit): string {
  const date = typeof given === "string" ? parseDate(given.trim()) : new Date(given);
  if (!(date.getUTCFullYear() >= 0 && date.getUTCFullYear() <= 9999))
    throw new WarcError("invalid-field", `${quote(`${given}`)} is not a date; write it as 2024-05-31T12:00:00Z`);
  return typeof given === "string" && WARC_DATE.test(given) ? given : date.toISOString();
}

/** A record's date as the 14 digits of an index. */
export function timestampOf(record: RecordHeader): string {
  const date = record.headers.get("warc-date") ?? "";
  if (!WARC_DATE.test(date)) return toTimestamp(record.date);
  return (
    date.slice(0, 4) +
    date.slice(5, 7) +
    date.slice(8, 10) +
    date.slice(11, 13) +
    date.slice(14, 16) +
    date.slice(17, 19)
  );
}

/** The timestamp's digits, as far as `given` states them. */
export function statedDigits(given: DateInit): string {
  const digits = toTimestamp(toDate(given));
  return typeof given === "string" && /^[\d-]+$/.test(given)
    ? digits.slice(0, given.replaceAll("-", "").length)
    : digits;
}
