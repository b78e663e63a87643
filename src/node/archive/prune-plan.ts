import type { Archive } from "../../archive/archive.ts";
import { shownName } from "../../archive/file-index.ts";
import { isResponse } from "../../captures/capture.ts";
import { originalOf, referenceFields } from "../../captures/dedupe/revisit.ts";
import type { Group } from "../../captures/grouper.ts";
import { isNotModified } from "../../captures/originals.ts";
import { REDACTED } from "../../captures/secrets/names.ts";
import type { SecretOptions } from "../../captures/secrets/redactor.ts";
import { Redactor, redactedNames } from "../../captures/secrets/redactor.ts";
import { withGroups } from "../../captures/stages.ts";
import { sentUrl, withoutQuery } from "../../captures/urls/sent-url.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import type { DateInit } from "../../codec/warc/dates.ts";
import { toDate } from "../../codec/warc/dates.ts";
import { WarcError } from "../../io/errors.ts";
import type { LocalFile } from "./open-archive.ts";
import type { HeldFile, Replacement } from "./rewrite.ts";

/** What to prune. A capture goes if it meets either condition. */
export interface PruneOptions extends SecretOptions {
  /** Captures from before this time go, but for originals that a later revisit needs. */
  before?: DateInit;
  /** Every capture of these URLs goes. A revisit of another URL that needs one is first given the body. */
  urls?: string | URL | Iterable<string | URL>;
  /** Only says what would go. */
  dryRun?: boolean;
}

/** What pruning does to one file. */
export interface PrunedFile {
  /** The file. */
  path: string;
  /** "skip": it holds captures that should go, but was left as it is. */
  action: "delete" | "rewrite" | "keep" | "skip";
  /** Why it was skipped. */
  reason?: string;
  /** The captures that go. */
  captures: number;
  /** The bytes that this frees. */
  bytes: number;
  /** The captures that are due, but stay because a revisit needs them. */
  spared: number;
}

/** "spared": it is due to go, but a revisit needs it. */
type Outcome = "stays" | "spared" | "goes";

/** The records that a revisit depends on; none if its original is missing. */
function chainOf(revisit: WarcRecord, { originals }: Archive): Promise<WarcRecord[]> {
  return originals.chain(revisit).catch((error) => (error.code === "missing-original" ? [] : Promise.reject(error)));
}

/** Decides which records go, and what the revisits that stay need. */
export class Pruning {
  readonly #outcomes = new WeakMap<Group, Outcome>();
  readonly #before: number;
  /** Whether any file has a revisit. */
  hasRevisits = false;
  /** The files that cannot be changed, and whose revisits need a capture of a URL that is to go. */
  readonly filesInTheWay = new Set<string>();
  /** By all that comes before their query. */
  readonly #urls = new Map<string, Set<string>>();
  readonly #redactor: Redactor;
  /** IDs of records that are due, but that a revisit needs. */
  readonly #needed = new Set<string>();
  /** For revisits whose original is to be removed by its URL, by ID: the file, and the revisit that will hold the body. */
  readonly #orphans = new Map<string, { path: string; newOriginal: string }>();

