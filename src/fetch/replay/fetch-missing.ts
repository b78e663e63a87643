import type { Archive } from "../../archive/archive.ts";
import type { Choice } from "../../archive/by-time.ts";
import type { Located } from "../../archive/catalog.ts";
import type { Wanted } from "../../archive/match.ts";
import { placeOfEntry } from "../../archive/match.ts";
import type { NamePatterns } from "../../captures/form-fields.ts";
import { withOriginal } from "../../captures/originals.ts";
import { isCredential, REDACTED } from "../../captures/secrets/names.ts";
import { shownUrl } from "../../captures/secrets/redactor.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { ignore } from "../../io/async/iterate.ts";
import { Turns } from "../../io/async/turns.ts";
import { quote, WarcError } from "../../io/errors.ts";
import { toByteString, utf8 } from "../../platform/bytes.ts";
import { hashOf } from "../../platform/hash.ts";
import type { Hop } from "../redirects.ts";
import type { Upload } from "../transport.ts";
import { uploadBytes } from "../upload.ts";
import { countedHeaders, isAmbient } from "./header-agreement.ts";
import { URL_SHOWN } from "./miss.ts";
import type { RedirectChain, ReplayOptions } from "./replayer.ts";
import { Replayer } from "./replayer.ts";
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

/** The values of a request's `cache` that ask for a fresh answer. */
const ALWAYS_FETCHED = ["no-store", "reload", "no-cache"];

/** Captures of one request differ in little but their user agent, so a few are enough. */
const RECENT_KEPT = 4;

const digestOf = (value: unknown) => toByteString(hashOf("sha256", utf8(JSON.stringify(value))));

/** A secret that came from the archive is only a placeholder, and what a server made of that must not be stored. */
function withoutReplayedSecrets(hop: Hop<Upload>, { url, body }: Wanted, hasReplayedLogin: boolean): Hop<Upload> {
  const headers = new Headers(hop.headers);
  // The server can start a new session for a visitor who has not logged in.
  const cookies = headers
    .get("cookie")
    ?.split(/;\s*/)
    .filter((cookie) => hasReplayedLogin || !cookie.endsWith(`=${REDACTED}`));
  if (cookies?.length) headers.set("cookie", cookies.join("; "));
  else headers.delete("cookie");
  const placeholder = new RegExp(`(^|[=" \n])${REDACTED}($|[&;"\r])`);
  if (![url, ...headers.values(), toByteString(body)].some((text) => placeholder.test(text)))
    return { ...hop, headers };
  throw new WarcError(
    "not-archived",
    `${quote(shownUrl(url), URL_SHOWN)} is missing, and cannot be fetched with a secret that was replayed as ${REDACTED}; ` +
      'give the request that obtains the secret `cache: "no-store"` (through the proxy, `Cache-Control: no-store`), or keep credentials',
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
  /** The latest of them, by request. */
  readonly #recent = new Map<string, Located[]>();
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
    cache: Request["cache"] | undefined,
    chain: RedirectChain,
    fetch: (hop: Hop<Upload>) => Promise<Live>,
  ): Promise<StoredAnswer | Live> {
    const { matcher } = this.#replayer;
    const wanted = toWanted(hop, await uploadBytes(hop.body));
    const redacted = matcher.redacted(wanted);
    const headers = [...countedHeaders(hop.headers, this.#ignoreHeaders)].filter(([name]) => !isAmbient(name));
    const credentials = headers.filter(([name]) => isCredential(name));
    const owner = credentials.length || redacted !== wanted ? digestOf([credentials, matcher.identity(wanted)]) : "";
    const key = digestOf([matcher.identity(wanted), headers]);

    const fetchAndNote = async (resolve: (live: Live) => void) => {
      const live = await fetch(this.#hasReplayed ? withoutReplayedSecrets(hop, wanted, this.#hasReplayedLogin) : hop);
      resolve(live);
      const noted = live.written.then((written) => {
        if (!written) return;
        this.#written.set(written.id, written.located);
        this.#recent.set(key, [...(this.#recent.get(key) ?? []), written.located].slice(-RECENT_KEPT));
        this.#replayer.noteFetched(written.located, owner);
        chain.used.add(placeOfEntry(written.located));
      }, ignore);
      // Nobody can wait for the end of a stream of events.
      if (!live.headers.get("content-type")?.startsWith("text/event-stream")) await noted;
    };
    return new Promise((resolve, reject) => {
      const inTurn = async () => {
        const stored = await this.#stored(hop, () =>
          this.#replayer.choose(wanted, chain, owner, this.#recent.get(key)),
        );
        if (!stored) return fetchAndNote(resolve);
        this.#hasReplayed = true;
        this.#hasReplayedLogin ||= redacted.body !== wanted.body;
        resolve(stored);
      };
      (ALWAYS_FETCHED.includes(`${cache}`) ? fetchAndNote(resolve) : this.#turns.take(key, inTurn)).catch(reject);
    });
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
    return original ? withOriginal(record, await archive.catalog.load(original)) : archive.resolve(record);
  }
}
