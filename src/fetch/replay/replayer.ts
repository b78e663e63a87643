import type { Archive } from "../../archive/archive.ts";
import type { Choice } from "../../archive/by-time.ts";
import { nearestInTime } from "../../archive/by-time.ts";
import type { Candidate } from "../../archive/candidate.ts";
import type { Located } from "../../archive/catalog.ts";
import { placeOfEntry } from "../../archive/catalog.ts";
import { FileRunFinder } from "../../archive/file-runs.ts";
import type { MatcherOptions, Tier, Wanted } from "../../archive/match.ts";
import { Matcher } from "../../archive/match.ts";
import { hasNearMatches } from "../../captures/request-identity.ts";
import type { RunStamp } from "../../captures/run-stamp.ts";
import type { DateInit } from "../../codec/warc/dates.ts";
import { toDate } from "../../codec/warc/dates.ts";
import { Turns } from "../../io/async/turns.ts";
import { WarcError } from "../../io/errors.ts";
import { RedirectChain } from "../redirect-chain.ts";
import type { Pool, Run } from "./run.ts";
import { RunList } from "./run-list.ts";
import { hasPlaceholder, ownerOf } from "./secrets.ts";

/** How replay matches requests, and chooses among their captures. */
export interface ReplayOptions extends MatcherOptions {
  /** `"recorded"` gives the answers of the latest run in their order. `"latest"` always gives the latest. Default: `"recorded"`. */
  order?: "recorded" | "latest";
  /** Always gives the capture nearest to this time. */
  at?: DateInit;
  /** Request headers that never tell one capture from another. Trace IDs, dates and the like are known already. */
  ignoreHeaders?: (string | RegExp)[];
}

/** For a caller that can fetch instead: only a good capture of the very same request will do. */
export interface Demands {
  /** In milliseconds. */
  maxStale: number;
}

/** One request that is being answered. */
interface Asking {
  wanted: Wanted;
  chain: RedirectChain;
  /** Stands for the request's secrets. A capture that one owner has had is not repeated for another. */
  owner: string;
  /** Whether the answer counts as served. */
  advances: boolean;
}

/** How far back a run is looked for whose request headers agree, when those of the latest do not. */
const RUNS_SEARCHED = 100;

/** Other credentials may have been refused. */
const isRefusal = ({ status }: Candidate, owner: string) => owner !== "" && (status === 401 || status === 403);
const wasReloaded = ({ sent }: Candidate) => /^(no-cache|max-age=0)$/.test(sent?.get("cache-control") ?? "");

