/**
 * Fetches lists of URLs, and mirrors sites, into an archive. For Node and Deno.
 * @module warc-streams/crawl
 */

export { crawl } from "./crawl.ts";
export type { CrawlOptions, CrawlTotals, UrlOutcome } from "./options.ts";
