import { toTimestamp } from "../cdx/entry.ts";
import { isCapture } from "../cdx/indexer.ts";
import { keyOf } from "../cdx/surt.ts";
import { lazy } from "../platform/lazy.ts";
import { readRecordAt } from "../read-at.ts";
import type { WarcRecord } from "../record/record.ts";
import { joinedSegments } from "../record/segments.ts";
import { quote, WarcError } from "../streams/errors.ts";
import { canonicalDigest } from "../warc/digest.ts";
import { type RecordHeader, withoutBrackets } from "../warc/stored.ts";
import type { Catalog, CatalogFile, Located } from "./catalog.ts";
import { sentUrl } from "./match.ts";

/** A revisit may refer to another, but not without end. */
const CHAIN_LIMIT = 16;

export function isNotModified({ headers, http }: WarcRecord): boolean {
  return Boolean(headers.get("warc-profile")?.includes("not-modified")) || http?.status === 304;
}

/** What a revisit says of its original. The digest of a 304 is of its own empty body, and says nothing. */
export function referenceOf(revisit: WarcRecord) {
  const { headers } = revisit;
  const date = headers.get("warc-refers-to-date");
  return {
    id: headers.get("warc-refers-to"),
    url: withoutBrackets(headers.get("warc-refers-to-target-uri") ?? revisit.url ?? ""),
    timestamp: date && toTimestamp(new Date(date)),
    digest: isNotModified(revisit) ? undefined : canonicalDigest(headers.get("warc-payload-digest")),
  };
}

/** Finds the records that revisits stand for. */
export class Originals {
  readonly #catalog: Catalog;
  #digests?: { revision: number; originals: Promise<Map<string | undefined, Located | undefined>> };

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  /** The record that holds a revisit's payload, as stored. Use it inside `catalog.search`. */
  async find(revisit: WarcRecord): Promise<WarcRecord> {
    return (await this.chain(revisit)).at(-1) as WarcRecord;
  }

  /** Every record that a revisit depends on, ending with the one that holds its payload. */
  async chain(revisit: WarcRecord): Promise<WarcRecord[]> {
    const chain: WarcRecord[] = [];
    for (
      let record = await this.#referredTo(revisit);
      record && chain.length < CHAIN_LIMIT;
      record = await this.#referredTo(record)
    ) {
      chain.push(record);
      if (record.type !== "revisit") return chain;
    }
    const reason = `the original of the revisit ${revisit.id} of ${quote(revisit.url ?? "")} is not in the archive`;
    throw new WarcError("missing-original", reason, { offset: revisit.offset });
  }

  /** A capture with its whole body: a revisit as a response, and a first segment with its continuations. */
  async resolve(capture: WarcRecord): Promise<WarcRecord> {
    if (capture.type !== "revisit") return this.#joined(capture);
    const original = await this.#joined(await this.find(capture));
    const own = [
      "WARC-Record-ID",
      "WARC-Date",
      "WARC-Target-URI",
      "WARC-IP-Address",
      "WARC-Concurrent-To",
      "WARC-Warcinfo-ID",
    ];
    const headers = Object.fromEntries(own.map((name) => [name, capture.headers.getAll(name)]));
    const { http } = capture;
    if (!http || !original.http || isNotModified(capture)) return original.with({ headers });
    return original.with({ headers, http }).complete();
  }

  async #referredTo(revisit: WarcRecord): Promise<WarcRecord | undefined> {
    const { id, url, timestamp, digest } = referenceOf(revisit);
    const agrees = (other: string | undefined) =>
      !digest || other?.split(":")[0] !== digest.split(":")[0] || other === digest;
    const sameUrl: Located[] = [];
    // With a date, the search is narrow however often the URL was captured.
    for await (const located of this.#catalog.find(`${keyOf(url)} ${timestamp ?? ""}`)) {
      if (sentUrl(located.entry.url) === sentUrl(url) && (!digest || located.entry.mime !== "warc/revisit"))
        sameUrl.push(located);
    }

    let likely: WarcRecord | undefined;
    for (const located of sameUrl.reverse()) {
      const statesOther = !id && digest && canonicalDigest(located.entry.digest) !== digest && !timestamp;
      const record = statesOther ? undefined : await this.#catalog.load(located);
      if (!record || !isCapture(record) || record.id === revisit.id) continue;
      const stated = canonicalDigest(record.headers.get("warc-payload-digest"));
      if (!agrees(stated)) continue;
      if (record.id === id || (digest && (stated ?? canonicalDigest(located.entry.digest)) === digest)) return record;
      // With neither ID nor digest, it is the capture of that date, or the last whole one before the revisit.
      const fits = timestamp ? !digest : !digest && record.date <= revisit.date && record.http?.status === 200;
      if (!id && fits && (!likely || record.date > likely.date)) likely = record;
    }
    if (likely) return likely;
    const byDigest = digest && (await this.#byDigest()).get(digest);
    if (byDigest) return this.#catalog.load(byDigest);
    const byId = id && (await this.#byId()).get(id);
    const record = byId ? await readRecordAt(byId.file.source, byId.offset) : undefined;
    return record && agrees(canonicalDigest(record.headers.get("warc-payload-digest"))) ? record : undefined;
  }

  #byDigest(): Promise<Map<string | undefined, Located | undefined>> {
    const { revision } = this.#catalog;
    if (this.#digests?.revision !== revision) this.#digests = { revision, originals: this.#listDigests() };
    return this.#digests.originals;
  }

  /** Originals by digest, for just the digests that revisits have. */
  async #listDigests() {
    const originals = new Map<string | undefined, Located | undefined>();
    for await (const { entry } of this.#catalog.find(""))
      if (entry.mime === "warc/revisit") originals.set(canonicalDigest(entry.digest), undefined);
    for await (const located of this.#catalog.find("")) {
      const digest = canonicalDigest(located.entry.digest);
      if (located.entry.mime !== "warc/revisit" && originals.has(digest) && !originals.get(digest))
        originals.set(digest, located);
    }
    return originals;
  }

  /** Indexes hold no IDs, so this last resort reads every header. */
  readonly #byId = lazy(async () => {
    const places = new Map<string | undefined, { file: CatalogFile; offset: number } | undefined>();
    const note = ({ headers }: RecordHeader) => void places.set(headers.get("warc-refers-to"), undefined);
    for (const file of this.#catalog.files) for await (const _ of this.#catalog.records(file, 0, note));
    for (const file of this.#catalog.files) {
      for await (const { id, offset } of this.#catalog.records(file, 0, (header) => places.has(header.id))) {
        if (offset !== undefined) places.set(id, { file, offset });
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