/** The first result that `find` gives, from the latest run on. */
async function inAnyRun<Found>(runs: RunList, find: (run: Run) => Found): Promise<Found | undefined> {
  for (let index = 0, run = await runs.at(0); run; run = await runs.at(++index)) {
    const found = find(run);
    if (found) return found;
  }
  return undefined;
}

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
  /** By place: the `owner` that each was served to. */
  readonly #served = new Map<string, string>();
  readonly #discarded = new Set<string>();
  readonly #turns = new Turns();

  constructor(archive: Archive, options: ReplayOptions, demands?: Demands) {
    const { order = "recorded", at } = options;
    if (order !== "recorded" && order !== "latest")
      throw new WarcError("invalid-argument", 'order is "recorded" or "latest"');
    if (!Array.isArray(options.ignoreHeaders ?? []))
      throw new WarcError("invalid-argument", "ignoreHeaders is a list of names");
    this.archive = archive;
    this.matcher = new Matcher(archive.catalog, archive.requests, options);
    this.#options = options;
    this.#demands = demands;
    if (order === "latest" || at !== undefined)
      this.#time = { at: at === undefined ? undefined : toDate(at).getTime() };
  }

  /**
   * The capture to serve now. Calls for one request are answered in the order they were made.
   * `recent` are captures of this very request that were written after the archive was opened.
   */
  choose(wanted: Wanted, chain: RedirectChain, recent: Located[] = []): Promise<Choice | undefined> {
    return this.#turns.take(this.#turnOf(wanted), async () => {
      const owner = ownerOf(wanted, this.matcher, this.#options.ignoreHeaders);
      const choice = await this.#search({ wanted, chain, owner, advances: true }, recent);
      if (choice || wanted.method !== "HEAD") return choice;
      // A GET's head will do, and that GET is still to be served.
      return this.#search({ wanted: { ...wanted, method: "GET" }, chain, owner, advances: false }, []);
    });
  }

  /** Whether the request that a stored POST redirects to had a failure for its answer. Nothing counts as served. */
  async hasFailedResult(wanted: Wanted, previous: RunStamp, recent: Located[] = []): Promise<boolean> {
    const chain = Object.assign(new RedirectChain({}), { previous, hasPosted: true });
    const choice = await this.#turns.take(this.#turnOf(wanted), () =>
      this.#search({ wanted, chain, owner: "", advances: false }, recent),
    );
    return choice?.candidate.isFailure === true;
  }

  /** The captures of this chain lead to no good answer, and are not served again. */
  discard({ used }: RedirectChain): void {
    for (const place of used) this.#discarded.add(place);
  }

  /** Notes a capture that was fetched, and so served, since the archive was opened. */
  noteFetched(located: Located, owner: string): void {
    this.#served.set(placeOfEntry(located), owner);
  }

  #turnOf(wanted: Wanted): string {
    return this.matcher.identity(this.matcher.redacted(wanted));
  }

  async #search(asking: Asking, recent: Located[]): Promise<Choice | undefined> {
    const { archive, matcher } = this;
    const { wanted, chain } = asking;
    async function* tiers(): AsyncGenerator<Tier> {
      const load = async (located: Located) => ({ located, record: await archive.catalog.load(located) });
      if (recent.length) yield { id: undefined, entries: async () => [...recent], load };
      yield* matcher.tiers(wanted);
    }
    const choice = await archive.catalog.search(async () => {
      for await (const tier of tiers()) {
        const found = this.#time
          ? await nearestInTime(archive, tier, wanted.headers, this.#time.at, chain.used)
          : await this.#inRecordedOrder(tier, asking);
        if (found) return found;
      }
      return undefined;
    });
    if (!choice) return undefined;
    chain.used.add(placeOfEntry(choice.located));
    chain.previous = choice.candidate.stamp;
    chain.isLive = false;
    return choice;
  }

  async #inRecordedOrder(tier: Tier, asking: Asking): Promise<Choice | undefined> {
    let runs = tier.id === undefined ? undefined : this.#runLists.get(tier.id);
    // The only capture of a request needs no memory, unless other requests can match it too.
    let isRemembered =
      runs !== undefined ||
      hasNearMatches(this.#options) ||
      tier.id === undefined ||
      (!!this.#demands && asking.owner !== "");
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
    const candidate = await this.#fromBestRun(runs, asking);
    const { lastRead } = runs;
    runs.lastRead = undefined;
    if (!candidate) return undefined;
    const { located } = candidate;
    const record = lastRead?.located === located ? lastRead.record : await this.archive.catalog.load(located);
    if (asking.advances && isRemembered) this.#served.set(placeOfEntry(located), asking.owner);
    return { located, record, candidate };
  }

  /** From the latest run that was asked the same. Failing that, from the latest that can answer at all. */
  async #fromBestRun(runs: RunList, asking: Asking): Promise<Candidate | undefined> {
    const { wanted, chain, owner } = asking;
    const { headers } = wanted;
    const demands = this.#demands;
    const post = chain.hasPosted && chain.previous;
    if (post) {
      const result = await inAnyRun(runs, (run) => run.after(post));
      if (result) return demands && asking.advances && result.isFailure ? undefined : result;
      // Any other capture is not this POST's result.
      if (demands && !(await inAnyRun(runs, (run) => run.hasCallAfter(post)))) return undefined;
    }
    let fallback: Candidate | undefined;
    const variants = new Map<string, Set<string>>();
    for (let index = 0; index < RUNS_SEARCHED || !(fallback || demands); index++) {
      const run = await runs.at(index);
      if (!run) break;
      const asked = run.counted(headers);
      const candidate = this.#next(run.poolFor(headers, asked), asking);
      if (!candidate || (demands && (candidate.isFailure || isRefusal(candidate, owner)))) continue;
      if (!run.conflict(candidate, asked, demands !== undefined)) return candidate;
      fallback ??= candidate;
      for (const name of asked.keys())
        variants.set(name, new Set([...(variants.get(name) ?? []), ...run.variants(name)]));
    }
    const isUnknownVariant = [...variants].some(
      ([name, values]) => values.size > 1 && !values.has(headers.get(name) ?? ""),
    );
    return demands || isUnknownVariant ? undefined : fallback;
  }

  /** The first that has not been served, and after them all the last again. */
  #next(pool: Pool, { wanted, chain, owner }: Asking): Candidate | undefined {
    const { candidates } = pool;
    // What was fetched with `cache: "reload"` has replaced all before it.
    if (this.#demands && pool.served === 0) pool.served = Math.max(candidates.findLastIndex(wasReloaded), 0);
    const isServed = ({ located }: Candidate) => this.#served.has(placeOfEntry(located));
    const oldest = Date.now() - (this.#demands?.maxStale ?? Infinity);
    const isFree = ({ located, time }: Candidate) =>
      time > oldest && !chain.used.has(placeOfEntry(located)) && !this.#discarded.has(placeOfEntry(located));
    while (pool.served < candidates.length && isServed(candidates[pool.served])) pool.served++;
    // Calls that overlap reach a redirect's target in any order, so each takes the hop that followed its own.
    const { previous, followsRedirects, used } = chain;
    let next: Candidate | undefined;
    for (let at = pool.served; at < candidates.length; at++) {
      const candidate = candidates[at];
      if (isServed(candidate) || !isFree(candidate)) continue;
      const fits =
        !followsRedirects || (used.size > 0 && (!previous || chain.isLive)) || chain.goesOnWith(candidate.stamp);
      if (fits || !next) next = candidate;
      if (fits) break;
    }
    const lastOwn = () =>
      candidates.findLast((one) => isFree(one) && this.#served.get(placeOfEntry(one.located)) === owner);
    if (next) {
      // Placeholders all look alike, so they cannot show that the secrets are the same as before.
      const { reason, hop } = next.stamp ?? {};
      const isRepeat = reason && !chain.wantsFresh && (reason === "fresh" || hop || !hasPlaceholder(wanted));
      return (isRepeat && lastOwn()) || next;
    }
    const last = this.#demands ? undefined : candidates.findLast(isFree);
    return last && !last.stamp?.reason ? last : (lastOwn() ?? last);
  }
}
