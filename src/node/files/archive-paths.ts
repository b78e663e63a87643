import { type BigIntStats, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Compression } from "../../codec/members/piece.ts";
import { attempt } from "./processes.ts";
import { followLinks, isLink } from "./system-calls.ts";

/** The ending of a file that a writer has not finished. */
export const OPEN = ".open";
export const ARCHIVE = /\.((w?arc|w[ae]t)(\.gz|\.zstd?)?|wacz)(\.open)?$/i;

export const WACZ = /\.wacz$/i;
export const INDEX = /\.cdxj?(\.gz)?$/;

export function withoutOpen(path: string): string {
  return path.endsWith(OPEN) ? path.slice(0, -OPEN.length) : path;
}

/** The names that an archive moves between: a writer adds `.open` while it appends, and takes it off at the end. */
export function bothNames(path: string): string[] {
  const target = followLinks(path);
  return [path, target.endsWith(OPEN) ? withoutOpen(target) : target + OPEN];
}

/** The name that an archive has now. */
export function currentName(path: string): string {
  return bothNames(path).find((name) => existsSync(name)) ?? path;
}

/** The index that is kept beside an archive. While the archive is open, so is its index, and it is not sorted yet. */
export function indexPathOf(path: string): string {
  return `${withoutOpen(path)}.cdxj${path.endsWith(OPEN) ? OPEN : ""}`;
}

/** A file's facts under whichever name it has. Undefined if it has gone. */
export function statMoving(path: string): BigIntStats | undefined {
  const stat = (name: string) => statSync(name, { throwIfNoEntry: false, bigint: true });
  // It may be renamed once more between two tries.
  return stat(path) ?? stat(bothNames(path)[1]) ?? stat(path);
}

/** Equal for all the names of one file. Some file systems give every file the number 0. */
export const identityOf = (path: string, stats = statMoving(path)) => (stats?.ino ? `${stats.dev} ${stats.ino}` : path);

/** The files under a directory, by name, less hidden ones. It follows links, and enters each directory once. */
export function filesUnder(root: string): string[] {
  const files: string[] = [];
  const entered = new Set<string>();
  const linked = [root];
  function walk(directory: string): void {
    if (entered.size === entered.add(realpathSync(directory)).size) return;
    for (const entry of readdirSync(directory, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(directory, entry.name);
      if (entry.name.startsWith(".")) continue;
      if (entry.isDirectory()) walk(path);
      else if (entry.isSymbolicLink() && attempt(() => statSync(path).isDirectory())) linked.push(path);
      else files.push(path);
    }
  }
  // Links come last, so that a directory with two names has its real one.
  for (const directory of linked) walk(directory);
  return files;
}

/** The archive that an index file is named after, if it is. */
export function archiveOfIndex(path: string): string | undefined {
  const name = /^(.*)\.cdxj(\.open)?$/s.exec(path)?.[1];
  return name && ARCHIVE.test(name) ? name : undefined;
}

/** The archives among files, under each of their names. */
export function archiveNames(files: string[]): string[] {
  const found = new Set(files.filter((file) => ARCHIVE.test(file)));
  // A listing that races with a rename may show neither name, but then shows an index. Or it may show both.
  for (const file of files) {
    const indexed = archiveOfIndex(file);
    if (indexed && !found.has(indexed) && !found.has(indexed + OPEN) && statMoving(indexed))
      found.add(currentName(indexed));
  }
  return [...found].filter(
    (file) =>
      !file.endsWith(OPEN) || !found.has(withoutOpen(file)) || identityOf(file) !== identityOf(withoutOpen(file)),
  );
}

/** The archives under a directory, each once, or the path itself if it is not one. `leftOut` is a file's identity. */
export function archivesAt(given: string, leftOut?: string): string[] {
  const path = currentName(given);
  if (!(statMoving(path) ?? statSync(path)).isDirectory()) return [path];
  const byIdentity = new Map<string, string>();
  for (const name of archiveNames(filesUnder(path))) {
    const stats = statMoving(name);
    // One that was deleted meanwhile is left out. A link to nothing stays, to fail when it is read.
    if (!stats && !isLink(name)) continue;
    const other = byIdentity.get(identityOf(name, stats));
    if (!other || isLink(other)) byIdentity.set(identityOf(name, stats), name);
  }
  byIdentity.delete(leftOut ?? "");
  return [...byIdentity.values()];
}

/** The compression that a file's name stands for. */
export function compressionFor(path: string): Compression {
  return /\.zstd?$/i.test(path) ? "zstd" : /\.(w?arc|w[ae]t)$/i.test(path) ? "none" : "gzip";
}
