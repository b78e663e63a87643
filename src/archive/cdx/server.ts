// A CDX server, as pywb, Common Crawl and the Wayback Machine run one.

import { keyOf } from "../../captures/urls/surt.ts";
import { statedDigits } from "../../codec/warc/dates.ts";
import { iterateStream } from "../../io/async/iterate.ts";
import { collectChunks } from "../../io/bodies/body.ts";
import { quote, WarcError } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import { requestTo } from "../../io/sources/range-requests.ts";
import { Retries, throwIfPassing } from "../../io/sources/retry.ts";
import type { UrlSourceOptions } from "../../io/sources/url-source.ts";
import { NO_BYTES } from "../../platform/bytes.ts";
import type { IndexEntry } from "./entry.ts";
import { isEntryLine, jsonIn, parseIndexLine, toEntry } from "./entry.ts";
import type { Index, LookupOptions } from "./lookup.ts";
import { prefixesFor, readPattern, select } from "./lookup.ts";

/** The other names that servers have for an entry's fields. */
const FIELD_NAMES: Record<string, string> = { urlkey: "key", original: "url", mimetype: "mime", statuscode: "status" };
/** Unless it is given a limit, pywb stops at 100,000 entries without a word. */
const NO_LIMIT = 2 ** 31 - 1;

function fromPairs(pairs: [string, unknown][], line: string): IndexEntry {
  const named = pairs.map(([name, value]) => [Object.hasOwn(FIELD_NAMES, name) ? FIELD_NAMES[name] : name, value]);
  return toEntry(Object.fromEntries(named), line);
}

/** A page is a JSON table under a row of names, or has a line for each entry: JSON, CDXJ or classic CDX. */
function entriesIn(page: string): IndexEntry[] {
  if (!/^\s*\[/.test(page)) {
    const lines = page.split(/\r?\n/).filter(isEntryLine);
    return lines.map((line) =>
      line[0] === "{" ? fromPairs(Object.entries(jsonIn(line)), line) : parseIndexLine(line),
    );
  }
  const table = jsonIn(page);
  if (!Array.isArray(table) || !table.every(Array.isArray))
    throw new WarcError("bad-index", `the server's answer is not a whole table: ${quote(page)}`);
  const [names, ...rows]: unknown[][] = table.filter((row) => row.length);
  return rows.map((row) =>
    fromPairs(
      names.map((name, at) => [`${name}`, row[at]]),
      `${row}`,
    ),
  );
}

export function cdxServer(server: URL, options: UrlSourceOptions): Index {
  const name = server.origin + server.pathname;

  /** A page is read whole, so that one which is cut off can be asked for again. */
  async function ask(query: Record<string, string>): Promise<{ status: number; text: string }> {
    const url = new URL(server);
    for (const [key, value] of Object.entries(query)) url.searchParams.set(key, value);
    for (const retries = new Retries(name); ; ) {
      try {
        const response = await requestTo(url, options, {});
        const tooLarge = () =>
          new WarcError("limit", `a page of ${name} is over ${limits.bodySize} bytes; ask for less`);
        const bytes = response.body
          ? await collectChunks(iterateStream(response.body), limits.bodySize, tooLarge)
          : NO_BYTES;
        // A server with no pages may fail at counting them.
        if (response.status !== 500 || !query.showNumPages) throwIfPassing(response);
        return { status: response.status, text: new TextDecoder().decode(bytes) };
      } catch (cause) {
        if (cause instanceof WarcError) throw cause;
        await retries.waitAfter(cause);
      }
    }
  }

  /** Undefined if the server has no pages. */
  async function countPages(query: Record<string, string>): Promise<number | undefined> {
    const { status, text } = await ask({ ...query, showNumPages: "true" });
    const count = /^\s*\d+\s*$/.test(text) ? Number(text) : jsonIn(text).pages;
    return status === 200 && typeof count === "number" ? count : undefined;
  }

  async function* entries(pattern: string | URL, lookup: LookupOptions): AsyncGenerator<IndexEntry> {
    const { url, match } = readPattern(pattern, lookup);
    const prefixes = prefixesFor(url, match);
    const isMatch = (key: string) => prefixes.some((prefix) => `${key} `.startsWith(prefix));
    const query: Record<string, string> = { url, matchType: match, allowFuzzy: "false" };
    for (const bound of ["from", "to"] as const)
      if (lookup[bound] !== undefined) query[bound] = statedDigits(lookup[bound]);
    const count = await countPages(query);
    for (let page = 0; page < (count ?? 1); page++) {
      const output = server.searchParams.get("output") ?? "json";
      const { status, text } = await ask({ ...query, output, limit: `${NO_LIMIT}`, ...(count && { page: `${page}` }) });
      // Common Crawl says so of a page that the dates leave empty.
      if (status === 404 && /no captures found/i.test(text)) continue;
      if (status !== 200)
        throw new WarcError("source-failed", `${name} answered with status ${status}: ${quote(text.trim())}`);
      yield* entriesIn(text).filter((entry) => isMatch(entry.key) || isMatch(keyOf(entry.url)));
    }
  }

  return { lookup: (pattern, lookup = {}) => select(entries(pattern, lookup), lookup) };
}