  constructor(options: PruneOptions & { urls: string[] }) {
    const { before, urls } = options;
    this.#redactor = new Redactor(options);
    this.#before = before === undefined ? -Infinity : toDate(before).getTime();
    for (const url of urls.map((one) => this.#redactor.url(sentUrl(one))))
      this.#urls.set(withoutQuery(url), (this.#urls.get(withoutQuery(url)) ?? new Set<string>()).add(url));
  }

  /** The files in which revisits are to change. */
  get filesWithOrphans(): Set<string> {
    return new Set([...this.#orphans.values()].map(({ path }) => path));
  }

  /** A secret's value does not count, since the archive may hold another, or none. */
  hasPrunedUrl({ url }: { url: string | undefined }): boolean {
    const wanted = this.#urls.size > 0 && url !== undefined && this.#urls.get(withoutQuery(sentUrl(url)));
    if (!wanted) return false;
    const stored = this.#redactor.url(sentUrl(url));
    if (wanted.has(stored)) return true;
    // Its writer may have taken more names for secrets.
    const wider = stored.includes(REDACTED) && this.#redactor.with(redactedNames(stored));
    return wider && [...wanted].some((one) => wider.url(one) === stored);
  }

  #isDue(record: WarcRecord): boolean {
    return record.type !== "warcinfo" && (record.date.getTime() < this.#before || this.hasPrunedUrl(record));
  }

  /** All the records of a capture share the outcome of its response. */
  #outcome(group: Group): Outcome {
    const outcome = this.#outcomes.get(group) ?? this.#outcomeOf(group.toCapture().main);
    this.#outcomes.set(group, outcome);
    return outcome;
  }

  #outcomeOf(main: WarcRecord): Outcome {
    if (!this.#isDue(main)) return "stays";
    return this.#needed.has(main.headers.get("warc-segment-origin-id") ?? main.id) ? "spared" : "goes";
  }

  /** Finds what the revisits that stay depend on. One that has lost its original already is left as it is. */
  async trace(archive: Archive): Promise<void> {
    const { catalog } = archive;
    const newOriginals = new Map<string, string>();
    for (const file of catalog.files as LocalFile[]) {
      const { path } = file;
      for await (const revisit of catalog.records(file, 0, ({ type }) => type === "revisit")) {
        this.hasRevisits = true;
        if (this.#isDue(revisit) && !file.isOpen) continue;
        const chain = await chainOf(revisit, archive);
        if (file.isOpen || !chain.some((record) => this.hasPrunedUrl(record))) {
          this.#spare(chain, path);
          continue;
        }
        const original = chain[chain.length - 1].id;
        // A 304 has no head of its own to go with another's body.
        if (!newOriginals.has(original) && !isNotModified(revisit)) newOriginals.set(original, revisit.id);
        this.#orphans.set(revisit.id, {
          path,
          newOriginal: isNotModified(revisit) ? revisit.id : (newOriginals.get(original) as string),
        });
      }
    }
  }

  /** Likewise for revisits in WACZs, which are never changed. Most have their originals with them; `all` has the rest. */
  async tracePacked(packed: Archive, all: () => Promise<Archive>): Promise<void> {
    for (const file of packed.catalog.files) {
      for await (const revisit of packed.catalog.records(file, 0, ({ type }) => type === "revisit")) {
        if ((await chainOf(revisit, packed)).length) continue;
        this.hasRevisits = true;
        const chain = await chainOf(revisit, await all());
        this.#spare(chain, shownName(file.container ?? file));
      }
    }
  }

  #spare(chain: WarcRecord[], revisitPath: string): void {
    for (const record of chain) if (this.#isDue(record)) this.#needed.add(record.id);
    if (chain.some((record) => this.hasPrunedUrl(record))) this.filesInTheWay.add(revisitPath);
  }

  async survey(path: string, records: AsyncIterable<WarcRecord>, isOpen: boolean): Promise<PrunedFile> {
    const result: PrunedFile = { path, action: "keep", captures: 0, bytes: 0, spared: 0 };
    let goes = false;
    let stays = false;
    let isEditable = true;
    for await (const { record, group } of withGroups(records)) {
      const outcome = this.#outcome(group);
      if (outcome === "spared" && isResponse(record)) result.spared++;
      if (outcome === "goes" && isResponse(record)) result.captures++;
      if (outcome === "goes") result.bytes += record.length ?? 0;
      goes ||= outcome === "goes";
      stays ||= outcome !== "goes" && record.type !== "warcinfo";
      isEditable &&= record.offset !== undefined;
    }
    if (!isOpen && !isEditable && stays && (goes || this.filesWithOrphans.has(path))) {
      throw new WarcError(
        "bad-index",
        `${path}: its records share compressed members; \`warc-streams recompress\` mends that`,
      );
    }
    if (goes && isOpen) return { ...result, action: "skip", reason: "the file is still open" };
    if (goes) result.action = stays ? "rewrite" : "delete";
    return result;
  }

  /** Turns one revisit of each removed original into a response, and only then points the other revisits at it. At every moment, all of them resolve. */
  async moveBodies(open: () => Promise<Archive>, fileAt: (path: string) => HeldFile): Promise<void> {
    const references = new Map<string, ReturnType<typeof referenceFields>>();
    for (const promoting of [true, false]) {
      const due = new Map([...this.#orphans].filter(([id, { newOriginal }]) => (id === newOriginal) === promoting));
      for (const path of new Set([...due.values()].map((orphan) => orphan.path))) {
        const archive = await open();
        await fileAt(path).rewrite(async function* (records): AsyncGenerator<Replacement> {
          for await (const record of records) {
            const newOriginal = record.type === "revisit" ? due.get(record.id)?.newOriginal : undefined;
            const outcome = !newOriginal
              ? record
              : promoting
                ? await archive.resolve(record)
                : record.with({ headers: references.get(newOriginal), isCopied: true });
            if (newOriginal && promoting) references.set(newOriginal, referenceFields(await originalOf(outcome)));
            yield [record, outcome];
          }
        });
      }
    }
  }

  async *withoutPruned(records: AsyncIterable<WarcRecord>): AsyncGenerator<Replacement> {
    for await (const { record, group } of withGroups(records))
      yield [record, this.#outcome(group) === "goes" ? undefined : record];
  }
}
