import { parseUrl } from "../../captures/urls/normalize.ts";
import { withoutFragment, withoutUserInfo } from "../../captures/urls/sent-url.ts";
import { removeCodings } from "../../codec/http/decode.ts";
import { GZIP_MAGIC } from "../../codec/members/gzip-format.ts";
import { linksInCss, linksInHtml, linksInSitemap, refreshTarget } from "../../content/links.ts";
import { HashCounts, hash64 } from "../../filters/hashes.ts";
import { firstBytes } from "../../io/bodies/body.ts";
import { MemoryStore } from "../../io/bodies/store.ts";
import { decodeText } from "../../io/bodies/text.ts";
import { startsWith } from "../../platform/bytes.ts";
import type { CrawlOptions } from "./options.ts";
import type { Scheduled } from "./scheduler.ts";
import { Scope } from "./scope.ts";
import type { Visit } from "./visitor.ts";
import { CONTENT_LIMIT } from "./visitor.ts";

/** A URL to visit. Members that are not needed are left out, since millions may wait. */
export interface Job extends Scheduled {
  /** How many links and requisites lie between a seed and it. Absent for a seed. */
  depth?: number;
  /** For a requisite: through how many others it was reached. */
  nesting?: number;
  isSitemap?: boolean;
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
    return /html|^\s*$/i.test(contentType) && (pageRequisites || depth < deepest);
  }

  /** The jobs for the new URLs that an answer leads to. */
  async jobsFrom(job: Job, visit: Visit): Promise<Job[]> {
    const { content, headers, url } = visit;
    if (!content) return [];
    const jobs: Job[] = [];
    const mustBePublic = job.mustBePublic || visit.isFromPublic || undefined;
    const add = (addresses: Iterable<string>, base: string, more: Partial<Job>, needsScope: boolean) => {
      // Most links of a long page differ only in their fragments.
      for (const address of new Set(Array.from(addresses, withoutFragment))) {
        const target = parseUrl(address, base);
        if (!target || !/^https?:$/.test(target.protocol) || (needsScope && !this.scope.has(target))) continue;
        const found = withoutUserInfo(target.href);
        if (this.isNew(found)) jobs.push({ url: found, mustBePublic, ...more });
      }
    };
    if (job.isSitemap) {
      const { pages, sitemaps } = linksInSitemap(await decodeText(await withoutGzip(content)));
      const nesting = (job.nesting ?? 0) + 1;
      add(pages, url, { depth: 0 }, true);
      if (nesting <= DEEPEST_NESTING) add(sitemaps, url, { depth: 0, isSitemap: true, nesting }, false);
      return jobs;
    }

    const contentType = headers.get("content-type") ?? "";
    const text = await decodeText(content, { contentType });
    const links = /css/i.test(contentType) ? linksInCss(text) : linksInHtml(text);
    const refresh = refreshTarget(headers.get("refresh") ?? "");
    if (refresh) links.pages.add(refresh);
    const base = (links.base && parseUrl(links.base, url)?.href) || url;
    const { depth: deepest = 0, pageRequisites, ignoreRobots } = this.#options;
    const { depth = 0, nesting = 0 } = job;
    if (pageRequisites && nesting < DEEPEST_NESTING)
      add(links.requisites, base, { depth: depth + 1, nesting: nesting + 1 }, false);
    if (depth < deepest && (ignoreRobots || !links.isNofollow) && this.scope.has(new URL(url)))
      add(links.pages, base, { depth: depth + 1 }, true);
    return jobs;
  }
}

/** A sitemap is often a gzip file. */
async function withoutGzip(bytes: Uint8Array): Promise<Uint8Array> {
  if (!startsWith(bytes, GZIP_MAGIC)) return bytes;
  return (await firstBytes(removeCodings(["gzip"], new MemoryStore(bytes).chunks(0, bytes.length)), CONTENT_LIMIT))
    .bytes;
}
