import type { Archive } from "../../archive/archive.ts";
import type { Choice } from "../../archive/by-time.ts";
import { nearestInTime, placeOfEntry } from "../../archive/by-time.ts";
import type { Candidate } from "../../archive/candidate.ts";
import type { Located } from "../../archive/catalog.ts";
import { FileRunFinder } from "../../archive/file-runs.ts";
import type { MatcherOptions, Tier, Wanted } from "../../archive/match.ts";
import { Matcher } from "../../archive/match.ts";
import { hasNearMatches } from "../../captures/request-identity.ts";
import type { RunStamp } from "../../captures/run-stamp.ts";
import type { DateInit } from "../../codec/warc/dates.ts";
import { toDate } from "../../codec/warc/dates.ts";
import { Turns } from "../../io/async/turns.ts";
import { WarcError } from "../../io/errors.ts";
import { countedHeaders } from "./header-agreement.ts";
import type { Pool, Run } from "./run.ts";
import { RunList } from "./run-list.ts";

/** How replay matches requests, and chooses among their captures. */
export interface ReplayOptions extends MatcherOptions {
  /** `"recorded"` gives the answers of the latest run in their order. `"latest"` always gives the latest. Default: `"recorded"`. */
  order?: "recorded" | "latest";
  /** Always gives the capture nearest to this time. */
  at?: DateInit;
  /** Request headers that never tell one capture from another. Trace IDs, dates and the like are known already. */
  ignoreHeaders?: (string | RegExp)[];
}

/** One call to `fetch`, over all its redirects. */
export class RedirectChain {
  /** The places of the captures that it has had. */
  readonly used = new Set<string>();
  previous?: RunStamp;
  readonly followsRedirects: boolean;

  constructor(followsRedirects: boolean) {
    this.followsRedirects = followsRedirects;
  }
}

/** For a caller that can fetch instead: only a good capture of the very same request will do. */
export interface Demands {
  /** In milliseconds. */
  maxStale: number;
}

/** How far back a run is looked for whose request headers agree, when those of the latest do not. */
const RUNS_SEARCHED = 100;

/** Chooses the capture that answers each request, and remembers which have been served. */
export class Replayer {
  readonly archive: Archive;
  readonly matcher: Matcher;
  readonly #options: ReplayOptions;
  readonly #demands: Demands | undefined;
  /** Set when captures are chosen by time alone. */
  readonly #time?: { at: number | undefined };
  readonly #fileRuns = new FileRunFinder();
  /** By tier, for those with several captures. */
  readonly #runLists = new Map<string, RunList>();
  readonly #served = new Set<string>();
  readonly #turns = new Turns();

  constructor(archive: Archive, options: ReplayOptions, demands?: Demands) {
    const { order = "recorded", at } = options;
    if (order !== "recorded" && order !== "latest")
      throw new WarcError("invalid-argument", 'order is "recorded" or "latest"');
    this.archive = archive;
    this.matcher = new Matcher(archive.catalog, archive.requests, options);
    this.#options = options;
    this.#demands = demands;
    if (order === "latest" || at !== undefined)
      this.#time = { at: at === undefined ? undefined : toDate(at).getTime() };
  }

