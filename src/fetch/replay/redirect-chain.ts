import type { RunStamp } from "../../captures/run-stamp.ts";
import { sentUrl } from "../../captures/urls/sent-url.ts";
import { targetOf } from "../redirects.ts";

/** The values of a request's `cache` that ask for a fresh answer. */
const FRESH = ["no-store", "reload", "no-cache"];

/** One call to `fetch`, over all its redirects. */
export class RedirectChain {
  /** The places of the captures that it has had. */
  readonly used = new Set<string>();
  /** The stamp of the last hop that the archive answered. */
  previous?: RunStamp;
  /** Stands for the last hop that could change the server, such as a POST. What follows is its result. */
  post?: string;
  /** Whether the next hop wants an answer of its own, and not one that an equal request has had. */
  wantsFresh: boolean;
  readonly followsRedirects: boolean;

  constructor({ redirect, cache }: Partial<Pick<Request, "redirect" | "cache">>) {
    this.followsRedirects = redirect === "follow";
    this.wantsFresh = FRESH.includes(`${cache}`);
  }

  /** Notes a hop that has been answered. `key` gives what stands for it. */
  passed(method: string, key: () => string): void {
    if (method !== "GET" && method !== "HEAD") this.post = key();
  }

  /** Whether a capture with this stamp came after the last hop, in the same call. */
  goesOnWith(stamp: RunStamp | undefined): boolean {
    const { previous } = this;
    return previous
      ? stamp?.run === previous.run && stamp.call === previous.call && stamp.hop > previous.hop
      : !stamp?.hop;
  }
}

/** A client follows a redirect at once or never, so few need to be remembered. */
const OPEN_REDIRECTS = 1000;

/** The redirects of POSTs that a client is to follow by itself, as one with a cookie jar or behind the proxy does. */
export class OpenRedirects {
  readonly #byTarget = new Map<string, RedirectChain>();

  note(chain: RedirectChain, url: string, location: string | null | undefined): void {
    const target = location && chain.post && !chain.followsRedirects && targetOf(location, url);
    if (!target) return;
    this.#byTarget.set(sentUrl(target.href), chain);
    if (this.#byTarget.size > OPEN_REDIRECTS) this.#byTarget.delete(this.#byTarget.keys().next().value as string);
  }

  /** If one of them leads to `url`, makes `chain` go on from there. */
  takeUp(chain: RedirectChain, url: string): void {
    const earlier = this.#byTarget.get(url);
    if (!earlier) return;
    this.#byTarget.delete(url);
    chain.post = earlier.post;
    chain.previous = earlier.previous;
    chain.wantsFresh ||= earlier.wantsFresh;
  }
}
