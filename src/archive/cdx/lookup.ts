import { mimeTest, statusTest } from "../../captures/selectors.ts";
import { keyOf } from "../../captures/urls/surt.ts";
import type { DateInit } from "../../codec/warc/dates.ts";
import { parseTimestamp, statedDigits, toDate } from "../../codec/warc/dates.ts";
import { quote, WarcError } from "../../io/errors.ts";
import { type IndexEntry, isEntryLine, parseIndexLine } from "./entry.ts";
import { notSorted, type SortedLines } from "./sorted-lines.ts";

/** Which captures of a URL to find. */
export interface LookupOptions {
  /** `"prefix"`: URLs that start with this one. `"host"`: all of its host. `"domain"`: subdomains too. By default, `example.com/a*` is a prefix, `*.example.com` a domain, and any other URL exact. */
  match?: "exact" | "prefix" | "host" | "domain";
  /** The earliest time. */
  from?: DateInit;
  /** The latest time, inclusive: `"2024"` reaches to the end of that year. */
  to?: DateInit;
  /** Only these statuses, such as `"2xx,403"`. */
  status?: string | number;
  /** Only these MIME types, such as `"text/html,image/*"`. */
  mime?: string;
  /** Gives the nearest to this time first. Without it, entries come by key and then by time. */
  near?: DateInit;
  /** The most entries to give. */
  limit?: number;
}

/** A sorted index. It is never loaded whole. */
export interface Index {
  /** The entries whose key matches that of `url`. Keys fold case, scheme and `www`, so check `entry.url`. */
  lookup(url: string | URL, options?: LookupOptions): AsyncGenerator<IndexEntry>;
}

/** "localhost:8080" would read as a scheme. */
export function withScheme(url: string): string {
  return /^[\w.-]+(:\d+)?([/?]|$)/.test(url) ? `http://${url}` : url;
}

export function prefixesFor(url: string, match: LookupOptions["match"]): string[] {
  const key = keyOf(withScheme(url));
  const [host] = key.split(")", 1);
  if (match === "exact") return [`${key} `];
  if (match === "host") return [`${host})`];
  if (match === "domain") return [`${host})`, `${host},`, `${host}:`];
  if (match !== "prefix") throw new WarcError("invalid-argument", 'match is "exact", "prefix", "host" or "domain"');
  // A key loses its last slash, but /blog/ must not match /blogroll.
  return url.endsWith("/") && !key.endsWith("/") ? [`${key} `, `${key}/`, `${key}?`] : [key];
}

/** The entries whose lines start with `prefix`, from `start` on. */
export async function* entriesWith(index: SortedLines, prefix: string, start = prefix): AsyncGenerator<IndexEntry> {
  let previous = "";
  for await (const lines of index.from(start, prefix)) {
    const entries = lines.filter(isEntryLine);
    // All of a batch is checked first: a small index that is not sorted must not pass for one with no match.
    for (const line of entries) {
      if (line < previous) throw notSorted();
      previous = line;
    }
    for (const line of entries) {
      if (line < start) continue;
      if (!line.startsWith(prefix)) return;
      yield parseIndexLine(line, index.legend);
    }
  }
}

/** A URL and its `match`, from a pattern as pywb takes it: `example.com/*` or `*.example.com`. */
export function readPattern(
  pattern: string | URL,
  { match }: LookupOptions,
): { url: string; match: NonNullable<LookupOptions["match"]> } {
  const url = `${pattern}`;
  if (match) return { url, match };
  const domain = /^(?:https?:\/\/)?\*\.([^/]+)(?:\/\*?)?$/.exec(url)?.[1];
  if (domain) return { url: domain, match: "domain" };
  if (/^(https?:\/\/)?\*/.test(url))
    throw new WarcError("invalid-argument", `${quote(url)} is not a URL, example.com/path* or *.example.com`);
  return url.endsWith("*") ? { url: url.slice(0, -1), match: "prefix" } : { url, match: "exact" };
}

/** The core of `lookup`, over any way of finding entries by key. */
export async function* lookUp(
  find: (prefix: string, start: string) => AsyncIterable<IndexEntry>,
  pattern: string | URL,
  options: LookupOptions = {},
): AsyncGenerator<IndexEntry> {
  const { url, match } = readPattern(pattern, options);
  const earliest = options.from === undefined ? "" : statedDigits(options.from);
  async function* found() {
    for (const prefix of prefixesFor(url, match))
      yield* find(prefix, prefix.endsWith(" ") ? prefix + earliest : prefix);
  }
  yield* select(found(), options);
}

/** The entries that the options other than `match` ask for. */
export async function* select(
  entries: AsyncIterable<IndexEntry>,
  { from, to, status, mime, near, limit = Infinity }: LookupOptions,
): AsyncGenerator<IndexEntry> {
  const [earliest, latest] = [from, to].map((bound) => (bound === undefined ? "" : statedDigits(bound)));
  const hasStatus = status === undefined ? undefined : statusTest([status]);
  const hasMime = mime === undefined ? undefined : mimeTest([mime]);
  async function* matches() {
    for await (const entry of entries) {
      const isInTime = entry.timestamp >= earliest && entry.timestamp.slice(0, latest.length) <= latest;
      if (isInTime && hasStatus?.(entry.status ?? 0) !== false && hasMime?.(entry.mime ?? "") !== false) yield entry;
    }
  }
  if (near === undefined) {
    let left = limit;
    if (left <= 0) return;
    for await (const entry of matches()) {
      yield entry;
      if (--left <= 0) return;
    }
    return;
  }
  const time = toDate(near).getTime();
  let nearest: { entry: IndexEntry; distance: number }[] = [];
  const trim = () => nearest.sort((a, b) => a.distance - b.distance).slice(0, limit);
  for await (const entry of matches()) {
    const distance = Math.abs(parseTimestamp(entry.timestamp).getTime() - time);
    if (nearest.push({ entry, distance }) > 2 * limit + 1000) nearest = trim();
  }
  for (const { entry } of trim()) yield entry;
}
