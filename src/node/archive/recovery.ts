import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { entryBatches } from "../../archive/cdx/read.ts";
import { compressionAt } from "../../codec/members/magic.ts";
import { readWarc } from "../../codec/read.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import type { Damage } from "../../codec/warc/recover.ts";
import { SEPARATOR } from "../../codec/warc/separator.ts";
import { spoolBytes } from "../../io/bodies/spool.ts";
import { inFile, WarcError } from "../../io/errors.ts";
import { encodeLines, lineBatches } from "../../io/sources/lines.ts";
import { type RandomAccess, readRange } from "../../io/sources/source.ts";
import { indexPathOf, OPEN } from "../files/archive-paths.ts";
import { isLocked, Lock } from "../files/lock.ts";
import { openFile } from "../files/open-file.ts";
import { hasOurLock, isOurOpenFile, lockedName, removeDeadDrafts } from "../files/ownership.ts";
import { renamePatiently } from "../files/system-calls.ts";
import { OpenWarc, sidecarLines } from "./open-warc.ts";

/** What was found in a file that an earlier writer left. */
export interface Recovery {
  /** The file's name. */
  readonly filename: string;
  /** The bytes of a torn last record that were cut off. */
  readonly cut: number;
  /** Any other damage. It is left as it is. */
  readonly damage: readonly Damage[];
}

/** Whether the index knows of a whole record in that range, which was then acknowledged and is not torn. */
async function wasWhole(index: string, { offset, length }: Damage): Promise<boolean> {
  try {
    for await (const entries of entryBatches((await openFile(index)).chunks(0))) {
      if (
        entries.some(
          (entry) => Number(entry.offset) >= offset && Number(entry.offset) + Number(entry.length) <= offset + length,
        )
      )
        return true;
    }
  } catch {
    // There is no index, or its own last line is torn.
  }
  return false;
}

/** After a power cut, a file may end in zeros where its last bytes never reached the disk. */
async function endsInZeros(source: RandomAccess, size: number): Promise<boolean> {
  return size >= 64 && (await readRange(source, size - 64, size)).every((byte) => byte === 0);
}

async function survey(path: string) {
  const source = await openFile(path);
  const size = await source.size();
  const damage: Damage[] = [];
  let last: WarcRecord | undefined;
  async function* records() {
    for await (const record of readWarc(source, { recover: true, borrow: true, onDamage: (one) => damage.push(one) })) {
      if (record.offset === undefined)
        throw new WarcError("bad-index", "its records share compressed members; `warc-streams recompress` mends that");
      last = record;
      yield record;
    }
  }
  const lines = await spoolBytes(encodeLines(sidecarLines(records(), path)));
  const tail = damage.at(-1);
  const reachesEnd = tail !== undefined && tail.offset + tail.length >= size && tail.offset >= (last?.offset ?? 0);
  const isTorn =
    reachesEnd &&
    (tail.error.code === "truncated" || (await endsInZeros(source, size))) &&
    !(await wasWhole(indexPathOf(path), tail));
  if (size && !last && !(isTorn && path.endsWith(OPEN)))
    throw tail?.error ?? new WarcError("not-archive", "it holds no record");
  const kept = isTorn ? (damage.pop() as Damage).offset : size;

  const isPlain = last && (await compressionAt(source, last.offset)) === "none";
  const lacking = isPlain ? SEPARATOR.subarray(kept - Number(last?.offset) - Number(last?.length)) : undefined;
  return { lines, damage, kept, cut: size - kept, lacking };
}

/** Opens a file that exists, finished or not, for more records: cuts a torn last record, and rebuilds its index. */
export async function reopen(path: string, lock: Lock): Promise<{ file: OpenWarc; recovery: Recovery }> {
  const found = existsSync(path + OPEN) ? path + OPEN : path;
  if (found !== path && existsSync(path))
    throw new WarcError("locked", `both ${path} and ${found} exist; rename one of them`);
  const { lines, damage, kept, cut, lacking } = await survey(found).catch((error) => {
    throw error instanceof WarcError ? inFile(found, error) : error;
  });
  if (found === path) {
    // The journal comes first, since it shows that the open file is ours.
    writeFileSync(indexPathOf(path + OPEN), "");
    renamePatiently(path, path + OPEN);
  }
  const file = new OpenWarc(path, lock, kept);
  if (lacking) file.append(lacking);
  file.commit([]);
  for await (const batch of lineBatches(lines.chunks(0))) file.commit(batch);
  return { file, recovery: { filename: basename(path), cut, damage } };
}

/** Removes the drafts of dead processes, and the locks of dead prunes and dedupes. */
export function removeLeftovers(directory: string): void {
  removeDeadDrafts(directory);
  for (const name of readdirSync(directory).flatMap((name) => lockedName(name) ?? [])) {
    const path = join(directory, name);
    if ((name === PRUNING || name.startsWith(DEDUPING)) && hasOurLock(path) && !isLocked(path))
      Lock.acquire(path)?.release();
  }
}

/** Finishes the files of our dead writers in a directory. Those of live ones, and of other programs, are left alone. */
export async function recoverDirectory(directory: string): Promise<Recovery[]> {
  removeLeftovers(directory);
  const names = readdirSync(directory).flatMap(
    (name) => lockedName(name) ?? /^(.*\.warc(?:\.gz|\.zst)?)\.open$/s.exec(name)?.[1] ?? [],
  );
  const recoveries: Recovery[] = [];
  for (const name of new Set(names.filter((name) => name !== PRUNING))) {
    const path = join(directory, name);
    const lock = !isLocked(path) && (await isOurOpenFile(path)) && Lock.acquire(path);
    if (!lock) continue;
    try {
      if (!existsSync(path + OPEN)) {
        rmSync(indexPathOf(path + OPEN), { force: true });
        continue;
      }
      const { file, recovery } = await reopen(path, lock);
      await file.finish();
      recoveries.push(recovery);
    } catch (error) {
      // A file that makes no sense stays as it is, and must not stop the crawl.
      if (!(error instanceof WarcError)) throw error;
      recoveries.push({
        filename: name + OPEN,
        cut: 0,
        damage: [{ offset: 0, length: await (await openFile(path + OPEN)).size(), error }],
      });
    } finally {
      lock.release();
    }
  }
  return recoveries;
}

/** What a prune locks in its directory, and how the locks of writers that dedupe there begin. */
export const PRUNING = "pruning";
export const DEDUPING = "deduping-";
