import type { RunStamp } from "../captures/run-stamp.ts";
import { sentUrl } from "../captures/urls/sent-url.ts";
import type { Hop } from "./redirects.ts";
import { targetOf } from "./redirects.ts";

/** The values of a request's `cache` that ask for a fresh answer. */
const FRESH = ["no-store", "reload", "no-cache"];

/** One call to `fetch`, over all its redirects. */
export class RedirectChain {
  /** The places of the captures that it has had. */
  used = new Set<string>();
  /** The stamp of its last hop. */
  previous?: RunStamp;
  /** Whether that hop went to the server, and was not answered from an archive. */
  isLive = false;
  /** Whether a hop so far could change the server, as a POST can. What follows is then its result. */
  hasPosted = false;
  /** For the stamp of the next hop that is fetched. */
  reason: RunStamp["reason"];
  /** Whether it wants answers of its own, and not those that equal requests have had. */
  readonly wantsFresh: boolean;
  readonly followsRedirects: boolean;

  constructor({ redirect, cache }: Partial<Pick<Request, "redirect" | "cache">>) {
    this.followsRedirects = redirect === "follow";
    this.wantsFresh = FRESH.includes(`${cache}`);
  }

  /** Whether a capture with this stamp came after the last hop, in the same call. */
  goesOnWith(stamp: RunStamp | undefined): boolean {
    const { previous } = this;
    return previous
      ? stamp?.run === previous.run && stamp.call === previous.call && stamp.hop > previous.hop
      : !stamp?.hop;
  }
}

export const canChangeServer = (method: string) => method !== "GET" && method !== "HEAD";

/** A client follows a redirect at once or never, so few targets need to be remembered. */
const TARGETS_KEPT = 1000;

/**
 * Keeps a POST and its result in one chain, also when the client follows the redirect by itself, as one with a cookie
 * jar or behind the proxy does. The next request for the target goes on from the oldest redirect to it.
 */
export class OpenRedirects {
  readonly #byTarget = new Map<string, { chain: RedirectChain; answeredAt: number }[]>();
  #clock = 0;

  /** Every hop of a chain is to be answered through this. */
  async pass<Answer extends { status: number; headers: Headers }>(
    chain: RedirectChain,
    hop: Hop<unknown>,
    answer: () => Promise<Answer>,
  ): Promise<Answer> {
    if (!hop.redirected && this.#byTarget.size) this.#takeUp(chain, sentUrl(hop.url));
    const askedAt = ++this.#clock;
    const answered = await answer();
    chain.hasPosted ||= canChangeServer(hop.method);
    const target = chain.hasPosted && !chain.followsRedirects && targetOf(answered, hop.url);
    if (target) this.#note(chain, sentUrl(target.href), askedAt);
    return answered;
  }

  #note(chain: RedirectChain, target: string, askedAt: number): void {
    // A client that has posted again is not going to follow what it had by then.
    const open = this.#byTarget.get(target)?.filter(({ answeredAt }) => answeredAt > askedAt) ?? [];
    this.#byTarget.set(target, [...open, { chain, answeredAt: ++this.#clock }]);
    if (this.#byTarget.size > TARGETS_KEPT) this.#byTarget.delete(this.#byTarget.keys().next().value as string);
  }

  #takeUp(chain: RedirectChain, url: string): void {
    const open = this.#byTarget.get(url);
    const earlier = open?.shift()?.chain;
    if (!earlier) return;
    if (!open?.length) this.#byTarget.delete(url);
    const { used, previous, isLive } = earlier;
    Object.assign(chain, { used, previous, isLive, hasPosted: true });
  }
}
