import type { Archive } from "../../archive/archive.ts";
import type { Choice } from "../../archive/by-time.ts";
import type { Located } from "../../archive/catalog.ts";
import { placeOfEntry } from "../../archive/catalog.ts";
import type { Wanted } from "../../archive/match.ts";
import type { NamePatterns } from "../../captures/form-fields.ts";
import { withOriginal } from "../../captures/originals.ts";
import type { RunStamp } from "../../captures/run-stamp.ts";
import { shownUrl } from "../../captures/secrets/redactor.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { ignore } from "../../io/async/iterate.ts";
import { Turns } from "../../io/async/turns.ts";
import { quote, WarcError } from "../../io/errors.ts";
import type { RedirectChain } from "../redirect-chain.ts";
import { canChangeServer } from "../redirect-chain.ts";
import type { Hop } from "../redirects.ts";
import { nextHop, targetOf } from "../redirects.ts";
import type { Upload } from "../transport.ts";
import { uploadBytes } from "../upload.ts";
import { chosenHeaders } from "./header-agreement.ts";
import { URL_SHOWN } from "./miss.ts";
import type { ReplayOptions } from "./replayer.ts";
import { Replayer } from "./replayer.ts";
import { digestOf, hasPlaceholder, ownerOf, withoutReplayedSecrets } from "./secrets.ts";
import type { StoredAnswer } from "./stored-answer.ts";
import { toAnswer, toWanted } from "./stored-answer.ts";

/** Options for answering from an archive, and fetching only what it lacks. */
export interface FetchMissingOptions extends Omit<ReplayOptions, "at" | "order"> {
  /** `"missing"` answers from the archive where it can, and fetches and stores the rest. By default all is fetched. */
  replay?: "missing";
  /** With `replay`: a capture older than this many milliseconds counts as missing. Default: none does. */
  maxStale?: number;
}

/** A response that has just been stored. */
export interface Written {
  id: string;
  located: Located;
  stamp: RunStamp | undefined;
}

/** The archive has answered a redirect, but lacks what that leads to, which cannot be fetched without it. */
export class BrokenChain extends Error {}

/** Captures of one request differ in little but their user agent, so a few are enough. */
const RECENT_KEPT = 4;

/** Names what came after this hop. Its request would not do: clients that share a POST may have other cookies. */
const resultKey = ({ run, call, hop }: RunStamp) => `${run} ${call}.${hop}`;

function brokenChain({ redirected, url }: Hop<Upload>): Error {
  if (redirected) return new BrokenChain();
  return new WarcError(
    "not-archived",
    `${quote(shownUrl(url), URL_SHOWN)} is missing as the result of a POST that was replayed; ` +
      'send the POST again, or give it `cache: "no-store"` (through the proxy, `Cache-Control: no-store`)',
  );
}

/** Answers each hop from the archive if it can, and otherwise has it fetched. */
export class FetchMissing {
  readonly #replayer: Replayer;
  readonly #ignoreHeaders: NamePatterns | undefined;
  /** Of equal requests, one is fetched, and the others wait for it to be stored. */
  readonly #turns = new Turns();
  /** The responses written since the archive was opened, which its indexes do not have. */
  readonly #written = new Map<string, Located>();
  /** The latest of them, by request; and for what a redirect led to, also by `resultKey`. */
  readonly #recent = new Map<string, Located[]>();
  /** For each request with secrets, whose they were the first time. */
  readonly #firstOwners = new Map<string, string>();
  #hasReplayed = false;
  #hasReplayedLogin = false;

  constructor(archive: Archive, options: FetchMissingOptions) {
    const { maxStale = Infinity } = options;
    if (typeof maxStale !== "number" || !(maxStale >= 0))
      throw new WarcError("invalid-argument", "maxStale is a number of milliseconds");
    this.#replayer = new Replayer(archive, { ...options, at: undefined, order: undefined }, { maxStale });
    this.#ignoreHeaders = options.ignoreHeaders;
  }

