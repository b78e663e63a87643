import { HashCounts, hash64 } from "../../filters/hashes.ts";
import { LinkFinder } from "./link-finder.ts";
import type { CrawlOptions } from "./options.ts";
import type { Scheduled } from "./scheduler.ts";
import { Scope } from "./scope.ts";
import type { Visit } from "./visitor.ts";

/** A URL to visit. Members that are not needed are left out, since millions may wait. */
export interface Job extends Scheduled {
  /** How many links and requisites lie between a seed and it. Absent for a seed. */
  depth?: number;
  /** For a requisite: through how many others it was reached. */
  nesting?: number;
  isSitemap?: boolean;
  /** Nothing has said that it exists. */
  isGuessed?: boolean;
  /** Where its redirect leads, on a host that is not the crawl's. */
  leftFor?: string;
  /** A public page has led to it. */
  mustBePublic?: boolean;
  /** The targets of its redirects, which no other job will visit. */
  claimed?: string[];
}

/** Frames and style sheets can hold each other without end. */
const DEEPEST_NESTING = 5;

/** Decides which of the URLs that a crawl comes across are to be visited, each once. */
export class Frontier {
  readonly scope = new Scope();
  readonly #seen = new HashCounts();
  readonly #finder = new LinkFinder();
  readonly #options: CrawlOptions;

  constructor(options: CrawlOptions) {
    this.#options = options;
  }

  /** True the first time that it is given a URL. */
  isNew(url: string): boolean {
    const hash = hash64(url);
    if (this.#seen.get(hash)) return false;
    this.#seen.increase(hash);
    return true;
  }

  /** Whether the content of a job's answer can lead anywhere. */
  wants({ depth = 0, isSitemap }: Job, contentType: string): boolean {
    const { pageRequisites = false, depth: deepest = 0 } = this.#options;
    if (isSitemap || /^\s*text\/css/i.test(contentType)) return isSitemap || pageRequisites;
    return /html|svg|^\s*$/i.test(contentType) && (pageRequisites || depth < deepest);
  }

  /** The jobs for the new URLs that an answer leads to. */
  async jobsFrom(job: Job, visit: Visit): Promise<Job[]> {
    const { content, headers, url } = visit;
    if (!content) return [];
    const { depth = 0, nesting = 0, isSitemap = false } = job;
    const [contentType, refresh] = ["content-type", "refresh"].map((name) => headers.get(name) ?? "");
    const { depth: deepest = 0, pageRequisites, ignoreRobots } = this.#options;
    const mayNest = nesting < DEEPEST_NESTING;
    const mayGoOn = depth < deepest && this.scope.has(new URL(url));
    // A link that was out of scope may be in it once that has grown.
    const purpose = `${mayNest} ${mayGoOn} ${this.scope.size}`;
    const links = await this.#finder.find({ url, content, contentType, refresh, isSitemap, purpose });
    const jobs: Job[] = [];
    const mustBePublic = job.mustBePublic || visit.isFromPublic || undefined;
    const add = (urls: string[], more: Partial<Job>, needsScope: boolean) => {
      for (const found of urls) {
        // Most have been seen, which is quicker to tell than their scope.
        if (this.#seen.get(hash64(found)) || (needsScope && !this.scope.has(new URL(found)))) continue;
        if (this.isNew(found)) jobs.push({ url: found, mustBePublic, ...more });
      }
    };
    if (mayNest) {
      add(links.sitemaps, { depth: 0, isSitemap: true, nesting: nesting + 1 }, false);
      if (pageRequisites) add(links.requisites, { depth: depth + 1, nesting: nesting + 1 }, false);
    }
    if (isSitemap) add(links.pages, { depth: 0 }, true);
    else if (mayGoOn && (ignoreRobots || !links.isNofollow)) add(links.pages, { depth: depth + 1 }, true);
    return jobs;
  }

  close(): void {
    this.#finder.close();
  }
}
