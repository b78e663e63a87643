import type { Capture } from "../captures/capture.ts";
import { isResponse, methodOf, toCapture } from "../captures/capture.ts";
import type { MatchOptions, RequestBody } from "../captures/request-identity.ts";
import { bodyIdentity, hasNearMatches, storedBody, urlIdentity } from "../captures/request-identity.ts";
import type { SecretOptions } from "../captures/secrets/redactor.ts";
import { Redactor, redactedNames } from "../captures/secrets/redactor.ts";
import { postQuery, postUrl } from "../captures/urls/post-query.ts";
import { sentUrl, withoutQuery } from "../captures/urls/sent-url.ts";
import { keyOf } from "../captures/urls/surt.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { collectAll } from "../io/async/iterate.ts";
import { WarcError } from "../io/errors.ts";
import { KiB } from "../platform/bytes.ts";
import { addTo } from "../platform/maps.ts";
import type { Catalog, Located } from "./catalog.ts";
import { placeOfEntry, timeOfEntry } from "./catalog.ts";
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
export interface MatcherOptions extends MatchOptions, SecretOptions {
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
/** Stands for the body of a request that has not been read, or was not stored. */
const UNKNOWN_BODY = "?";

export const bodyOfWanted = ({ body, headers }: Wanted): RequestBody => ({
  bytes: body,
  contentType: headers.get("content-type") ?? "",
});

function mayHaveMethod({ entry, knowsMethods }: Located, method: string): boolean {
  return entry.method ? entry.method.toUpperCase() === method : method === "GET" || !knowsMethods;
}

/** Finds the captures with a request's method, URL and body. Use it inside `catalog.search`. */
export class Matcher {
  readonly #catalog: Catalog;
  readonly #requests: Requests;
  readonly #options: MatcherOptions;
  readonly redactor: Redactor;
  /** By path, the names that have been stored with their values replaced. */
  #redactedNames = { revision: 0, byPath: new Map<string, string[]>() };
  #groupings = { revision: 0, byName: new Map<string, Map<string, Located[]>>() };

  constructor(catalog: Catalog, requests: Requests, options: MatcherOptions = {}) {
    for (const names of [options.ignoreParams, options.ignoreFields]) {
      if (names !== undefined && !Array.isArray(names))
        throw new WarcError("invalid-argument", 'ignoreParams and ignoreFields are lists of names, such as ["nonce"]');
    }
    this.#catalog = catalog;
    this.#requests = requests;
    this.#options = options;
    this.redactor = new Redactor(options);
  }

  /** Equal for requests that match each other. */
  identity(wanted: Wanted, options = this.#options): string {
    const now = Date.now();
    return `${wanted.method} ${urlIdentity(wanted.url, now, options)} ${bodyIdentity(bodyOfWanted(wanted), now, options)}`;
  }

  /** The request as it would be stored. It is the same object if it has no secret. */
  redacted(wanted: Wanted, redactor = this.redactor): Wanted {
    const url = redactor.url(wanted.url);
    const { bytes: body } = redactor.requestBody(bodyOfWanted(wanted));
    return url === wanted.url && body === wanted.body ? wanted : { ...wanted, url, body };
  }

