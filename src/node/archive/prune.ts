import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Archive } from "../../archive/archive.ts";
import { isResponse } from "../../captures/capture.ts";
import { originalOf, referenceFields } from "../../captures/dedupe/revisit.ts";
import type { Group } from "../../captures/grouper.ts";
import { isNotModified } from "../../captures/originals.ts";
import { withGroups } from "../../captures/stages.ts";
import { sentUrl } from "../../captures/urls/sent-url.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import type { DateInit } from "../../codec/warc/dates.ts";
import { toDate } from "../../codec/warc/dates.ts";
import { WarcError } from "../../io/errors.ts";
import { archivesAt, OPEN } from "../files/archive-paths.ts";
import { toPath } from "../files/open-file.ts";
import { isLocked, type Lock, lockedName, takeLock } from "./lock.ts";
import { openLocalFiles } from "./open-archive.ts";
import { DEDUPING, PRUNING, recoverDirectory } from "./recovery.ts";
import { type Replacement, removeArchive, rewrite } from "./rewrite.ts";

/** What to prune. A capture goes if it meets either condition. */
export interface PruneOptions {
  /** Captures from before this time go, but for originals that a later revisit needs. */
  before?: DateInit;
  /** Every capture of these URLs goes. A revisit of another URL that needs one is first given the body. */
  urls?: Iterable<string | URL>;
  /** Only says what would go. */
  dryRun?: boolean;
}

/** What pruning does to one file. */
export interface PrunedFile {
  /** The file. */
  path: string;
  /** "skip": it holds captures that should go, but a writer has it open. */
  action: "delete" | "rewrite" | "keep" | "skip";
  /** The captures that go. */
  captures: number;
  /** The bytes that this frees. */
  bytes: number;
  /** The captures that are due, but stay because a revisit needs them. */
  spared: number;
}

/** "spared": it is due to go, but a revisit needs it. */
type Outcome = "stays" | "spared" | "goes";

class Pruning {
  readonly #outcomes = new WeakMap<Group, Outcome>();
  readonly #before: number;
  readonly #urls: Set<string>;
  /** IDs of records that are due, but that a revisit needs. */
  readonly #needed = new Set<string>();
  /** For revisits whose original is to be removed by its URL, by ID: the file, and the revisit that will hold the body. */
  readonly #orphans = new Map<string, { path: string; newOriginal: string }>();

  constructor({ before, urls = [] }: PruneOptions) {
    this.#before = before === undefined ? -Infinity : toDate(before).getTime();
    this.#urls = new Set(Array.from(urls, (url) => sentUrl(`${url}`)));
  }

  #hasPrunedUrl({ url }: WarcRecord): boolean {
    return this.#urls.size > 0 && url !== undefined && this.#urls.has(sentUrl(url));
  }

  #isDue(record: WarcRecord): boolean {
    return record.type !== "warcinfo" && (record.date.getTime() < this.#before || this.#hasPrunedUrl(record));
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
  async trace(archive: Archive, paths: string[]): Promise<void> {
    const { catalog, originals } = archive;
    const newOriginals = new Map<string, string>();
    for (const [index, file] of catalog.files.entries()) {
      const path = paths[index];
      for await (const revisit of catalog.records(file, 0, ({ type }) => type === "revisit")) {
        if (this.#isDue(revisit) && !file.isOpen) continue;
        const chain = await originals
          .chain(revisit)
          .catch((error) => (error.code === "missing-original" ? [] : Promise.reject(error)));
        if (file.isOpen || !chain.some((record) => this.#hasPrunedUrl(record))) {
          for (const record of chain) if (this.#isDue(record)) this.#needed.add(record.id);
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

  async survey(path: string, records: AsyncIterable<WarcRecord>): Promise<PrunedFile> {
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
    if (!isEditable && stays && (goes || [...this.#orphans.values()].some((orphan) => orphan.path === path))) {
      throw new WarcError(
        "bad-index",
        `${path}: its records share compressed members; \`warc-streams recompress\` mends that`,
      );
    }
    if (goes) result.action = path.endsWith(OPEN) ? "skip" : stays ? "rewrite" : "delete";
    return result;
  }

  /** Turns one revisit of each removed original into a response, and only then points the other revisits at it. At every moment, all of them resolve. */
  async moveBodies(open: () => Promise<Archive>): Promise<void> {
    const references = new Map<string, ReturnType<typeof referenceFields>>();
    for (const promoting of [true, false]) {
      const due = new Map([...this.#orphans].filter(([id, { newOriginal }]) => (id === newOriginal) === promoting));
      for (const path of new Set([...due.values()].map((orphan) => orphan.path))) {
        const archive = await open();
        await rewrite(path, async function* (records): AsyncGenerator<Replacement> {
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

/**
 * Deletes old captures, or those of given URLs, from the WARC and ARC files in a directory. Every revisit that stays
 * still resolves. Each file is replaced in one step, so a prune that is killed loses nothing that was to stay.
 *
 * ```ts
 * const files = await prune("archives", { before: "2024-01-01", dryRun: true });
 * ```
 */
export async function prune(location: string | URL, options: PruneOptions): Promise<PrunedFile[]> {
  const directory = toPath(location);
  const pruning = new Pruning(options);
  const list = () => archivesAt(directory).filter((path) => !/\.wacz$/i.test(path));
  const folders = new Set([directory, ...list().map((path) => dirname(path))]);
  if (!statSync(directory).isDirectory()) throw new WarcError("invalid-argument", `${directory} is not a directory`);
  const locks: Lock[] = [];
  try {
    for (const folder of options.dryRun ? [] : folders) {
      locks.push(takeLock(join(folder, PRUNING), `pruning ${folder}`));
      if (
        readdirSync(folder).some(
          (name) => lockedName(name)?.startsWith(DEDUPING) && isLocked(join(folder, lockedName(name) as string)),
        )
      ) {
        throw new WarcError(
          "locked",
          `a crawl with dedupe is writing to ${folder}, and could come to need what is deleted; prune when it has closed`,
        );
      }
      await recoverDirectory(folder);
    }
    const paths = list();
    const archive = await openLocalFiles(directory, paths, {});
    await pruning.trace(archive, paths);
    const results: PrunedFile[] = [];
    for (const [index, file] of archive.catalog.files.entries()) {
      const result = await pruning.survey(paths[index], archive.catalog.records(file));
      results.push(result.action === "delete" ? { ...result, bytes: await file.source.size() } : result);
    }
    if (options.dryRun) return results;

    await pruning.moveBodies(() => openLocalFiles(directory, list(), {}));
    // Newest first, so that a revisit that is to go does not outlive its original.
    for (const { path, action } of results.toReversed()) {
      if (action === "delete") removeArchive(path);
      if (action === "rewrite") await rewrite(path, (records) => pruning.withoutPruned(records));
    }
    return results;
  } finally {
    for (const lock of locks) lock.release();
  }
}
