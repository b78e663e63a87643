import type { Archive } from "../../archive/archive.ts";
import { isTruncated } from "../../captures/capture.ts";
import { isCredential } from "../../captures/secrets/names.ts";
import { sentUrl } from "../../captures/urls/sent-url.ts";
import type { HttpHead } from "../../codec/http/head.ts";
import { toHeaders } from "../../codec/http/head.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import type { Fetched } from "../../fetch/call.ts";
import { Call } from "../../fetch/call.ts";
import type { Hop } from "../../fetch/redirects.ts";
import { followRedirects, isRedirect } from "../../fetch/redirects.ts";
import { HashCounts, hash64 } from "../../filters/hashes.ts";
import { ignore } from "../../io/async/iterate.ts";
import { firstBytes } from "../../io/bodies/body.ts";
import { basicAuthorization } from "../../io/sources/basic-auth.ts";
import { isWorthRetrying } from "../../io/sources/retry.ts";
import type { ArchiveWriter } from "../archive/archive-writer.ts";
import { isPrivateHost, privateRefusal } from "../client/addresses.ts";
import { hostOf } from "../client/proxies.ts";
import type { Cookies } from "./cookies.ts";
import { CONTENT_LIMIT } from "./found-links.ts";
import type { CrawlOptions } from "./options.ts";
import { followsLinks } from "./options.ts";

/** A response, live or from the archive, at the end of its redirects. */
export interface Visit {
  url: string;
  status: number;
  headers: Headers;
  isFromPublic: boolean;
  /** The start of its content, if that was wanted and could be decoded. */
  content?: Uint8Array;
}

/** How to go about one URL. */
export interface Errand {
  url: string;
  mustBePublic: boolean;
  /** Whether content of that type is needed. */
  wants(contentType: string): boolean;
  /** Whether a redirect is followed there. */
  follows(url: string, mustBePublic: boolean): boolean | Promise<boolean>;
}

const CONDITIONS = { etag: "if-none-match", "last-modified": "if-modified-since" };

class NotFollowed extends Error {}

/** Fetches one URL of a crawl with its redirects, or finds it in the archive. */
export class Visitor {
  readonly #cookies: Cookies;
  readonly #archive: ArchiveWriter;
  readonly #earlier: Archive | undefined;
  readonly #options: CrawlOptions;
  readonly #headers: Headers;
  readonly #seedOrigins = new HashCounts();
  /** By origin, from the user and password in a seed. */
  readonly #authorizations = new Map<string, string>();

  constructor(archive: ArchiveWriter, earlier: Archive | undefined, cookies: Cookies, options: CrawlOptions) {
    this.#archive = archive;
    this.#earlier = earlier;
    this.#cookies = cookies;
    this.#options = options;
    this.#headers = new Headers(options.headers);
  }

  /** Lets credentials go to that seed's origin. */
  trust(seed: URL): void {
    const authorization = basicAuthorization(seed);
    this.#seedOrigins.increase(hash64(seed.origin));
    if (authorization) this.#authorizations.set(seed.origin, authorization);
  }

