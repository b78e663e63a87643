import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isCapture, isExchange } from "../../cdx/indexer.ts";
import { type DateInit, toDate } from "../../cdx/lookup.ts";
import { originalOf, referenceFields } from "../../dedupe/revisit.ts";
import type { WarcRecord } from "../../record/record.ts";
import type { Archive } from "../../replay/archive.ts";
import { sentUrl } from "../../replay/match.ts";
import { isNotModified } from "../../replay/originals.ts";
import { WarcError } from "../../streams/errors.ts";
import { archivesAt, OPEN } from "../archive-files.ts";
import { openLocalFiles } from "../open-archive.ts";
import { toPath } from "../open-file.ts";
import { isLocked, type Lock, lockedName, takeLock } from "./lock.ts";
import { DEDUPING, PRUNING, recoverDirectory } from "./recovery.ts";
import { removeArchive, rewrite, type Verdict } from "./rewrite.ts";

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

const linksOf = ({ headers }: WarcRecord) => [
  ...headers.getAll("warc-concurrent-to"),
  ...headers.getAll("warc-refers-to"),
];

/** Each capture with the request and metadata next to it, and any other record alone. */
async function* captures(records: AsyncIterable<WarcRecord>): AsyncGenerator<WarcRecord[]> {
  let group: WarcRecord[] = [];
  for await (const record of records) {
    const [first] = group;
    const pairs = group.length === 1 && (isExchange(first, record) || isExchange(record, first));
    const describes = record.type === "metadata" && group.some(({ id }) => linksOf(record).includes(id));
    if (group.length && !pairs && !describes) yield group.splice(0);
    group = [...group, record];
  }
  if (group.length) yield group;
}

class Pruning {
  readonly #before: number;
  readonly #urls: Set<string>;
  /** IDs of records that are due, but that a revisit needs. */
  readonly #needed = new Set<string>();
  /** For revisits whose original is to be removed by its URL, by ID: the file, and the revisit that will hold the body. */
  readonly #orphans = new Map<string, { path: string; heir: string }>();

  constructor({ before, urls = [] }: PruneOptions) {
    this.#before = before === undefined ? -Infinity : toDate(before).getTime();
    this.#urls = new Set(Array.from(urls, (url) => sentUrl(`${url}`)));
  }

  #isBanned({ url }: WarcRecord): boolean {
    return this.#urls.size > 0 && url !== undefined && this.#urls.has(sentUrl(url));
  }

  #isDue(record: WarcRecord): boolean {
    return record.type !== "warcinfo" && (record.date.getTime() < this.#before || this.#isBanned(record));
  }

  #fate(group: WarcRecord[]): "stays" | "spared" | "goes" {
    const main = group.find(isCapture) ?? group[0];
    if (!this.#isDue(main)) return "stays";
    return this.#needed.has(main.headers.get("warc-segment-origin-id") ?? main.id) ? "spared" : "goes";
  }

  /** Finds what the revisits that stay depend on. One that has lost its original already is left as it is. */
  async trace(archive: Archive, paths: string[]): Promise<void> {
    const { catalog, originals } = archive;
    const heirs = new Map<string, string>();
    for (const [index, file] of catalog.files.entries()) {
      const path = paths[index];
      for await (const revisit of catalog.records(file, 0, ({ type }) => type === "revisit")) {
        if (this.#isDue(revisit) && !file.isOpen) continue;
        const chain = await catalog
          .search(() => originals.chain(revisit))
          .catch((error) => (error.code === "missing-original" ? [] : Promise.reject(error)));
        if (file.isOpen || !chain.some((record) => this.#isBanned(record))) {
          for (const record of chain) if (this.#isDue(record)) this.#needed.add(record.id);
          continue;
        }
        const original = chain[chain.length - 1].id;
        // A 304 has no head of its own to go with another's body.
        if (!heirs.has(original) && !isNotModified(revisit)) heirs.set(original, revisit.id);
        this.#orphans.set(revisit.id, {
          path,
          heir: isNotModified(revisit) ? revisit.id : (heirs.get(original) as string),
        });
      }
    }
  }

  async survey(path: string, records: AsyncIterable<WarcRecord>): Promise<PrunedFile> {
    const result: PrunedFile = { path, action: "keep", captures: 0, bytes: 0, spared: 0 };
    let goes = false;
    let stays = false;
    let isEditable = true;
    for await (const group of captures(records)) {
      const fate = this.#fate(group);
      const count = Number(group.some(isCapture));
      if (fate === "spared") result.spared += count;
      if (fate === "goes") result.captures += count;
      for (const { length } of fate === "goes" ? group : []) result.bytes += length ?? 0;
      goes ||= fate === "goes";
      stays ||= fate !== "goes" && group[0].type !== "warcinfo";
      isEditable &&= group.every(({ offset }) => offset !== undefined);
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

  /** Gives each heir its body, and only then points the other revisits at it. At every moment, all of them resolve. */
  async rehome(open: () => Promise<Archive>): Promise<void> {
    const references = new Map<string, ReturnType<typeof referenceFields>>();
    for (const promoting of [true, false]) {
      const due = new Map([...this.#orphans].filter(([id, { heir }]) => (id === heir) === promoting));
      for (const path of new Set([...due.values()].map((orphan) => orphan.path))) {
        const archive = await open();
        await rewrite(path, async function* (records): AsyncGenerator<Verdict> {
          for await (const record of records) {
            const heir = record.type === "revisit" ? due.get(record.id)?.heir : undefined;
            const outcome = !heir
              ? record
              : promoting
                ? await archive.resolve(record)
                : record.with({ headers: references.get(heir) });
            if (heir && promoting) references.set(heir, referenceFields(await originalOf(outcome)));
            yield [record, outcome];
          }
        });
      }
    }
  }

  async *judge(records: AsyncIterable<WarcRecord>): AsyncGenerator<Verdict> {
    for await (const group of captures(records)) {
      const goes = this.#fate(group) === "goes";
      for (const record of group) yield [record, goes ? undefined : record];
    }
  }
}

/**
 * Deletes old captures, or those of given URLs, from the WARC and ARC files in a directory. Every revisit that stays
 * still resolves. Each file is replaced in one step, so a prune that is killed loses nothing that was to stay.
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

    await pruning.rehome(() => openLocalFiles(directory, list(), {}));
    // Newest first, so that a revisit that is to go does not outlive its original.
    for (const { path, action } of results.toReversed()) {
      if (action === "delete") removeArchive(path);
      if (action === "rewrite") await rewrite(path, (records) => pruning.judge(records));
    }
    return results;
  } finally {
    for (const lock of locks) lock.release();
  }
}
