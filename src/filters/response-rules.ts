import { isResponse, mimeTypeOf } from "../captures/capture.ts";
import { itemsOf, mimeTest, statusTest } from "../captures/selectors.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { DateInit } from "../codec/warc/dates.ts";
import { statedDigits, toTimestamp } from "../codec/warc/dates.ts";
import { invalid, type Rule } from "./rule.ts";

/** Keeps captures with one of these statuses, such as `"2xx,403"`. A resource counts as 200, as it does in replay. */
export function byStatus(...statuses: (string | number)[]): Rule {
  const isWanted = statusTest(statuses);
  return {
    name: "status",
    checkCapture({ main }) {
      const status = main.type === "resource" ? 200 : main.http?.status;
      if (status === undefined) return main.type === "revisit" ? undefined : "no status";
      return isWanted(status) ? undefined : `status ${status}`;
    },
  };
}

/** Keeps captures with one of these MIME types, such as `"text/html,image/*"`, and revisits that state none. */
export function byMime(...types: string[]): Rule {
  const isWanted = mimeTest(types);
  return {
    name: "mime",
    checkCapture({ main }) {
      const type = mimeTypeOf(main);
      if (!type) return main.type === "revisit" ? undefined : "no MIME type";
      return isWanted(type) ? undefined : `MIME type ${type}`;
    },
  };
}

const RECORD_TYPE = /^(response|resource|revisit|request|metadata|conversion|continuation|warcinfo)$/;

/** The listed record types, if all of them are of records that come with a response, such as requests. */
export function partTypesIn(lists: string[]): string[] | undefined {
  const types = itemsOf(lists, RECORD_TYPE, "a record type such as response, resource or revisit");
  return types.some((type) => isResponse({ type })) ? undefined : types;
}

/**
 * Keeps captures whose main record has one of these types. A response still brings its request and metadata. A list
 * with only such parts, as `"request"`, keeps the captures that have one.
 */
export function byType(...types: string[]): Rule {
  const hasOnlyParts = partTypesIn(types) !== undefined;
  const wanted = itemsOf(types, RECORD_TYPE, "a record type");
  return {
    name: "type",
    checkCapture: ({ main, records }) =>
      (hasOnlyParts ? records : [main]).some(({ type }) => wanted.includes(type)) ? undefined : `a ${main.type} record`,
  };
}

/** Bounds on a size in bytes. Both are inclusive. */
export interface SizeRange {
  /** Default: 0. */
  min?: number;
  /** Default: no limit. */
  max?: number;
}

function bodySize(record: WarcRecord): number | undefined {
  const isElsewhere = record.type === "revisit" || record.headers.has("warc-segment-number");
  if (!isElsewhere) return record.payload.stored.size;
  return record.http?.status === 304 ? undefined : record.http?.headers.integer("content-length");
}

/** Keeps captures by the size of their body as stored. A revisit or a segmented record goes by its `Content-Length`. */
export function bySize({ min = 0, max = Infinity }: SizeRange): Rule {
  if (!(min >= 0 && max >= min)) throw invalid(`no size is between ${min} and ${max}`);
  return {
    name: "size",
    checkCapture({ main }) {
      const size = bodySize(main);
      return size === undefined || (size >= min && size <= max) ? undefined : `${size} bytes`;
    },
  };
}

/** Bounds on a time, to the second. Both are inclusive. */
export interface DateRange {
  /** The earliest time. */
  from?: DateInit;
  /** The latest time: `"2024"` reaches to the end of that year. */
  to?: DateInit;
}

/** Keeps captures by their `WARC-Date`. */
export function byDate({ from, to }: DateRange): Rule {
  const [earliest, latest] = [from, to].map((bound) => (bound === undefined ? "" : statedDigits(bound)));
  const isLate = (timestamp: string) => timestamp.slice(0, latest.length) > latest;
  if (isLate(earliest.padEnd(latest.length, "0"))) throw invalid(`no time is between ${from} and ${to}`);
  return {
    name: "date",
    checkCapture({ main: { date } }) {
      if (Number.isNaN(date.getTime())) return "no date";
      const timestamp = toTimestamp(date);
      return timestamp < earliest || isLate(timestamp) ? `captured at ${date.toISOString()}` : undefined;
    },
  };
}
