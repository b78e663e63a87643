import type { Archive } from "../../archive/archive.ts";
import { placeOfEntry } from "../../archive/by-time.ts";
import type { Located } from "../../archive/catalog.ts";
import type { Wanted } from "../../archive/match.ts";
import type { NamePatterns } from "../../captures/form-fields.ts";
import { withOriginal } from "../../captures/originals.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { Turns } from "../../io/async/turns.ts";
import { WarcError } from "../../io/errors.ts";
import type { Upload } from "../capturing-fetch.ts";
import type { Hop } from "../redirects.ts";
import { uploadBytes } from "../upload.ts";
import { countedHeaders } from "./header-agreement.ts";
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

/** Answers each hop from the archive if it can, and otherwise has it fetched. */
export class FetchMissing {
  readonly #replayer: Replayer;
  readonly #ignoreHeaders: NamePatterns | undefined;
  /** Of equal requests, one is fetched, and the others wait for it to be stored. */
  readonly #turns = new Turns();
  /** The responses written since the archive was opened, which its indexes do not have. */
  readonly #written = new Map<string, Located>();

  constructor(archive: Archive, options: FetchMissingOptions) {
    const { maxStale = Infinity } = options;
    if (typeof maxStale !== "number" || !(maxStale >= 0))
      throw new WarcError("invalid-argument", "maxStale is a number of milliseconds");
    this.#replayer = new Replayer(archive, { ...options, at: undefined, order: undefined }, { maxStale });
    this.#ignoreHeaders = options.ignoreHeaders;
  }

  /** `fetch` sends the hop, and also gives where its response is once that is stored. */
  async answer<Live extends { written: Promise<Written | undefined> }>(
    hop: Hop<Upload>,
    { cache }: Request,
    chain: RedirectChain,
    fetch: () => Promise<Live>,
  ): Promise<StoredAnswer | Live> {
    const wanted = toWanted(hop, await uploadBytes(hop.body));
    const identity = this.#replayer.matcher.identity(wanted);
    const key = `${identity} ${JSON.stringify([...countedHeaders(hop.headers, this.#ignoreHeaders)])}`;
    return new Promise((resolve, reject) => {
      const turn = this.#turns.take(key, async () => {
        const stored = ALWAYS_FETCHED.includes(cache) ? undefined : await this.#stored(wanted, hop, chain);
        if (stored) return resolve(stored);
        const live = await fetch();
        resolve(live);
        const written = await live.written;
        if (!written) return;
        this.#written.set(written.id, written.located);
        this.#replayer.add(identity, written.located);
        chain.used.add(placeOfEntry(written.located));
      });
      turn.catch(reject);
    });
  }

  async #stored(wanted: Wanted, hop: Hop<Upload>, chain: RedirectChain): Promise<StoredAnswer | undefined> {
    try {
      const choice = await this.#replayer.choose(wanted, chain);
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
