// The one place that decides which record a revisit stands for.

import type { WarcRecord } from "../codec/record/record.ts";
import { parseDate } from "../codec/warc/dates.ts";
import { withoutBrackets } from "../codec/warc/stored.ts";
import { computedDigest, isResponse, methodOf, payloadDigestOf } from "./capture.ts";
import { bracketed } from "./grouper.ts";
import { RUN_FIELD } from "./run-stamp.ts";
import { sentUrl } from "./urls/sent-url.ts";

/** The marks by which a record can be found. `Key` is text, or a hash of it where memory is short. */
export interface Marks<Key = string> {
  /** `WARC-Record-ID`. */
  readonly id?: Key;
  /** The URL, as `fetch` would send it. */
  readonly url?: Key;
  /** The date, in milliseconds. A search matches it to the second. */
  readonly time?: number;
  /** The payload digest, in one spelling. */
  readonly digest?: Key;
  /** The digest's algorithm, if the record itself states the digest. */
  readonly algorithm?: Key;
}

/** What is needed of a response, resource or revisit to link revisits to originals. It is plain JSON. */
export interface CaptureFacts<Key = string> extends Marks<Key> {
  /** Whether it is a 200 in answer to a GET, which a later 304 can confirm. */
  readonly isPage: boolean;
  /** For a revisit: what it says of its original. */
  readonly refersTo?: Marks<Key>;
}

/**
 * Gives the candidates for a revisit's original, in the order of their files: at least all that have the `wanted`
 * marks. `refersTo` is everything that the revisit says, which may show a quicker way to them.
 */
export type CandidateSearch<Found, Key = string> = (
  wanted: Marks<Key>,
  refersTo: Marks<Key>,
) => Iterable<Found> | AsyncIterable<Found>;

/** A revisit may refer to another, but not without end. */
const CHAIN_LIMIT = 16;

/**
 * The order of precedence. Each step names the marks that must match, and is skipped if the revisit lacks one.
 * An equal digest comes first, since it alone proves that the payload is the same.
 */
const PRECEDENCE = [
  ["id", "digest"],
  ["url", "time", "digest"],
  ["url", "digest"],
  ["digest"],
  ["id"],
  ["url", "time"],
] as const;

export function isNotModified({ headers, http }: WarcRecord): boolean {
  return Boolean(headers.get("warc-profile")?.includes("not-modified")) || http?.status === 304;
}

const timeOf = (date: Date) => (Number.isNaN(date.getTime()) ? undefined : date.getTime());
export const secondOf = (time: number | undefined) => (time === undefined ? undefined : Math.floor(time / 1000));

/**
 * What {@link findOriginals} needs to know of a response, resource or revisit; undefined for any other record. One that
 * states no payload digest is read, to compute it.
 *
 * ```ts
 * const facts = await captureFacts(capture.main, capture.request);
 * ```
 */
export async function captureFacts(response: WarcRecord, request?: WarcRecord): Promise<CaptureFacts | undefined> {
  return isResponse(response) ? factsOf(response, request) : undefined;
}

export async function factsOf(response: WarcRecord, request?: WarcRecord): Promise<CaptureFacts> {
  const { headers, http, type } = response;
  const isRevisit = type === "revisit";
  // The digest of a 304 is of its own empty body, and says nothing of the original.
  const stated = isRevisit && isNotModified(response) ? undefined : payloadDigestOf(response);
  const algorithm = stated?.slice(0, stated.indexOf(":"));
  const referredId = isRevisit && headers.get("warc-refers-to");
  return {
    id: bracketed(response.id) || undefined,
    url: sentUrl(response.url ?? ""),
    time: timeOf(response.date),
    digest: stated ?? (isRevisit ? undefined : await computedDigest(response)),
    algorithm,
    isPage: http?.status === 200 && methodOf(request) === "GET",
    refersTo: isRevisit
      ? {
          id: referredId ? bracketed(referredId) : undefined,
          url: sentUrl(withoutBrackets(headers.get("warc-refers-to-target-uri") || (response.url ?? ""))),
          time: timeOf(parseDate(headers.get("warc-refers-to-date") ?? "")),
          digest: stated,
          algorithm,
        }
      : undefined,
  };
}

