import { readFileSync } from "node:fs";
import { shownUrl } from "../../captures/secrets/redactor.ts";
import { GRACE } from "../../fetch/call.ts";
import { ignore } from "../../io/async/iterate.ts";
import { decodeText } from "../../io/bodies/text.ts";
import { quote, WarcError } from "../../io/errors.ts";
import { isWebAddress } from "../../io/sources/under-base.ts";
import { createArchive } from "../archive/archive-writer.ts";
import { openArchive } from "../archive/open-archive.ts";
import { toPath } from "../files/open-file.ts";
import { Cookies } from "./cookies.ts";
import { Crawler } from "./crawler.ts";
import type { CrawlOptions, CrawlTotals } from "./options.ts";
import { PackedQueue } from "./packed-queue.ts";
import { Visitor } from "./visitor.ts";

function checkOptions({ depth = 0, concurrency = 1, delay = 0, retries = 0, resume, revalidate }: CrawlOptions): void {
  const refuse = (reason: string) => new WarcError("invalid-argument", reason);
  if (![depth, concurrency - 1, delay, retries].every((value) => typeof value === "number" && value >= 0))
    throw refuse("depth, delay and retries are numbers from 0 on, and concurrency from 1 on");
  if (resume && revalidate)
    throw refuse("resume leaves out what revalidate would ask about; run revalidate again instead");
}

function toSeeds(urls: string | URL | Iterable<string | URL>): PackedQueue<string> {
  const seeds = new PackedQueue<string>();
  for (const given of typeof urls === "string" || urls instanceof URL ? [urls] : urls) {
    const url = `${given}`;
    if (!isWebAddress(url) || !URL.canParse(url))
      throw new WarcError("invalid-argument", `${quote(shownUrl(url))} is not an http or https URL`);
    seeds.add(url);
  }
  return seeds;
}

/**
 * Fetches URLs into an archive, with cookies, retries and a pace for each host. With `depth`, `pageRequisites` or
 * `sitemap` it also follows links: it then obeys robots.txt, and no public page can lead it to a private address.
 * It rejects only if the archive fails; a URL that fails is counted, and goes to `onUrl`.
 *
 * ```ts
 * const totals = await crawl("https://example.com/docs/", "archives", { depth: Infinity, pageRequisites: true });
 * ```
 */
export async function crawl(
  urls: string | URL | Iterable<string | URL>,
  location: string | URL,
  options: CrawlOptions = {},
): Promise<CrawlTotals> {
  checkOptions(options);
  const seeds = toSeeds(urls);
  const cookies = new Cookies();
  if (options.cookies)
    await cookies.load(await decodeText(readFileSync(toPath(options.cookies))), `${options.cookies}`);
  const archive = await createArchive(location, {
    ...options,
    replay: undefined,
    dedupe: options.dedupe || options.revalidate,
  });
  const stop = new AbortController();
  const interrupt = () => {
    stop.abort();
    archive.close({ signal: AbortSignal.timeout(GRACE) }).catch(ignore);
  };
  options.signal?.addEventListener("abort", interrupt);
  try {
    if (options.signal?.aborted) interrupt();
    options.onOpen?.(archive);
    const earlier =
      options.resume || options.revalidate ? await openArchive(toPath(location), { recover: true }) : undefined;
    const crawler = new Crawler(new Visitor(archive, earlier, cookies, options), options, stop.signal);
    // With a full disk, say, every other URL would fail too.
    await crawler.run(seeds, () => archive.hasFailed && stop.abort());
    return crawler.totals;
  } finally {
    options.signal?.removeEventListener("abort", interrupt);
    await archive.close();
  }
}
