import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { encodeRecords } from "../../codec/encode.ts";
import { compressionAt } from "../../codec/members/magic.ts";
import { readWarc } from "../../codec/read.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { indexPathOf } from "../files/archive-paths.ts";
import { openFile } from "../files/open-file.ts";
import { writeWholeFile } from "../files/whole-file.ts";
import { takeLock } from "./lock.ts";
import { sidecarLines, syncDirectory, writeIndex } from "./open-warc.ts";

/** A record, and what takes its place: itself, another, or nothing. */
export type Replacement = [record: WarcRecord, outcome: WarcRecord | undefined];

export function removeArchive(path: string): void {
  const lock = takeLock(path, `writing to ${path}`);
  try {
    rmSync(indexPathOf(path), { force: true });
    rmSync(path);
    syncDirectory(dirname(path));
  } finally {
    lock.release();
  }
}

/** Replaces a file in one step, and its index after it. The bytes of records that stay are copied as they are. */
export async function rewrite(
  path: string,
  replace: (records: AsyncIterable<WarcRecord>) => AsyncIterable<Replacement>,
): Promise<void> {
  const source = await openFile(path);
  const compression = await compressionAt(source);
  async function* bytes() {
    let keptFrom: number | undefined = 0;
    for await (const [record, outcome] of replace(readWarc(source))) {
      if (outcome === record) {
        keptFrom ??= record.offset;
        continue;
      }
      if (keptFrom !== undefined) yield* source.chunks(keptFrom, record.offset);
      keptFrom = undefined;
      if (outcome) yield* encodeRecords([outcome], { compression });
    }
    if (keptFrom !== undefined) yield* source.chunks(keptFrom);
    // The old index must never be seen beside the new file.
    rmSync(indexPathOf(path), { force: true });
  }
  const lock = takeLock(path, `writing to ${path}`);
  try {
    await writeWholeFile(path, bytes(), true);
    syncDirectory(dirname(path));
    await writeIndex(path, sidecarLines(readWarc(await openFile(path)), path));
  } finally {
    lock.release();
  }
}
