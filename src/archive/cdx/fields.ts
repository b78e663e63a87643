// The fields that `warcio index` and cdxj-indexer can be asked for.

import type { WarcRecord } from "../../codec/record/record.ts";

/** cdxj-indexer's short names. */
const SHORT_NAMES = new Map([
  ["warc-target-uri", "url"],
  ["http:status", "status"],
  ["warc-payload-digest", "digest"],
  ["req.http:referer", "referrer"],
  ["req.http:method", "method"],
  ["record-digest", "recordDigest"],
]);

export const USUAL_FIELDS = ["url", "mime", "status", "digest", "length", "offset", "filename"];

/** The name that a field has in a CDXJ line. */
export const shortName = (name: string) => SHORT_NAMES.get(name) ?? name;
export const longName = (name: string) => [...SHORT_NAMES].find(([, short]) => short === name)?.[0] ?? name;

/** A field by its long name, in lower case. */
export function fieldOf(record: WarcRecord, name: string, request?: WarcRecord): string | number | undefined {
  if (name === "offset" || name === "length") return record[name];
  if (name === "warc-target-uri") return record.url;
  if (name === "http:status") return record.http?.status;
  if (name === "req.http:method") return request?.http?.method;
  if (name.startsWith("req.http:")) return request?.http?.headers.get(name.slice("req.http:".length));
  return name.startsWith("http:") ? record.http?.headers.get(name.slice("http:".length)) : record.headers.get(name);
}

export const needsRequests = (fields: string[] = []) => fields.some((name) => /^req\./i.test(longName(name)));
