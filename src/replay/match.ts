import { isCapture } from "../cdx/indexer.ts";
import { postQuery, postUrl } from "../cdx/post-query.ts";
import { keyOf } from "../cdx/surt.ts";
import { withoutUserInfo } from "../fetch/credentials.ts";
import { withoutFragment } from "../fetch/redirects.ts";
import type { WarcRecord } from "../record/record.ts";
import { parseTimestamp } from "../warc/stored.ts";
import type { Catalog, Located } from "./catalog.ts";
import { hasBody, requestsOf } from "./requests.ts";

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

/** The URL as `fetch` would send it, so that two spellings of one URL are equal. */
export function sentUrl(url: string): string {
  const bare = withoutUserInfo(withoutFragment(url));
  return URL.canParse(bare) ? new URL(bare).href : bare;
}

const withoutOrigin = (url: string) => url.replace(/^https?:\/\/(www\d*\.)?/, "");

export function isConditional(headers: Headers): boolean {
  return headers.has("if-none-match") || headers.has("if-modified-since");
}

async function answers(record: WarcRecord, { entry, file, knowsMethods }: Located, wanted: Wanted): Promise<boolean> {
  if (!isCapture(record)) return false;
  const isPartial = record.http?.status === 206;
  if (wanted.method === "GET" && knowsMethods && !isPartial) return true;
  const requests = await requestsOf(record, file.source);
  if (!requests.length) return (entry.method?.toUpperCase() ?? "GET") === wanted.method && !isPartial;
  for (const request of requests) {
    if (request.http?.method?.toUpperCase() !== wanted.method) continue;
    if (isPartial && request.http.headers.get("range") !== wanted.headers.get("range")) continue;
    if (wanted.method === "GET" || (await hasBody(request, wanted.body, wanted.headers.get("content-type") ?? "")))
      return true;
  }
  return false;
}

async function nearest(catalog: Catalog, candidates: Located[], wanted: Wanted): Promise<WarcRecord | undefined> {
  const distance = (date: Date) => Math.abs(date.getTime() - (wanted.at ?? END_OF_TIME));
  const ranked = candidates.map((located) => ({ located, rough: distance(parseTimestamp(located.entry.timestamp)) }));
  // Among captures of one instant, the one written last comes first.
  const fileNumber = ({ file }: Located) => catalog.files.indexOf(file);
  ranked.sort(
    (a, b) =>
      a.rough - b.rough ||
      fileNumber(b.located) - fileNumber(a.located) ||
      Number(b.located.entry.offset) - Number(a.located.entry.offset),
  );
  let best: WarcRecord | undefined;
  for (const { located, rough } of ranked) {
    if (best && rough - SECOND >= distance(best.date)) break;
    const record = await catalog.load(located);
    if ((!best || distance(record.date) < distance(best.date)) && (await answers(record, located, wanted)))
      best = record;
  }
  return best;
}

/** The stored capture that answers a request: it may be a revisit, or a first segment. */
export async function findCapture(catalog: Catalog, wanted: Wanted): Promise<WarcRecord | undefined> {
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
    const best = await nearest(catalog, group, wanted);
    if (best) return best;
  }
  return undefined;
}
