import type { Capture } from "../captures/capture.ts";
import { isResponse, methodOf, sentBody, toCapture } from "../captures/capture.ts";
import type { MatchOptions, RequestBody } from "../captures/request-identity.ts";
import { bodyIdentity, hasNearMatches, urlIdentity } from "../captures/request-identity.ts";
import { postQuery, postUrl } from "../captures/urls/post-query.ts";
import { sentUrl } from "../captures/urls/sent-url.ts";
import { keyOf } from "../captures/urls/surt.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { parseTimestamp } from "../codec/warc/dates.ts";
import { collectAll } from "../io/async/iterate.ts";
import { WarcError } from "../io/errors.ts";
import { limits } from "../io/limits.ts";
import { KiB } from "../platform/bytes.ts";
import { addTo } from "../platform/maps.ts";
import type { Catalog, Located } from "./catalog.ts";
import type { Requests } from "./requests.ts";

/** A request to find the answer to. */
export interface Wanted {
  /** As `sentUrl` gives it. */
  url: string;
  /** In upper case. */
  method: string;
  headers: Headers;
  body: Uint8Array;
}

/** How to match requests with captures. */
export interface MatcherOptions extends MatchOptions {
  /**
   * Decides in place of the URL and the body whether a capture answers a request. It is asked about the captures with
   * the request's method: first those that match anyway, then others of its path, and then all of its host.
   */
  match?: (request: Request, capture: Capture) => boolean | Promise<boolean>;
}

/** A response that a request matches. */
export interface Match {
  located: Located;
  record: WarcRecord;
}

/** Captures that match a request equally well. */
export interface Tier {
  /** Equal for requests that have the same tier. Undefined if that cannot be told. */
  id: string | undefined;
  /** They may be more than match. */
  entries(): Promise<Located[]>;
  load(located: Located): Promise<Match | undefined>;
}

/** Groupings of fewer entries are made again each time. */
const WORTH_KEEPING = 16;

export const withoutQuery = (url: string) => url.split("?", 1)[0];
export const timeOfEntry = ({ entry }: Located) => parseTimestamp(entry.timestamp).getTime();
export const bodyOfWanted = ({ body, headers }: Wanted): RequestBody => ({
  bytes: body,
  contentType: headers.get("content-type") ?? "",
});

/** A stored request's body. Undefined if it cannot be read, or is longer than `limit`. */
export async function storedBody(request: WarcRecord, limit = limits.bodySize): Promise<RequestBody | undefined> {
  const { bytes, hasMore, error } = await sentBody(request).start(limit);
  return hasMore || error ? undefined : { bytes, contentType: request.http?.headers.get("content-type") ?? "" };
}

function mayHaveMethod({ entry, knowsMethods }: Located, method: string): boolean {
  return entry.method ? entry.method.toUpperCase() === method : method === "GET" || !knowsMethods;
}

/** Finds the captures with a request's method, URL and body. Use it inside `catalog.search`. */
export class Matcher {
  readonly #catalog: Catalog;
  readonly #requests: Requests;
  readonly #options: MatcherOptions;
  /** Captures that were written since the catalog was made, by `identity`. */
  readonly #added = new Map<string, Located[]>();
  #groupings = { revision: 0, byName: new Map<string, Map<string, Located[]>>() };

  constructor(catalog: Catalog, requests: Requests, options: MatcherOptions = {}) {
    for (const names of [options.ignoreParams, options.ignoreFields]) {
      if (names !== undefined && !Array.isArray(names))
        throw new WarcError("invalid-argument", 'ignoreParams and ignoreFields are lists of names, such as ["nonce"]');
    }
    this.#catalog = catalog;
    this.#requests = requests;
    this.#options = options;
  }

  /** Equal for requests that match each other. */
  identity(wanted: Wanted, options = this.#options): string {
    const now = Date.now();
    return `${wanted.method} ${urlIdentity(wanted.url, now, options)} ${bodyIdentity(bodyOfWanted(wanted), now, options)}`;
  }