  /** Undefined unless the archive has each hop whole, with a status that another try would not improve. */
  async archived(errand: Errand): Promise<Visit | undefined> {
    let isMissing = false;
    const seen = new Set<string>();
    const visit = await this.#follow(errand, async ({ url }) => {
      // A redirect to its own URL is followed by the latest capture of that.
      const record = seen.has(url) ? undefined : await this.#stored(url);
      seen.add(url);
      isMissing = !record;
      return record ? this.#fromRecord(url, record, errand) : Promise.reject(new NotFollowed());
    }).catch(ignore);
    return isMissing ? undefined : (visit ?? undefined);
  }

  /** It resolves once all is written. */
  live(errand: Errand): Promise<Visit> {
    const call = new Call(this.#archive.recorder, this.#archive.transport(), { redirect: "follow" });
    return call.run(async () => {
      const visit = await this.#follow(errand, (hop) => this.#fetch(call, hop, errand));
      await call.allWritten();
      return visit as Visit;
    });
  }

  /** Gives the last answer, which is a redirect if that is not to be followed. */
  async #follow(errand: Errand, answer: (hop: Hop<never>) => Promise<Visit>): Promise<Visit | undefined> {
    let last: Visit | undefined;
    let { mustBePublic } = errand;
    const guards = followsLinks(this.#options);
    async function send(hop: Hop<never>): Promise<Visit> {
      if (last && !(await errand.follows(hop.url, mustBePublic))) throw new NotFollowed();
      last = await answer({ ...hop, mustBePublic });
      mustBePublic ||= guards && last.isFromPublic;
      return last;
    }
    const first = {
      url: sentUrl(errand.url),
      method: "GET",
      headers: new Headers(),
      body: undefined,
      redirected: false,
    };
    return followRedirects(first, { redirect: "follow" }, send, ignore).catch((error) =>
      error instanceof NotFollowed ? last : Promise.reject(error),
    );
  }

  async #stored(url: string): Promise<WarcRecord | undefined> {
    const record = await this.#earlier
      ?.get(url)
      .catch((error) => (error.code === "missing-original" ? undefined : Promise.reject(error)));
    const status = record?.http?.status;
    return status && !isTruncated(record) && !isWorthRetrying(status) ? record : undefined;
  }

  async #fromRecord(url: string, record: WarcRecord, errand: Errand): Promise<Visit> {
    const { status = 200, headers: fields } = record.http as HttpHead;
    const headers = toHeaders(fields.rawLines());
    const isWanted = status < 300 && errand.wants(headers.get("content-type") ?? "");
    const isFromPublic = !isPrivateHost(record.headers.get("warc-ip-address") ?? hostOf(new URL(url)));
    return {
      url,
      status,
      headers,
      isFromPublic,
      content: isWanted ? (await record.body.start(CONTENT_LIMIT)).bytes : undefined,
    };
  }

  #headersFor(url: URL, errand: Errand): Headers {
    const seed = new URL(errand.url);
    const isTrusted = followsLinks(this.#options)
      ? this.#seedOrigins.get(hash64(url.origin)) > 0
      : url.origin === seed.origin;
    const headers = new Headers(
      [...this.#headers].filter(([name]) => isTrusted || !(name === "host" || isCredential(name))),
    );
    const authorization =
      (url.origin === seed.origin && basicAuthorization(seed)) || this.#authorizations.get(url.origin);
    if (authorization) headers.set("authorization", authorization);
    const cookies = [headers.get("cookie"), this.#cookies.headerFor(url.href)].filter(Boolean).join("; ");
    if (cookies) headers.set("cookie", cookies);
    return headers;
  }

  async #fetch(call: Call, hop: Hop<never>, errand: Errand): Promise<Visit> {
    const { url } = hop;
    const address = new URL(url);
    const isPrivate = () => isPrivateHost(hostOf(address));
    if (hop.mustBePublic && isPrivate()) throw privateRefusal(address.host);
    const sent = this.#headersFor(address, errand);
    const stored = this.#options.revalidate ? await this.#stored(url) : undefined;
    // An empty page is never an original, so its 304 would refer to nothing.
    const isOriginal = stored?.http?.status === 200 && stored.payload.stored.size > 0;
    for (const [validator, condition] of isOriginal ? Object.entries(CONDITIONS) : []) {
      const value = toHeaders(stored?.http?.headers.rawLines() ?? []).get(validator);
      if (value) sent.set(condition, value);
    }
    const answer = (await call.send({ ...hop, headers: sent })) as Fetched;
    try {
      const { status, headers, live, isFromPublic = !isPrivate() } = answer;
      await this.#cookies.note(url, headers);
      if (isRedirect(answer)) await call.pass(answer);
      else if ((await live.ended) !== undefined) throw live.error;
      if (status === 304 && stored) return { ...(await this.#fromRecord(url, stored, errand)), isFromPublic };
      const isWanted = status < 300 && errand.wants(headers.get("content-type") ?? "");
      const content = isWanted
        ? (await firstBytes(answer.decode?.(live) ?? live.follow(), CONTENT_LIMIT)).bytes
        : undefined;
      return { url, status, headers, isFromPublic, content };
    } finally {
      call.abandon(answer);
    }
  }
}