  /** `fetch` sends a hop, and also gives where its response is once that is stored. */
  async answer<Live extends { headers: Headers; written: Promise<Written | undefined> }>(
    hop: Hop<Upload>,
    chain: RedirectChain,
    fetch: (hop: Hop<Upload>) => Promise<Live>,
  ): Promise<StoredAnswer | Live> {
    const wanted = toWanted(hop, await uploadBytes(hop.body));
    const { key, owner } = this.#identify(wanted);
    const { hasPosted, isLive } = chain;
    chain.reason = chain.wantsFresh ? "fresh" : hasPosted || this.#isOtherOwner(wanted, owner) ? "also" : undefined;

    const fetchAndNote = async (resolve: (live: Live) => void) => {
      const live = await fetch(this.#hasReplayed ? withoutReplayedSecrets(hop, wanted, this.#hasReplayedLogin) : hop);
      resolve(live);
      const noted = live.written.then((written) => {
        if (!written) return;
        this.#note(written, key, owner);
        chain.used.add(placeOfEntry(written.located));
      }, ignore);
      // Nobody can wait for the end of a stream of events.
      if (!live.headers.get("content-type")?.startsWith("text/event-stream")) await noted;
    };
    return new Promise((resolve, reject) => {
      const inTurn = async () => {
        // The server has just had the POST, so only it knows the result.
        if (hasPosted && isLive) return fetchAndNote(resolve);
        const stored = await this.#usable(hop, wanted, key, chain);
        if (stored) {
          this.#hasReplayed = true;
          this.#hasReplayedLogin ||= this.#replayer.matcher.redacted(wanted).body !== wanted.body;
          return resolve(stored);
        }
        const isSigned = hop.redirected && !isLive && hasPlaceholder({ ...wanted, headers: new Headers() });
        if (!hasPosted && !isSigned) return fetchAndNote(resolve);
        this.#replayer.discard(chain);
        throw brokenChain(hop);
      };
      // The results of different POSTs have nothing to wait for from each other.
      const turn = hasPosted && chain.previous ? resultKey(chain.previous) : key;
      (chain.wantsFresh ? fetchAndNote(resolve) : this.#turns.take(turn, inTurn)).catch(reject);
    });
  }

  /** A client that follows redirects by itself cannot be taken back to a POST, so it gets none whose result failed. */
  async #usable(
    hop: Hop<Upload>,
    wanted: Wanted,
    key: string,
    chain: RedirectChain,
  ): Promise<StoredAnswer | undefined> {
    const replayer = this.#replayer;
    const recent = this.#recent.get(chain.hasPosted && chain.previous ? resultKey(chain.previous) : key);
    for (;;) {
      const stored = await this.#stored(hop, () => replayer.choose(wanted, chain, recent));
      const { previous, followsRedirects, hasPosted } = chain;
      const isOpenPost = !followsRedirects && !hasPosted && canChangeServer(hop.method);
      if (!stored || !previous || !isOpenPost || !targetOf(stored, hop.url)) return stored;
      const next = nextHop(hop, stored);
      const result = toWanted(next, next.body && wanted.body);
      if (!(await replayer.hasFailedResult(result, previous, this.#recent.get(resultKey(previous))))) return stored;
      replayer.discard(chain);
    }
  }

  #isOtherOwner(wanted: Wanted, owner: string): boolean {
    if (!owner) return false;
    const { matcher } = this.#replayer;
    const request = digestOf(matcher.identity(matcher.redacted(wanted)));
    if (!this.#firstOwners.has(request)) this.#firstOwners.set(request, owner);
    return this.#firstOwners.get(request) !== owner;
  }

  #identify(wanted: Wanted): { key: string; owner: string } {
    const { matcher } = this.#replayer;
    const headers = chosenHeaders(wanted, this.#ignoreHeaders);
    return { key: digestOf([matcher.identity(wanted), headers]), owner: ownerOf(wanted, matcher, this.#ignoreHeaders) };
  }

  /** Notes an exchange that another client has made, so that it is not fetched again. */
  async noteGiven(hop: Hop<Upload>, written: Written): Promise<void> {
    const wanted = toWanted(hop, await uploadBytes(hop.body));
    const { key, owner } = this.#identify(wanted);
    this.#note(written, key, owner);
  }

  #note({ id, located, stamp }: Written, key: string, owner: string): void {
    this.#written.set(id, located);
    for (const one of stamp?.hop ? [key, resultKey({ ...stamp, hop: stamp.hop - 1 })] : [key])
      this.#recent.set(one, [...(this.#recent.get(one) ?? []), located].slice(-RECENT_KEPT));
    this.#replayer.noteFetched(located, owner);
  }

  async #stored(hop: Hop<Upload>, choose: () => Promise<Choice | undefined>): Promise<StoredAnswer | undefined> {
    try {
      const choice = await choose();
      return choice && (await toAnswer(choice, hop, (record) => this.#resolve(record)));
    } catch (error) {
      // What has been pruned meanwhile can be fetched again.
      if (["missing-original", "source-changed"].includes((error as WarcError).code)) return undefined;
      throw error;
    }
  }

  async #resolve(record: WarcRecord): Promise<WarcRecord> {
    const { archive } = this.#replayer;
    const original = this.#written.get(record.headers.get("warc-refers-to") ?? "");
    return original
      ? withOriginal(record, await this.#resolve(await archive.catalog.load(original)))
      : archive.resolve(record);
  }
}
