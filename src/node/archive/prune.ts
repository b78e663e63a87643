import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { shownName } from "../../archive/file-index.ts";
import { WarcError } from "../../io/errors.ts";
import { lazy } from "../../platform/lazy.ts";
import { addTo } from "../../platform/maps.ts";
import { archiveNames, filesUnder, indexPathOf, OPEN, statMoving, WACZ } from "../files/archive-paths.ts";
import { isLocked, Lock, takeLock } from "../files/lock.ts";
import { toPath } from "../files/open-file.ts";
import { lockedName } from "../files/ownership.ts";
import { canonicalPath, isLink } from "../files/system-calls.ts";
import { DEDUPE_HINTS } from "./deduper.ts";
import type { LocalFile } from "./open-archive.ts";
import { openLocalFiles } from "./open-archive.ts";
import { copiesAmong, hardLinksOf, skip } from "./prune-copies.ts";
import type { PrunedFile, PruneOptions } from "./prune-plan.ts";
import { Pruning } from "./prune-plan.ts";
import { DEDUPING, PRUNING, recoverDirectory } from "./recovery.ts";
import { HeldFile, versionOf } from "./rewrite.ts";

const MOST_CHANGES = 5;

/** The WARC and ARC files among `files`, by real path, each with the names that lead to it. */
function byRealPath(files: string[]): Map<string, string[]> {
  const names = new Map<string, string[]>();
  for (const name of archiveNames(files)) if (!WACZ.test(name)) addTo(names, canonicalPath(name), name);
  return names;
}

async function lockFolder(folder: string): Promise<Lock> {
  const lock = takeLock(join(folder, PRUNING), `pruning ${folder}`);
  try {
    const names = readdirSync(folder).flatMap((name) => lockedName(name) ?? []);
    if (names.some((name) => name.startsWith(DEDUPING) && isLocked(join(folder, name)))) {
      throw new WarcError(
        "locked",
        `a crawl with dedupe is writing to ${folder}, and could come to need what is deleted; prune when it has closed`,
      );
    }
    await recoverDirectory(folder);
    return lock;
  } catch (error) {
    lock.release();
    throw error;
  }
}

/** What is to happen to each file as it is now. Those in `busy` count as open. */
async function plan(directory: string, options: PruneOptions & { urls: string[] }, busy: Set<string>) {
  const listed = filesUnder(directory);
  const files = new Map(
    Array.from(byRealPath(listed), ([realPath, names]) => [
      names[0],
      { realPath, names, version: versionOf(realPath) },
    ]),
  );
  const paths = [...files.keys()];
  const pruning = new Pruning(options);
  const archive = await openLocalFiles(directory, paths, {}, (path) => busy.has(path));
  const misnamed = archive.catalog.files[0]?.container;
  if (misnamed) throw new WarcError("not-archive", `${shownName(misnamed)} is a WACZ; end its name in .wacz`);
  await pruning.trace(archive);
  const waczs = listed.filter((path) => WACZ.test(path));
  // Like a damaged WARC, a damaged WACZ stops the prune, since nobody can tell what its revisits need.
  const openWith = (others: string[]) => openLocalFiles(directory, [...others, ...waczs], {});
  await pruning.tracePacked(
    await openWith([]),
    lazy(() => openWith(paths)),
  );
  const dangling = listed.find((path) => isLink(path) && !statMoving(path));
  if (dangling && (pruning.hasRevisits || existsSync(join(directory, DEDUPE_HINTS))))
    throw new WarcError(
      "source-failed",
      `${dangling} is a link to nothing, and revisits behind it could need what is deleted`,
    );
  const results: PrunedFile[] = [];
  for (const file of archive.catalog.files as LocalFile[]) {
    const result = await pruning.survey(file.path, archive.catalog.records(file), file.isOpen === true);
    results.push(result.action === "delete" ? { ...result, bytes: await file.source.size() } : result);
  }
  const changing = results.filter(
    ({ path, action }) => action === "delete" || action === "rewrite" || pruning.filesWithOrphans.has(path),
  );
  return {
    listed,
    pruning,
    results,
    changing: new Map(changing.map(({ path }) => [path, files.get(path) as NonNullable<ReturnType<typeof files.get>>])),
  };
}

/** Plans until every file that is to change is locked, and is still as the plan saw it. */
async function planAndLock(directory: string, options: PruneOptions & { urls: string[] }, locks: Map<string, Lock>) {
  const busy = new Set<string>();
  for (let changes = 0; ; ) {
    // A writer that mends a file cuts its torn end, which the survey may be reading.
    const planned = await plan(directory, options, busy).catch((error) => {
      if (error.code !== "source-changed" || ++changes > MOST_CHANGES) throw error;
    });
    if (!planned) continue;
    let isCurrent = true;
    for (const [path, { realPath, version }] of planned.changing) {
      const wasLocked = locks.has(realPath);
      const lock = locks.get(realPath) ?? Lock.acquire(realPath);
      if (lock) locks.set(realPath, lock);
      if (lock && versionOf(realPath) === version && !existsSync(realPath + OPEN)) continue;
      isCurrent = false;
      // What changes under our lock has a writer that is not ours.
      if (!lock || wasLocked) busy.add(path);
    }
    if (isCurrent) return planned;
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
export async function prune(location: string | URL, given: PruneOptions): Promise<PrunedFile[]> {
  const directory = toPath(location);
  if (!statSync(directory).isDirectory()) throw new WarcError("invalid-argument", `${directory} is not a directory`);
  const { urls = [] } = given;
  const options = {
    ...given,
    urls: typeof urls === "string" || urls instanceof URL ? [`${urls}`] : Array.from(urls, String),
  };
  const realPaths = () => [...byRealPath(filesUnder(directory)).keys()];
  const locks = new Map<string, Lock>();
  try {
    for (const folder of options.dryRun
      ? []
      : new Set([realpathSync(directory), ...realPaths().map((path) => dirname(path))]))
      locks.set(folder, await lockFolder(folder));
    const { listed, pruning, results, changing } = await (options.dryRun
      ? plan(directory, options, new Set())
      : planAndLock(directory, options, locks));
    const replaced = new Set([...changing.values()].flatMap(({ names }) => names.map(indexPathOf)));
    const copies = options.urls.length
      ? await copiesAmong(
          listed.filter((path) => !replaced.has(path)),
          results,
          pruning,
        )
      : [];
    if (options.urls.length) copies.push(...hardLinksOf(results));
    const skipped = new Set([...results, ...copies].flatMap(({ path, action }) => (action === "skip" ? path : [])));
    for (const path of pruning.filesInTheWay)
      if (!skipped.has(path)) copies.push(skip(path, 0, "its revisits need a capture that should go"));
    if (options.dryRun) return [...results, ...copies];

    const held = new Map(
      Array.from(changing, ([path, { realPath, names, version }]) => [path, new HeldFile(realPath, names, version)]),
    );
    const fileAt = (path: string) => held.get(path) as HeldFile;
    await pruning.moveBodies(
      () =>
        openLocalFiles(
          directory,
          results.map(({ path }) => path),
          {},
        ),
      fileAt,
    );
    // Newest first, so that a revisit that is to go does not outlive its original.
    for (const { path, action } of results.toReversed()) {
      if (action === "delete") fileAt(path).remove();
      if (action === "rewrite") await fileAt(path).rewrite((records) => pruning.withoutPruned(records));
    }
    return [...results, ...copies];
  } finally {
    for (const lock of locks.values()) lock.release();
  }
}