  /** The capture to serve now. Calls for one request are answered in the order they were made. */
  choose(wanted: Wanted, chain: RedirectChain): Promise<Choice | undefined> {
    return this.#turns.take(this.matcher.identity(wanted), async () => {
      const choice = await this.#search(wanted, chain, true);
      if (choice || wanted.method !== "HEAD") return choice;
      // A GET's head will do, and that GET is still to be served.
      return this.#search({ ...wanted, method: "GET" }, chain, false);
    });
  }

  /** Notes a capture that was fetched, and so served, since the archive was opened. */
  add(identity: string, located: Located): void {
    this.matcher.add(identity, located);
    this.#served.add(placeOfEntry(located));
  }

  async #search(wanted: Wanted, chain: RedirectChain, advances: boolean): Promise<Choice | undefined> {
    const choice = await this.archive.catalog.search(async () => {
      for (const tier of this.matcher.tiers(wanted)) {
        const found = this.#time
          ? await nearestInTime(this.archive, tier, wanted.headers, this.#time.at, chain.used)
          : await this.#inRecordedOrder(tier, wanted.headers, chain, advances);
        if (found) return found;
      }
      return undefined;
    });
    if (choice) chain.used.add(placeOfEntry(choice.located));
    chain.previous = choice?.candidate.stamp;
    return choice;
  }

  async #inRecordedOrder(
    tier: Tier,
    headers: Headers,
    chain: RedirectChain,
    advances: boolean,
  ): Promise<Choice | undefined> {
    let runs = tier.id === undefined ? undefined : this.#runLists.get(tier.id);
    // The only capture of a request needs no memory, unless other requests can match it too.
    let isRemembered = runs !== undefined || hasNearMatches(this.#options) || tier.id === undefined;
    if (!runs) {
      const entries = await tier.entries();
      const options = {
        ignoreHeaders: this.#options.ignoreHeaders,
        needsRequests: entries.length > 1 || !!this.#demands,
      };
      runs = new RunList(this.archive, this.#fileRuns, tier, entries, options);
      if (entries.length > 1 && tier.id !== undefined) this.#runLists.set(tier.id, runs);
      isRemembered ||= entries.length > 1;
    }
    const candidate = await this.#fromBestRun(runs, headers, chain);
    const { lastRead } = runs;
    runs.lastRead = undefined;
    if (!candidate) return undefined;
    const { located } = candidate;
    const record = lastRead?.located === located ? lastRead.record : await this.archive.catalog.load(located);
    if (advances && isRemembered) this.#served.add(placeOfEntry(located));
    return { located, record, candidate };
  }

  /** From the latest run that was asked the same. Failing that, from the latest that can answer at all. */
  async #fromBestRun(runs: RunList, headers: Headers, chain: RedirectChain): Promise<Candidate | undefined> {
    const asked = countedHeaders(headers, this.#options.ignoreHeaders);
    let fallback: { run: Run; candidate: Candidate } | undefined;
    for (let index = 0; index < RUNS_SEARCHED || !(fallback || this.#demands); index++) {
      const run = await runs.at(index);
      if (!run) break;
      const candidate = this.#next(run.poolFor(headers, asked), chain);
      if (!candidate || (this.#demands && candidate.isFailure)) continue;
      if (!run.conflict(candidate, asked)) return candidate;
      fallback ??= { run, candidate };
    }
    return this.#demands || fallback?.run.unknownVariant(asked) ? undefined : fallback?.candidate;
  }

  /** The first that has not been served, and after them all the last again. */
  #next(pool: Pool, chain: RedirectChain): Candidate | undefined {
    const { candidates } = pool;
    const isServed = ({ located }: Candidate) => this.#served.has(placeOfEntry(located));
    const oldest = Date.now() - (this.#demands?.maxStale ?? Infinity);
    const isFree = ({ located, time }: Candidate) => time > oldest && !chain.used.has(placeOfEntry(located));
    while (pool.served < candidates.length && isServed(candidates[pool.served])) pool.served++;
    // Calls that overlap reach a redirect's target in any order, so each takes the hop that followed its own.
    const { previous, followsRedirects, used } = chain;
    const continues = ({ stamp }: Candidate) =>
      previous ? stamp?.run === previous.run && stamp.call === previous.call && stamp.hop > previous.hop : !stamp?.hop;
    let first: Candidate | undefined;
    for (let at = pool.served; at < candidates.length; at++) {
      const candidate = candidates[at];
      if (isServed(candidate) || !isFree(candidate)) continue;
      if (!followsRedirects || (used.size > 0 && !previous) || continues(candidate)) return candidate;
      first ??= candidate;
    }
    return first ?? candidates.findLast(isFree);
  }
}
