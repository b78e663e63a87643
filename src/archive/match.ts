import { isResponse, methodOf, sentBody } from "../captures/capture.ts";
import { boundaryOf, postQuery, postUrl } from "../captures/urls/post-query.ts";
import { sentUrl } from "../captures/urls/sent-url.ts";
import { keyOf } from "../captures/urls/surt.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { parseTimestamp } from "../codec/warc/dates.ts";
import { KiB, startsWith, toByteString } from "../platform/bytes.ts";
import type { Catalog, CatalogFile, Located } from "./catalog.ts";
import type { Requests } from "./requests.ts";

/** A request to find the answer to. */
export interface Wanted {
  url: string;
  method: string;
  headers: Headers;
  body: Uint8Array;
  /** The time to be nearest to, in milliseconds. Undefined asks for the latest. */
  at: number | undefined;
  /** Whether another scheme, or a host with or without `www`, will do. */
  loose?: boolean;
}

/** Index times are whole seconds, so entries this close to the best may still beat it. */
const SECOND = 1000;
const END_OF_TIME = 2 ** 50;

const withoutOrigin = (url: string) => url.replace(/^https?:\/\/(www\d*\.)?/, "");

export function isConditional(headers: Headers): boolean {
  return headers.has("if-none-match") || headers.has("if-modified-since");
}

/** Whether a stored request has this body. Forms are equal whatever boundary each was given. */
async function hasBody(request: WarcRecord, body: Uint8Array, contentType: string): Promise<boolean> {
  const { bytes: stored, hasMore, error } = await sentBody(request).start(64 * KiB + body.length * 2);
  if (hasMore || error) return false;
  const [theirs, ours] = [request.http?.headers.get("content-type") ?? "", contentType].map(boundaryOf);
  if (theirs && ours) return toByteString(stored).replaceAll(theirs, "") === toByteString(body).replaceAll(ours, "");
  return stored.length === body.length && startsWith(stored, body);
}

async function answers(record: WarcRecord, located: Located, wanted: Wanted, requests: Requests): Promise<boolean> {
  if (!isResponse(record)) return false;
  const isPartial = record.http?.status === 206;
  if (wanted.method === "GET" && located.knowsMethods && !isPartial) return true;
  const request = await requests.of(record, located.file);
  if (!request) return (located.entry.method?.toUpperCase() ?? "GET") === wanted.method && !isPartial;
  if (methodOf(request) !== wanted.method) return false;
  if (isPartial && request.http?.headers.get("range") !== wanted.headers.get("range")) return false;
  return wanted.method === "GET" || hasBody(request, wanted.body, wanted.headers.get("content-type") ?? "");
}

/** A record, and the file that it is in. */
export interface Match {
  record: WarcRecord;
  file: CatalogFile;
}

async function nearest(
  catalog: Catalog,
  requests: Requests,
  candidates: Located[],
  wanted: Wanted,
): Promise<Match | undefined> {
  const distance = (date: Date) => Math.abs(date.getTime() - (wanted.at ?? END_OF_TIME));
  const ranked = candidates.map((located) => ({ located, rough: distance(parseTimestamp(located.entry.timestamp)) }));
  // Among captures of one instant, the one written last comes first.
  ranked.sort((a, b) => a.rough - b.rough || catalog.inFileOrder(b.located, a.located));
  let best: Match | undefined;
  for (const { located, rough } of ranked) {
    if (best && rough - SECOND >= distance(best.record.date)) break;
    const record = await catalog.load(located);
    const isNearer = !best || distance(record.date) < distance(best.record.date);
    if (isNearer && (await answers(record, located, wanted, requests))) best = { record, file: located.file };
  }
  return best;
}

/** The stored capture that answers a request: it may be a revisit, or a first segment. */
export async function findCapture(catalog: Catalog, requests: Requests, wanted: Wanted): Promise<Match | undefined> {
  const { method, headers, body } = wanted;
  const url = sentUrl(wanted.url);
  const plainKey = keyOf(url);
  const keys =
    method === "GET"
      ? [plainKey]
      : [keyOf(postUrl(url, method, postQuery(method, headers.get("content-type") ?? "", body))), plainKey];
  const found: Located[] = [];
  for (const key of keys) {
    for await (const located of catalog.find(`${key} `)) {
      // An index that does not know methods has every request under the plain key.
      if (method === "GET" ? !located.entry.method : key !== plainKey || !located.knowsMethods) found.push(located);
    }
  }
  const exact = found.filter(({ entry }) => entry.url === url || sentUrl(entry.url) === url);
  const candidates =
    exact.length || !wanted.loose
      ? exact
      : found.filter(({ entry }) => withoutOrigin(sentUrl(entry.url)) === withoutOrigin(url));
  // A bare 304 answers only a conditional request, and a part comes before the whole only if it was asked for.
  const usable = candidates.filter(
    ({ entry }) => entry.status !== 304 || entry.mime === "warc/revisit" || isConditional(headers),
  );
  const parts = headers.has("range") ? usable.filter(({ entry }) => entry.status === 206) : [];
  for (const group of [parts, usable.filter(({ entry }) => entry.status !== 206), candidates]) {
    const best = await nearest(catalog, requests, group, wanted);
    if (best) return best;
  }
  return undefined;
}
