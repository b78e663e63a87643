import { keyOf } from "../../captures/urls/surt.ts";
import type { DateInit } from "../../codec/warc/dates.ts";
import { parseTimestamp, statedDigits, toDate } from "../../codec/warc/dates.ts";
import { WarcError } from "../../io/errors.ts";
import { type SeekableSource, toRandomAccess } from "../../io/sources/source.ts";
import { type IndexEntry, isEntryLine, parseIndexLine } from "./entry.ts";
import { notSorted, openSortedFile, type SortedLines } from "./sorted-lines.ts";

/** Which captures of a URL to find. */
export interface LookupOptions {
  /** `"prefix"`: URLs that start with this one. `"host"`: all of its host. `"domain"`: subdomains too. Default: `"exact"`. */
  match?: "exact" | "prefix" | "host" | "domain";
  /** The earliest time. */
  from?: DateInit;
  /** The latest time, inclusive: `"2024"` reaches to the end of that year. */
  to?: DateInit;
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

function prefixesFor(url: string, match: LookupOptions["match"]): string[] {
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
  for await (const lines of index.from(start)) {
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

/** The core of `lookup`, over any way of finding entries. */
export async function* lookUp(
  find: (prefix: string, start: string) => AsyncIterable<IndexEntry>,
  url: string | URL,
  { match = "exact", from, to, near, limit = Infinity }: LookupOptions = {},
): AsyncGenerator<IndexEntry> {
  const earliest = from === undefined ? "" : statedDigits(from);
  const latest = to === undefined ? "" : statedDigits(to);
  async function* matches() {
    for (const prefix of prefixesFor(`${url}`, match)) {
      for await (const entry of find(prefix, prefix.endsWith(" ") ? prefix + earliest : prefix)) {
        if (entry.timestamp >= earliest && entry.timestamp.slice(0, latest.length) <= latest) yield entry;
      }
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

/**
 * Opens a sorted CDXJ or classic CDX file for lookups by binary search.
 *
 * ```ts
 * const index = await openIndex(new URL("https://example.com/index.cdxj"));
 * for await (const { url, offset } of index.lookup("example.com", { match: "domain" })) console.log(url, offset);
 * ```
 */
export async function openIndex(source: SeekableSource): Promise<Index> {
  const lines = await openSortedFile(toRandomAccess(source));
  return { lookup: (url, options) => lookUp((prefix, start) => entriesWith(lines, prefix, start), url, options) };
}
