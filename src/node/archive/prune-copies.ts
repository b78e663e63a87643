import { statSync } from "node:fs";
import { parseIndexLine } from "../../archive/cdx/entry.ts";
import { asCdxj } from "../../archive/file-index.ts";
import { isResponse } from "../../captures/capture.ts";
import { WarcError } from "../../io/errors.ts";
import { addTo } from "../../platform/maps.ts";
import { INDEX, indexPathOf, WACZ } from "../files/archive-paths.ts";
import { linesOfIndex, openArchive } from "./open-archive.ts";
import type { PrunedFile, Pruning } from "./prune-plan.ts";

export function skip(path: string, captures: number, reason: string): PrunedFile {
  return { path, action: "skip", reason, captures, bytes: 0, spared: 0 };
}

async function countInWacz(path: string, pruning: Pruning): Promise<number> {
  const { catalog } = await openArchive(path);
  let count = 0;
  for (const file of catalog.files)
    for await (const record of catalog.records(file, 0, isResponse)) count += Number(pruning.hasPrunedUrl(record));
  return count;
}

async function countInIndex(path: string, pruning: Pruning): Promise<number> {
  let count = 0;
  for await (const lines of asCdxj(linesOfIndex(path, Infinity)))
    for (const line of lines) count += Number(pruning.hasPrunedUrl(parseIndexLine(line)));
  return count;
}

/** The WACZs and indexes that still show a URL which is to go. They were made by hand, so they are only named. */
export async function copiesAmong(files: string[], archives: PrunedFile[], pruning: Pruning): Promise<PrunedFile[]> {
  const ownIndexes = new Set(archives.map(({ path }) => indexPathOf(path)));
  const copies: PrunedFile[] = [];
  for (const path of files.filter((file) => (WACZ.test(file) || INDEX.test(file)) && !ownIndexes.has(file))) {
    try {
      const captures = await (WACZ.test(path) ? countInWacz : countInIndex)(path, pruning);
      if (captures)
        copies.push(
          skip(path, captures, `it is ${WACZ.test(path) ? "a WACZ" : "an index"}; delete it, or make it again`),
        );
    } catch (error) {
      if (!(error instanceof WarcError)) throw error;
      copies.push(skip(path, 0, `it cannot be read: ${error.reason}`));
    }
  }
  return copies;
}

/** The files that are to change, but whose old bytes stay under a name outside the directory. */
export function hardLinksOf(archives: PrunedFile[]): PrunedFile[] {
  const changing = archives.filter(({ action }) => action === "delete" || action === "rewrite");
  const linked = changing.map((file) => ({ file, stats: statSync(file.path) })).filter(({ stats }) => stats.nlink > 1);
  const names = new Map<number, string[]>();
  for (const { file, stats } of linked) addTo(names, stats.ino, file.path);
  return linked
    .filter(({ stats }) => Number(names.get(stats.ino)?.length) < stats.nlink)
    .map(({ file }) => ({ ...file, action: "skip", reason: "a hard link elsewhere keeps its old bytes", bytes: 0 }));
}
