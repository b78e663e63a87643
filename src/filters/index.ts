/**
 * Rules that keep junk out of a crawl, for Node, Deno and browsers.
 * @module warc-streams/filters
 */

export type { Capture } from "../captures/capture.ts";
export { normalizeUrl } from "../captures/urls/normalize.ts";
export { BloomFilter, type BloomOptions } from "./bloom.ts";
export { type CaptureCheckOptions, Filter, type FilterOptions } from "./filter.ts";
export type { Pattern } from "./match.ts";
export { blockText, maxRepeats } from "./page-rules.ts";
export { byDate, byMime, bySize, byStatus, byType, type DateRange, type SizeRange } from "./response-rules.ts";
export type { Drop, Rule, Verdict } from "./rule.ts";
export { type KeyvLike, keyvStore, memoryStore, type SeenStore } from "./seen.ts";
export { filterRecords, filterUrls, type RecordFilterOptions, type UrlFilterOptions } from "./stages.ts";
export type { PlannedRequest, Target, UrlInit } from "./target.ts";
export { urlPattern } from "./url-pattern.ts";
export { alwaysKeep, dropStatic, exclude, include, STATIC_SUFFIXES, similarUrls, uniqueUrls } from "./url-rules.ts";
