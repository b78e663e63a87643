import { Redactor } from "../../captures/secrets/redactor.ts";
import { parseUrl } from "../../captures/urls/normalize.ts";
import { sentUrl } from "../../captures/urls/sent-url.ts";
import { isPassingError } from "../../fetch/failures.ts";
import { RecentMap } from "../../filters/hashes.ts";
import { messageOf } from "../../io/errors.ts";
import { isWorthRetrying, retryAfterOf } from "../../io/sources/retry.ts";
import { KiB } from "../../platform/bytes.ts";
import { SOFTWARE } from "../../platform/version.ts";
import type { Job } from "./frontier.ts";
import { Frontier } from "./frontier.ts";
import type { CrawlOptions, CrawlTotals, UrlOutcome } from "./options.ts";
import { followsLinks } from "./options.ts";
import { PackedQueue } from "./packed-queue.ts";
import { Robots } from "./robots.ts";
import { type Attempt, Scheduler } from "./scheduler.ts";
import type { Errand, Visit, Visitor } from "./visitor.ts";

const POLITE_DELAY = 250;
/** The robots.txt of this many origins are kept at least. */
const ORIGINS_KEPT = 10_000;

/** An origin's robots.txt, or how fetching it went wrong. */
type RobotsOutcome = Robots | Attempt;

function failureOf(error: unknown): Attempt {
  return { failure: messageOf(error).replace(/^fetch failed: /, ""), retry: isPassingError(error) };
}

function passingFault({ status, headers }: Visit): Attempt | undefined {
  return isWorthRetrying(status)
    ? { failure: `status ${status}`, retry: true, retryAfter: retryAfterOf(headers) }
    : undefined;
}

/** One crawl, from its seeds until nothing is left or it is stopped. */
export class Crawler {
  readonly totals: CrawlTotals = { fetched: 0, failed: 0, archived: 0, forbidden: 0, queued: 0 };
  readonly #options: CrawlOptions;
  readonly #visitor: Visitor;
  readonly #frontier: Frontier;
  readonly #stop: AbortSignal;
  readonly #redactor: Redactor;
  readonly #robots = new RecentMap<{ fetching: Promise<RobotsOutcome>; known?: Robots }>(ORIGINS_KEPT);
  /** By host, where robots.txt asks for more than the usual. */
  readonly #delays = new Map<string, number>();
  /** With a limit on depth, each level waits for the one before, so that every page is reached by its shortest way. */
  #nextLevel = new PackedQueue<Job>();
  #scheduler?: Scheduler<Job>;
  /** What the jobs that have not failed came to. */
  readonly #outcomes = new WeakMap<Job, Pick<UrlOutcome, "result" | "status" | "reason">>();

  constructor(visitor: Visitor, options: CrawlOptions, stop: AbortSignal) {
    this.#options = options;
    this.#visitor = visitor;
    this.#frontier = new Frontier(options);
    this.#stop = stop;
    this.#redactor = new Redactor({ redact: options.redact });
  }

  run(seeds: PackedQueue<string>, afterAttempt: () => void): Promise<void> {
    return this.#runLevels(seeds, afterAttempt).finally(() => this.#frontier.close());
  }

