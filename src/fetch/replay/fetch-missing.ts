import type { Archive } from "../../archive/archive.ts";
import type { Choice } from "../../archive/by-time.ts";
import type { Located } from "../../archive/catalog.ts";
import type { Wanted } from "../../archive/match.ts";
import { placeOfEntry } from "../../archive/match.ts";
import type { NamePatterns } from "../../captures/form-fields.ts";
import { withOriginal } from "../../captures/originals.ts";
import { REDACTED } from "../../captures/secrets/names.ts";
import { shownUrl } from "../../captures/secrets/redactor.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { ignore } from "../../io/async/iterate.ts";
import { Turns } from "../../io/async/turns.ts";
import { quote, WarcError } from "../../io/errors.ts";
import type { Hop } from "../redirects.ts";
import type { Upload } from "../transport.ts";
import { uploadBytes } from "../upload.ts";
import { URL_SHOWN } from "./miss.ts";
import type { RedirectChain } from "./redirect-chain.ts";
import type { ReplayOptions } from "./replayer.ts";
import { Replayer } from "./replayer.ts";
import { hasPlaceholder, identify } from "./secrets.ts";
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
}

/** The archive has answered a redirect, but lacks what that leads to, which cannot be fetched without it. */
export class BrokenChain extends Error {}

/** Captures of one request differ in little but their user agent, so a few are enough. */
const RECENT_KEPT = 4;

/** A secret that came from the archive is only a placeholder, and what a server made of that must not be stored. */
function withoutReplayedSecrets(hop: Hop<Upload>, wanted: Wanted, hasReplayedLogin: boolean): Hop<Upload> {
  const headers = new Headers(hop.headers);
  // The server can start a new session for a visitor who has not logged in.
  const cookies = headers
    .get("cookie")
    ?.split(/;\s*/)
    .filter((cookie) => hasReplayedLogin || !cookie.endsWith(`=${REDACTED}`));
  if (cookies?.length) headers.set("cookie", cookies.join("; "));
  else headers.delete("cookie");
  if (!hasPlaceholder({ ...wanted, headers })) return { ...hop, headers };
  throw new WarcError(
    "not-archived",
    `${quote(shownUrl(wanted.url), URL_SHOWN)} is missing, and cannot be fetched with a secret that was replayed as ${REDACTED}; ` +
      'give the request that obtains the secret `cache: "no-store"` (through the proxy, `Cache-Control: no-store`), or keep credentials',
  );
}

/** Answers each hop from the archive if it can, and otherwise has it fetched. */
export class FetchMissing {
  /** Whether a request that is repeated is always answered from the archive, unless it asks for a fresh answer. */
  readonly fetchesOnce: boolean;
  readonly #replayer: Replayer;
  readonly #ignoreHeaders: NamePatterns | undefined;
  /** Of equal requests, one is fetched, and the others wait for it to be stored. */
  readonly #turns = new Turns();
  /** The responses written since the archive was opened, which its indexes do not have. */
  readonly #written = new Map<string, Located>();
  /** The latest of them, by request. */
  readonly #recent = new Map<string, Located[]>();
  #hasReplayed = false;
  #hasReplayedLogin = false;

  constructor(archive: Archive, options: FetchMissingOptions) {
    const { maxStale = Infinity } = options;
    if (typeof maxStale !== "number" || !(maxStale >= 0))
      throw new WarcError("invalid-argument", "maxStale is a number of milliseconds");
    this.#replayer = new Replayer(archive, { ...options, at: undefined, order: undefined }, { maxStale });
    this.fetchesOnce = maxStale === Infinity;
    this.#ignoreHeaders = options.ignoreHeaders;
  }

  /** `fetch` sends a hop, and also gives where its response is once that is stored. */
  async answer<Live extends { headers: Headers; written: Promise<Written | undefined> }>(
    hop: Hop<Upload>,
    chain: RedirectChain,
    fetch: (hop: Hop<Upload>) => Promise<Live>,
  ): Promise<StoredAnswer | Live> {
    const { matcher, redirects } = this.#replayer;
    const wanted = toWanted(hop, await uploadBytes(hop.body));
    redirects.takeUp(chain, wanted.url);
    const identity = identify(wanted, matcher, this.#ignoreHeaders);
    const key = identity.key();
    // Each POST has its own result, at whatever URL.
    const ownKey = key + (chain.post ?? "");

    const fetchAndNote = async (resolve: (live: Live) => void) => {
      const live = await fetch(this.#hasReplayed ? withoutReplayedSecrets(hop, wanted, this.#hasReplayedLogin) : hop);
      chain.passed(wanted.method, () => key);
      chain.wantsFresh ||= chain.post !== undefined;
      chain.previous = undefined;
      redirects.note(chain, wanted.url, live.headers.get("location"));
      resolve(live);
      const noted = live.written.then((written) => {
        if (!written) return;
        this.#note(written, [key, ownKey], identity.owner);
        chain.used.add(placeOfEntry(written.located));
      }, ignore);
      // Nobody can wait for the end of a stream of events.
      if (!live.headers.get("content-type")?.startsWith("text/event-stream")) await noted;
    };
    return new Promise((resolve, reject) => {
      const inTurn = async () => {
        const needsEarlierHops =
          hop.redirected && (chain.post !== undefined || hasPlaceholder({ ...wanted, headers: new Headers() }));
        const stored = await this.#stored(hop, () => this.#replayer.choose(wanted, chain, this.#recent.get(ownKey)));
        if (!stored && needsEarlierHops) throw new BrokenChain();
        if (!stored) return fetchAndNote(resolve);
        this.#hasReplayed = true;
        this.#hasReplayedLogin ||= matcher.redacted(wanted).body !== wanted.body;
        resolve(stored);
      };
      (chain.wantsFresh ? fetchAndNote(resolve) : this.#turns.take(key, inTurn)).catch(reject);
    });
  }

  /** Notes an exchange that another client has made, so that it is not fetched again. */
  async noteGiven(hop: Hop<Upload>, written: Written): Promise<void> {
    const wanted = toWanted(hop, await uploadBytes(hop.body));
    const { key, owner } = identify(wanted, this.#replayer.matcher, this.#ignoreHeaders);
    this.#note(written, [key()], owner);
  }

  #note({ id, located }: Written, keys: string[], owner: string): void {
    this.#written.set(id, located);
    for (const key of new Set(keys))
      this.#recent.set(key, [...(this.#recent.get(key) ?? []), located].slice(-RECENT_KEPT));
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
