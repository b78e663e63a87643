import type { ArchiveOptions, ArchiveWriter } from "../archive/archive-writer.ts";

/** Options for `crawl`. */
export interface CrawlOptions extends Omit<ArchiveOptions, "replay" | "maxStale"> {
  /** How many links to follow from a seed, on its host and under its directory. Default: 0. */
  depth?: number;
  /** Also fetches the styles, scripts, pictures and frames of each page, from any host. */
  pageRequisites?: boolean;
  /** Also starts from the pages in the sitemaps of each seed's site. */
  sitemap?: boolean;
  /** Following links without obeying robots.txt, or `nofollow` in a page's `<meta>`. */
  ignoreRobots?: boolean;
  /** Requests at once. Default: 4. */
  concurrency?: number;
  /** Milliseconds between two requests to one host. Default: 250 when following links, and otherwise none. */
  delay?: number;
  /** Further tries after a network fault, 408, 425, 429, 500, 502, 503 or 504. Default: 2. */
  retries?: number;
  /** Leaves out what the archive has whole, and takes its links from there. */
  resume?: boolean;
  /** Asks whether what the archive has is still current, and stores a 304 as a revisit. It turns on `dedupe`. */
  revalidate?: boolean;
  /** For every request. Credentials among them go only to the seeds' origins. */
  headers?: RequestInit["headers"];
  /** The path of a Netscape cookie file to start with. */
  cookies?: string | URL;
  /** Is asked once about each URL, before it is fetched. */
  acceptUrl?: (url: string) => boolean | Promise<boolean>;
  /** Once it aborts, nothing new is started, and captures in flight have two seconds. */
  signal?: AbortSignal;
  /** Is told what became of each URL, and of the totals so far. */
  onUrl?: (outcome: UrlOutcome, totals: CrawlTotals) => void;
  /** Is given the archive once that is open. */
  onOpen?: (archive: ArchiveWriter) => void;
}

/** What became of one URL. */
export interface UrlOutcome {
  /** The URL, with its secrets replaced. */
  url: string;
  /** Which of the totals it counts in. */
  result: "fetched" | "failed" | "archived" | "forbidden";
  /** The status that it ended with, if it was fetched. */
  status?: number;
  /** Why it failed, or why its redirect was not followed. */
  reason?: string;
  /** Whether it is one of the URLs that were given. */
  isSeed: boolean;
}

/** How many URLs have come to what. */
export interface CrawlTotals {
  /** Stored, with any status that another try would not improve. */
  fetched: number;
  /** Given up on. */
  failed: number;
  /** Under `resume`: in the archive already. */
  archived: number;
  /** By robots.txt. */
  forbidden: number;
  /** Still to be fetched. After a crawl that was not stopped, none. */
  queued: number;
}

export function followsLinks({ depth, pageRequisites, sitemap }: CrawlOptions): boolean {
  return Boolean(depth || pageRequisites || sitemap);
}
