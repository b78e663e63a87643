import { isResponse } from "../captures/capture.ts";
import { bracketed } from "../captures/grouper.ts";
import type { CaptureFacts, Marks } from "../captures/originals.ts";
import { factsOf, findOriginals, withOriginal } from "../captures/originals.ts";
import { shownUrl } from "../captures/secrets/redactor.ts";
import { joinedSegments } from "../captures/segments.ts";
import { sentUrl } from "../captures/urls/sent-url.ts";
import { readRecordAt } from "../codec/read-at.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { toTimestamp } from "../codec/warc/dates.ts";
import { canonicalDigest } from "../codec/warc/digest.ts";
import type { RecordHeader } from "../codec/warc/stored.ts";
import { quote, WarcError } from "../io/errors.ts";
import { lazy } from "../platform/lazy.ts";
import type { Catalog, Located } from "./catalog.ts";
import type { CatalogFile } from "./file-index.ts";
import type { Matcher } from "./match.ts";
import type { Requests } from "./requests.ts";

/** A candidate for a revisit's original. */
interface PossibleOriginal extends CaptureFacts {
  record: WarcRecord;
}

/** Finds the records that revisits stand for, through an archive's indexes. */
export class Originals {
  readonly #catalog: Catalog;
  readonly #requests: Requests;
  readonly #matcher: Matcher;
  #digests?: { revision: number; list: () => Promise<Map<string | undefined, Located[]>> };

  constructor(catalog: Catalog, requests: Requests, matcher: Matcher) {
    this.#matcher = matcher;
    this.#catalog = catalog;
    this.#requests = requests;
  }

  /** Every record that a revisit depends on, ending with the one that holds its payload. */
  async chain(revisit: WarcRecord): Promise<WarcRecord[]> {
    const facts = await factsOf(revisit);
    const chain = await this.#catalog.search(async () => {
      const found = await findOriginals(facts, (wanted: Marks, refersTo: Marks) => this.#candidates(wanted, refersTo));
      return found.length ? found : undefined;
    });
    if (chain) return chain.map(({ record }) => record);
    const reason = `the original of the revisit ${revisit.id} of ${quote(shownUrl(revisit.url ?? ""))} is not in the archive`;
    throw new WarcError("missing-original", reason, { offset: revisit.offset });
  }

  /** A capture with its whole body: a revisit as a response, and a first segment with its continuations. */
  async resolve(response: WarcRecord): Promise<WarcRecord> {
    if (response.type !== "revisit") return this.#joined(response);
    const chain = [response, ...(await this.chain(response))];
    let resolved = await this.#joined(chain.pop() as WarcRecord);
    // A 304 has the head of the capture that it confirms, which may itself be a revisit.
    for (const revisit of chain.reverse()) resolved = await withOriginal(revisit, resolved);
    return resolved;
  }

  /** Indexes hold no IDs, so a record is first looked for at the URL and by the digest that come with its ID. */
  async *#candidates(wanted: Marks, refersTo: Marks): AsyncGenerator<PossibleOriginal> {
    const { id, url, digest } = wanted;
    const atUrl =
      url === undefined && id === undefined ? [] : await this.#entriesAt(id === undefined ? wanted : refersTo, digest);
    // Only a search by URL alone cares for the method.
    const needsRequest = id === undefined && digest === undefined && wanted.time === undefined;
    yield* this.#load(atUrl, needsRequest);
    if (digest !== undefined && url === undefined) yield* this.#load((await this.#byDigest()).get(digest) ?? []);
    const place = id !== undefined && digest === undefined && (await this.#byId()).get(id);
    if (place) yield this.#candidate(await readRecordAt(place.file.source, place.offset));
  }

  async #entriesAt({ url = "", time }: Marks, digest: string | undefined): Promise<Located[]> {
    const timestamp = time === undefined ? "" : toTimestamp(new Date(time));
    const fits = ({ entry }: Located) => {
      const listed = canonicalDigest(entry.digest);
      return (
        sentUrl(entry.url) === url && entry.timestamp.startsWith(timestamp) && (!digest || !listed || listed === digest)
      );
    };
    // With a date, the search is narrow however often the URL was captured.
    const gets = (await this.#catalog.findUrl(url, ` ${timestamp}`)).filter(fits);
    return [...gets, ...(await this.#matcher.notGets(url)).filter(fits)];
  }

  async *#load(entries: Located[], needsRequest = false): AsyncGenerator<PossibleOriginal> {
    for (const located of entries.toSorted(this.#catalog.inFileOrder)) {
      const record = await this.#catalog.load(located);
      if (!isResponse(record)) continue;
      yield this.#candidate(record, needsRequest ? await this.#requests.of(record, located.file) : undefined);
    }
  }

  async #candidate(record: WarcRecord, request?: WarcRecord): Promise<PossibleOriginal> {
    return { ...(await factsOf(record, request)), record };
  }

  #byDigest(): Promise<Map<string | undefined, Located[]>> {
    const { revision } = this.#catalog;
    if (this.#digests?.revision !== revision) this.#digests = { revision, list: lazy(() => this.#listDigests()) };
    return this.#digests.list();
  }

  /** The entries that hold a payload, by digest, for just the digests that revisits have. */
  async #listDigests() {
    const holders = new Map<string | undefined, Located[]>();
    for await (const { entry } of this.#catalog.find(""))
      if (entry.mime === "warc/revisit" && entry.digest) holders.set(canonicalDigest(entry.digest), []);
    holders.delete(undefined);
    for await (const located of this.#catalog.find("")) {
      if (located.entry.mime !== "warc/revisit") holders.get(canonicalDigest(located.entry.digest))?.push(located);
    }
    return holders;
  }

  /** The last resort for an ID, which reads every header twice: for the IDs that are referred to, and for their places. */
  readonly #byId = lazy(async () => {
    const places = new Map<string, { file: CatalogFile; offset: number } | undefined>();
    const note = ({ headers }: RecordHeader) =>
      void places.set(bracketed(headers.get("warc-refers-to") ?? ""), undefined);
    const isWanted = (header: RecordHeader) => isResponse(header) && places.has(bracketed(header.id));
    for (const file of this.#catalog.files) for await (const _ of this.#catalog.records(file, 0, note));
    for (const file of this.#catalog.files) {
      for await (const { id, offset } of this.#catalog.records(file, 0, isWanted)) {
        if (offset !== undefined && !places.get(bracketed(id))) places.set(bracketed(id), { file, offset });
      }
    }
    return places;
  });

  async #joined(first: WarcRecord): Promise<WarcRecord> {
    if (!first.headers.has("warc-segment-number")) return first;
    const catalog = this.#catalog;
    async function* segments() {
      yield first;
      for (const file of catalog.files)
        yield* catalog.records(file, 0, ({ headers }) => headers.get("warc-segment-origin-id") === first.id);
    }
    for await (const joined of joinedSegments(segments())) return joined;
    return first;
  }
}
