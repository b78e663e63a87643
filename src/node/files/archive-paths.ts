import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Compression } from "../../codec/members/piece.ts";

/** The ending of a file that a writer has not finished. */
export const OPEN = ".open";
const ARCHIVE = /\.(w?arc(\.w[ae]t)?(\.gz|\.zstd?)?|wacz)(\.open)?$/i;

export function withoutOpen(path: string): string {
  return path.endsWith(OPEN) ? path.slice(0, -OPEN.length) : path;
}

/** The names that an archive moves between: a writer adds `.open` while it appends, and takes it off at the end. */
export function bothNames(path: string): string[] {
  return path.endsWith(OPEN) ? [path, withoutOpen(path)] : [path, path + OPEN];
}

/** The name that an archive has now. */
export function currentName(path: string): string {
  return bothNames(path).find((name) => existsSync(name)) ?? path;
}

/** The index that is kept beside an archive. While the archive is open, so is its index, and it is not sorted yet. */
export function indexPathOf(path: string): string {
  return `${withoutOpen(path)}.cdxj${path.endsWith(OPEN) ? OPEN : ""}`;
}

/** The files under a directory, by name, less hidden ones. */
export function filesUnder(directory: string): string[] {
  const entries = readdirSync(directory, { withFileTypes: true }).filter(({ name }) => !name.startsWith("."));
  return entries
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => (entry.isDirectory() ? filesUnder(join(directory, entry.name)) : join(directory, entry.name)));
}

/** The archives under a directory, or the path itself if it is not one. */
export function archivesAt(given: string): string[] {
  const path = currentName(given);
  if (!statSync(path).isDirectory()) return [path];
  const found = new Set(filesUnder(path).filter((file) => ARCHIVE.test(file)));
  // A listing that races with a rename may show both names.
  return [...found].filter((file) => !file.endsWith(OPEN) || !found.has(withoutOpen(file)));
}

/** The compression that a file's name stands for. */
export function compressionFor(path: string): Compression {
  return /\.zstd?$/i.test(path) ? "zstd" : /\.w?arc$/i.test(path) ? "none" : "gzip";
}