function fits<Key>(candidate: CaptureFacts<Key>, wanted: Marks<Key>, revisit: CaptureFacts<Key>): boolean {
  const { id, url, time, digest } = wanted;
  if (candidate.id === revisit.id && candidate.time === revisit.time && candidate.refersTo) return false;
  // A record with another payload is not the original, whatever else names it.
  if (revisit.algorithm && candidate.algorithm === revisit.algorithm && candidate.digest !== revisit.digest)
    return false;
  if (id === undefined && digest !== undefined && candidate.refersTo) return false;
  return (
    (id === undefined || candidate.id === id) &&
    (url === undefined || candidate.url === url) &&
    (time === undefined || secondOf(candidate.time) === secondOf(time)) &&
    (digest === undefined || candidate.digest === digest)
  );
}

/** Whether `later`, which comes after `best` in the files, is at least as good: the last one up to `time` is best. */
function isPreferred(later: Marks<unknown>, best: Marks<unknown>, time = Infinity): boolean {
  const [laterTime, bestTime] = [later.time ?? -Infinity, best.time ?? -Infinity];
  return bestTime > time ? laterTime < bestTime : laterTime <= time && laterTime >= bestTime;
}

/** The record that a revisit refers to, which may be another revisit. */
export async function findReferred<Found extends CaptureFacts<Key>, Key = string>(
  revisit: CaptureFacts<Key>,
  search: CandidateSearch<Found, Key>,
): Promise<Found | undefined> {
  const { refersTo = {} } = revisit;
  async function best(wanted: Marks<Key>, accepts = (_: Found) => true) {
    let chosen: Found | undefined;
    for await (const candidate of search(wanted, refersTo)) {
      if (!fits(candidate, wanted, revisit) || !accepts(candidate)) continue;
      if (wanted.id !== undefined) return candidate;
      if (!chosen || isPreferred(candidate, chosen, wanted.time ?? revisit.time)) chosen = candidate;
    }
    return chosen;
  }
  for (const marks of PRECEDENCE) {
    if (marks.some((mark) => refersTo[mark] === undefined)) continue;
    const found = await best(Object.fromEntries(marks.map((mark) => [mark, refersTo[mark]])));
    if (found) return found;
  }
  if (refersTo.id !== undefined || refersTo.time !== undefined || refersTo.digest !== undefined) return undefined;
  // A 304 that names nothing confirms the last page before it.
  return best({ url: refersTo.url }, ({ isPage, time }) => isPage && Number(time) <= Number(revisit.time));
}

/**
 * The records that a revisit depends on, ending with the one that holds its payload; none if that is missing. This is
 * the rule that archives, filters and the viewer use, for programs that keep their own list of records.
 *
 * ```ts
 * const original = (await findOriginals(revisitFacts, () => allFacts)).at(-1);
 * ```
 */
export async function findOriginals<Found extends CaptureFacts<Key>, Key = string>(
  revisit: CaptureFacts<Key>,
  search: CandidateSearch<Found, Key>,
): Promise<Found[]> {
  const chain: Found[] = [];
  for (let next = await findReferred(revisit, search); next; next = await findReferred(next, search)) {
    if (chain.push(next) > CHAIN_LIMIT) break;
    if (!next.refersTo) return chain;
  }
  return [];
}

/** The fields that say when and how a capture was made, rather than what its payload is. */
const OWN_FIELDS = [
  "WARC-Record-ID",
  "WARC-Date",
  "WARC-Target-URI",
  "WARC-IP-Address",
  "WARC-Concurrent-To",
  "WARC-Warcinfo-ID",
  "WARC-Protocol",
  RUN_FIELD,
];

/** A revisit as the response that it stands for. */
export function withOriginal(revisit: WarcRecord, original: WarcRecord): Promise<WarcRecord> {
  const headers = Object.fromEntries(OWN_FIELDS.map((name) => [name, revisit.headers.getAll(name)]));
  const http = original.http && !isNotModified(revisit) ? revisit.http : undefined;
  return original.with({ headers, http, isCopied: true }).complete();
}