  async #runLevels(seeds: PackedQueue<string>, afterAttempt: () => void): Promise<void> {
    const options = this.#options;
    const isFollowing = followsLinks(options);
    const { concurrency = 4, retries = 2, delay = isFollowing ? POLITE_DELAY : 0 } = options;
    for (const seed of seeds) {
      if (isFollowing) this.#frontier.scope.add(seed);
      if (isFollowing) this.#visitor.trust(new URL(seed));
      if (!isFollowing || this.#frontier.isNew(sentUrl(seed))) await this.#queue({ url: seed }, this.#nextLevel);
    }
    while (this.#nextLevel.size && !this.#stop.aborted) {
      const level = this.#nextLevel;
      const missing = options.resume ? new PackedQueue<Job>() : level;
      this.#nextLevel = new PackedQueue();
      if (options.resume) await this.#passArchived(level, (job) => missing.add(job));
      this.#scheduler = new Scheduler(missing, {
        concurrency,
        retries,
        signal: this.#stop,
        delayFor: (host) => Math.max(delay, this.#delays.get(host) ?? 0),
        attempt: (job, onFetched) => this.#attempt(job, onFetched).finally(afterAttempt),
        onDone: (job, reason) =>
          this.#report(job, reason ? { result: "failed", reason } : (this.#outcomes.get(job) as UrlOutcome)),
      });
      await this.#scheduler.run();
    }
  }

  #report(job: Job, outcome: Pick<UrlOutcome, "result" | "status" | "reason">): void {
    this.totals.queued--;
    // A site need not have the sitemap that it was asked for.
    if (job.isGuessed && outcome.status === 404) return;
    this.totals[outcome.result]++;
    this.#options.onUrl?.(
      { ...outcome, url: this.#redactor.url(job.url), isSeed: job.depth === undefined },
      this.totals,
    );
  }

  #knownRobots(url: string): Robots | undefined {
    return this.#robots.get(new URL(url).origin)?.known;
  }

  get #obeysRobots(): boolean {
    return followsLinks(this.#options) && !this.#options.ignoreRobots;
  }

  async #queue(job: Job, queue: PackedQueue<Job>): Promise<void> {
    if (!job.isSitemap && (await this.#options.acceptUrl?.(job.url)) === false) return;
    this.totals.queued++;
    if (this.#obeysRobots && this.#knownRobots(job.url)?.forbids(job.url)) this.#report(job, { result: "forbidden" });
    else queue.add(job);
  }

  /** Queues the jobs that a page has led to: in `now`, unless they must wait for the next level. */
  async #queueFound(jobs: Job[], now: PackedQueue<Job>): Promise<void> {
    const { depth = 0 } = this.#options;
    for (const job of jobs) await this.#queue(job, job.depth && depth > 1 && depth < Infinity ? this.#nextLevel : now);
  }

  /** Takes the jobs that the archive has out of a queue, with all that they lead to. `onMissing` gets the rest. */
  async #passArchived(jobs: PackedQueue<Job>, onMissing: (job: Job) => void): Promise<void> {
    for (const job of jobs) {
      if (this.#stop.aborted) return;
      const visit = await this.#visitor.archived(this.#errandFor(job));
      if (visit) {
        await this.#queueFound(await this.#foundFrom(job, visit), jobs);
        this.#report(job, { result: "archived", status: visit.status });
      } else onMissing(job);
    }
  }

  #errandFor(job: Job): Errand {
    const frontier = this.#frontier;
    const follows = async (url: string) => {
      if (!followsLinks(this.#options) || url === sentUrl(job.url) || job.claimed?.includes(url)) return true;
      // Where a seed leads is what was meant.
      if (job.depth === undefined) frontier.scope.add(url);
      // A download link often leads out of the directory. No link is followed from there.
      if (!job.nesting && !job.isSitemap && !frontier.scope.hasHost(new URL(url).host)) {
        job.leftFor = url;
        return false;
      }
      if (!frontier.isNew(url) || (await this.#options.acceptUrl?.(url)) === false) return false;
      job.claimed = [...(job.claimed ?? []), url];
      return true;
    };
    const isAllowed = async (url: string, mustBePublic: boolean) => {
      const robots = this.#obeysRobots ? await this.#robotsFor(url, mustBePublic) : undefined;
      if (robots && !(robots instanceof Robots)) throw new Error(robots.failure);
      return !robots?.forbids(url);
    };
    return {
      url: job.url,
      mustBePublic: job.mustBePublic === true,
      wants: (type) => frontier.wants(job, type),
      follows: async (url, mustBePublic) => (await follows(url)) && isAllowed(url, mustBePublic),
    };
  }

  /** As RFC 9309 has it, a robots.txt that is absent allows all, and one that cannot be had allows nothing. */
  #robotsFor(url: string, mustBePublic: boolean): Promise<RobotsOutcome> {
    const { origin } = new URL(url);
    const kept = this.#robots.get(origin);
    if (kept) return kept.fetching;
    const errand = { url: `${origin}/robots.txt`, mustBePublic, wants: () => true, follows: () => true };
    this.#frontier.isNew(errand.url);
    const fetchRobots = async (): Promise<RobotsOutcome> => {
      const visit =
        (this.#options.resume && (await this.#visitor.archived(errand))) || (await this.#visitor.live(errand));
      const fault = passingFault(visit) ?? (visit.status >= 500 && { failure: `status ${visit.status}` });
      if (fault) return fault;
      const userAgent = new Headers(this.#options.headers).get("user-agent") ?? this.#options.userAgent ?? SOFTWARE;
      const robots = new Robots(origin, new TextDecoder().decode(visit.content?.subarray(0, 512 * KiB)), userAgent);
      if (robots.delay && this.#obeysRobots) this.#delays.set(new URL(url).hostname, robots.delay);
      entry.known = robots;
      return robots;
    };
    const entry: { fetching: Promise<RobotsOutcome>; known?: Robots } = {
      fetching: fetchRobots()
        .catch(failureOf)
        .then((outcome) => {
          if (outcome instanceof Robots) return outcome;
          // The next try asks again.
          this.#robots.delete(origin);
          return { ...outcome, failure: `its robots.txt could not be had: ${outcome.failure}` };
        }),
    };
    this.#robots.set(origin, entry);
    return entry.fetching;
  }

  async #foundFrom(job: Job, visit: Visit): Promise<Job[]> {
    const jobs = await this.#frontier.jobsFrom(job, visit);
    if (job.depth !== undefined || !this.#options.sitemap) return jobs;
    const robots = await this.#robotsFor(visit.url, visit.isFromPublic);
    const listed = robots instanceof Robots ? robots.sitemaps : [];
    for (const address of listed.length ? listed : ["/sitemap.xml"]) {
      const url = sentUrl(parseUrl(address, visit.url)?.href ?? "");
      if (/^https?:/.test(url) && this.#frontier.isNew(url))
        jobs.push({ url, depth: 0, isSitemap: true, isGuessed: !listed.length, mustBePublic: visit.isFromPublic });
    }
    return jobs;
  }

  async #attempt(job: Job, onFetched: () => void): Promise<Attempt> {
    if (this.#obeysRobots) {
      const known = this.#knownRobots(job.url);
      const robots = known ?? (await this.#robotsFor(job.url, job.mustBePublic === true));
      if (!(robots instanceof Robots)) return robots;
      if (robots.forbids(job.url)) {
        this.#outcomes.set(job, { result: "forbidden" });
        return {};
      }
      if (!known) return { isPostponed: true };
    }
    let visit: Visit;
    try {
      visit = await this.#visitor.live(this.#errandFor(job));
    } catch (error) {
      return failureOf(error);
    }
    const fault = passingFault(visit);
    if (fault) return fault;
    onFetched();
    const found = new PackedQueue<Job>();
    const schedule = (one: Job) => this.#scheduler?.add(one);
    await this.#queueFound(await this.#foundFrom(job, visit), found);
    if (this.#options.resume) await this.#passArchived(found, schedule);
    else for (const one of found) schedule(one);
    const reason = job.leftFor && `its redirect to another host was not followed: ${this.#redactor.url(job.leftFor)}`;
    this.#outcomes.set(job, { result: "fetched", status: visit.status, reason });
    return {};
  }
}