  /** The exact matches, and then those that the options allow. */
  async *tiers(wanted: Wanted): AsyncGenerator<Tier> {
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
    async function* all(matcher: Matcher) {
      yield* plain;
      yield widened(() => matcher.atPath(url));
      yield widened(() => collectAll(matcher.#catalog.find(host)));
    }
    for await (const tier of all(this)) {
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

  async *#plainTiers(wanted: Wanted): AsyncGenerator<Tier> {
    // An archive may hold a secret's true value, or its replacement.
    const forms = [...new Set([wanted, this.redacted(wanted)])];
    const bodies = forms.map((form) => bodyIdentity(bodyOfWanted(form), 0));
    const { revision } = this.#catalog;
    yield {
      id: `${revision} exact ${wanted.method} ${wanted.url} ${bodies[0]}`,
      entries: async () => {
        const found = new Map<string, Located>();
        for (const [index, form] of forms.entries())
          for (const located of await this.#exact(form, bodies[index])) found.set(placeOfEntry(located), located);
        return [...found.values()];
      },
      load: (located) => this.#withBody(located, wanted, bodies),
    };
    const redactor = this.redactor.with(await this.#namesRedactedAt(wanted));
    const redacted = this.redacted(wanted, redactor);
    if (redacted === wanted && !hasNearMatches(this.#options)) return;
    yield {
      id: `${revision} near ${this.identity(redacted)}`,
      entries: () => this.#near(redacted, redactor),
      load: (located) => this.#withMethod(located, wanted.method),
    };
  }

  async #exact({ url, method, headers, body }: Wanted, bodyId: string): Promise<Located[]> {
    const under = async (keyUrl: string) =>
      (await this.#catalog.findUrl(keyUrl)).filter(({ entry }) => entry.url === url || sentUrl(entry.url) === url);
    if (method === "GET") return under(url);
    // The same bytes have another key under another type.
    const types = [headers.get("content-type") ?? "", "application/json", "application/x-www-form-urlencoded", ""];

    const found: Located[][] = [];
    for (const [index, type] of [undefined, ...types].entries()) {
      if (index > 1 && found.some((some) => some.length)) break;
      const keyUrl = type === undefined ? url : postUrl(url, method, postQuery(method, type, body));
      // A key holds only the start of a body, and in some indexes none of it, so very many can share one.
      const groups = await this.#grouped(
        `${method} under ${url} ${keyOf(keyUrl)}`,
        () => under(keyUrl),
        (located, count) =>
          count > WORTH_KEEPING ? this.#bodyOf(located, method, (stored) => bodyIdentity(stored, 0)) : UNKNOWN_BODY,
      );
      found.push(groups.get(bodyId) ?? [], groups.get(UNKNOWN_BODY) ?? []);
    }
    return found.flat();
  }

  /** What `identify` makes of the body of an entry's request. Undefined if it cannot match. */
  async #bodyOf(
    located: Located,
    method: string,
    identify: (body: RequestBody) => string,
  ): Promise<string | undefined> {
    const found = await this.#withMethod(located, method);
    if (!found) return undefined;
    const request = await this.#requests.of(found.record, located.file);
    const body = request && (await storedBody(request));
    return request ? body && identify(body) : UNKNOWN_BODY;
  }

  /** The archive shows what its writer took for secrets, so a reader need not be told. */
  async #namesRedactedAt({ url, body }: Wanted): Promise<string[]> {
    // Whoever keeps credentials wants them compared.
    if (this.redactor.isIdle || (!url.includes("=") && !body.length)) return [];
    const { revision } = this.#catalog;
    if (this.#redactedNames.revision !== revision) this.#redactedNames = { revision, byPath: new Map() };
    const { byPath } = this.#redactedNames;
    const path = keyOf(withoutQuery(url));
    const kept = byPath.get(path);
    if (kept) return kept;
    const names = new Set<string>();
    let count = 0;
    for await (const { entry } of this.#catalog.find(`${path}?`)) {
      for (const name of redactedNames(entry.key)) names.add(name);
      count++;
    }
    if (count > WORTH_KEEPING) byPath.set(path, [...names]);
    return [...names];
  }

  /** `wanted` has been through `redactor` already. */
  async #near(wanted: Wanted, redactor: Redactor): Promise<Located[]> {
    const { url, method } = wanted;
    const options = this.#options;
    const byUrl = await this.#grouped(
      `urls ${withoutQuery(url)}`,
      () => this.atPath(url),
      (located) => urlIdentity(redactor.url(sentUrl(located.entry.url)), timeOfEntry(located), options),
    );
    const address = urlIdentity(url, Date.now(), options);
    const entries = byUrl.get(address) ?? [];
    if (method === "GET") return [...entries];
    const byBody = await this.#grouped(
      `${method} ${address}`,
      async () => entries,
      (located) =>
        this.#bodyOf(located, method, (body) =>
          bodyIdentity(redactor.requestBody(body), timeOfEntry(located), options),
        ),
    );
    return [...(byBody.get(bodyIdentity(bodyOfWanted(wanted), Date.now(), options)) ?? [])];
  }

  /** Entries by some key. A large grouping is kept, so that many requests to one path take linear time. */
  async #grouped(
    name: string,
    list: () => Promise<Located[]>,
    keyFor: (located: Located, count: number) => string | undefined | Promise<string | undefined>,
  ): Promise<Map<string, Located[]>> {
    const { revision } = this.#catalog;
    if (this.#groupings.revision !== revision) this.#groupings = { revision, byName: new Map() };
    const { byName } = this.#groupings;
    const kept = byName.get(name);
    if (kept) return kept;
    const groups = new Map<string, Located[]>();
    const entries = await list();
    for (const located of entries) {
      const key = await keyFor(located, entries.length);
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

  async #withBody(located: Located, wanted: Wanted, bodies: string[]): Promise<Match | undefined> {
    const found = await this.#withMethod(located, wanted.method);
    const request = found && wanted.method !== "GET" && (await this.#requests.of(found.record, located.file));
    if (!request) return found;
    // A form may have had a longer boundary.
    const stored = await storedBody(request, 64 * KiB + wanted.body.length * 2);
    return stored && bodies.includes(bodyIdentity(stored, 0)) ? found : undefined;
  }
}