  add(identity: string, located: Located): void {
    addTo(this.#added, identity, located);
  }

  /** The exact matches, and then those that the options allow. */
  *tiers(wanted: Wanted): Generator<Tier> {
    const { match } = this.#options;
    const plain = this.#plainTiers(wanted);
    if (!match) return yield* plain;
    const { url, method, headers, body } = wanted;
    const widened = (entries: () => Promise<Located[]>): Tier => ({
      id: undefined,
      entries,
      load: (located) => this.#withMethod(located, method),
    });
    const host = `${keyOf(url).split(")", 1)[0]})`;
    for (const tier of [
      ...plain,
      widened(() => this.atPath(url)),
      widened(() => collectAll(this.#catalog.find(host))),
    ]) {
      yield {
        id: undefined,
        entries: tier.entries,
        load: async (located) => {
          const found = await tier.load(located);
          if (!found) return undefined;
          const stored = await this.#requests.of(found.record, located.file);
          const request = new Request(url, { method, headers, body: body.length ? new Uint8Array(body) : undefined });
          return (await match(request, toCapture(stored ? [stored, found.record] : [found.record])))
            ? found
            : undefined;
        },
      };
    }
  }

  /** Every entry with the host and path of `url`, whatever its scheme, query and method. */
  async atPath(url: string): Promise<Located[]> {
    const path = withoutQuery(url);
    return [...(await this.#catalog.findUrl(path)), ...(await this.#catalog.findUrl(path, "?"))];
  }

  /** The entries for requests other than GET whose URL has this key. Their own keys also hold their bodies. */
  async notGets(url: string): Promise<Located[]> {
    const byKey = await this.#grouped(
      `keys ${keyOf(withoutQuery(url))}`,
      () => this.#catalog.findUrl(withoutQuery(url), "?"),
      ({ entry }) => (entry.key.includes("__wb_method=") ? keyOf(entry.url) : undefined),
    );
    return (byKey.get(keyOf(url)) ?? []).filter(({ entry }) => entry.key !== keyOf(url));
  }

  *#plainTiers(wanted: Wanted): Generator<Tier> {
    const { url, method } = wanted;
    const isNear = hasNearMatches(this.#options);
    const exact = this.identity(wanted, {});
    const identity = isNear ? this.identity(wanted) : exact;
    const added = this.#added.get(identity) ?? [];
    const version = `${this.#catalog.revision} ${added.length}`;
    yield {
      id: `${version} exact ${exact}`,
      entries: async () =>
        [...(await this.#underKeys(wanted)), ...added].filter(
          ({ entry }) => entry.url === url || sentUrl(entry.url) === url,
        ),
      load: (located) => this.#withBody(located, wanted),
    };
    if (!isNear) return;
    yield {
      id: `${version} near ${identity}`,
      entries: async () => [...(await this.#near(wanted)), ...added],
      load: (located) => this.#withMethod(located, method),
    };
  }

  async #underKeys({ url, method, headers, body }: Wanted): Promise<Located[]> {
    const found = await this.#catalog.findUrl(url);
    if (method === "GET") return found;
    const query = postQuery(method, headers.get("content-type") ?? "", body);
    return [...found, ...(await this.#catalog.findUrl(postUrl(url, method, query)))];
  }

  async #near(wanted: Wanted): Promise<Located[]> {
    const { url, method } = wanted;
    const options = this.#options;
    const byUrl = await this.#grouped(
      `urls ${withoutQuery(url)}`,
      () => this.atPath(url),
      (located) => urlIdentity(sentUrl(located.entry.url), timeOfEntry(located), options),
    );
    const address = urlIdentity(url, Date.now(), options);
    const entries = byUrl.get(address) ?? [];
    if (method === "GET") return entries;
    const byBody = await this.#grouped(
      `${method} ${address}`,
      async () => entries,
      async (located) => {
        const found = await this.#withMethod(located, method);
        const request = found && (await this.#requests.of(found.record, located.file));
        const body = request && (await storedBody(request));
        return body && bodyIdentity(body, timeOfEntry(located), options);
      },
    );
    return byBody.get(bodyIdentity(bodyOfWanted(wanted), Date.now(), options)) ?? [];
  }

  /** Entries by some key. A large grouping is kept, so that many requests to one path take linear time. */
  async #grouped(
    name: string,
    list: () => Promise<Located[]>,
    keyFor: (located: Located) => string | undefined | Promise<string | undefined>,
  ): Promise<Map<string, Located[]>> {
    const { revision } = this.#catalog;
    if (this.#groupings.revision !== revision) this.#groupings = { revision, byName: new Map() };
    const { byName } = this.#groupings;
    const kept = byName.get(name);
    if (kept) return kept;
    const groups = new Map<string, Located[]>();
    const entries = await list();
    for (const located of entries) {
      const key = await keyFor(located);
      if (key !== undefined) addTo(groups, key, located);
    }
    if (entries.length > WORTH_KEEPING) byName.set(name, groups);
    return groups;
  }

  async #withMethod(located: Located, method: string): Promise<Match | undefined> {
    if (!mayHaveMethod(located, method)) return undefined;
    const record = await this.#catalog.load(located);
    if (!isResponse(record)) return undefined;
    const request =
      located.knowsMethods || located.entry.method ? undefined : await this.#requests.of(record, located.file);
    return (located.entry.method?.toUpperCase() ?? methodOf(request)) === method ? { located, record } : undefined;
  }

  async #withBody(located: Located, wanted: Wanted): Promise<Match | undefined> {
    const found = await this.#withMethod(located, wanted.method);
    const request = found && wanted.method !== "GET" && (await this.#requests.of(found.record, located.file));
    if (!request) return found;
    // A form may have had a longer boundary.
    const stored = await storedBody(request, 64 * KiB + wanted.body.length * 2);
    return stored && bodyIdentity(stored, 0) === bodyIdentity(bodyOfWanted(wanted), 0) ? found : undefined;
  }
}
