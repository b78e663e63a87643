import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { GZIP_MAGIC, WARC_MAGIC } from "../../members/magic.ts";
import { startsWith } from "../../platform/bytes.ts";
import { readWarc } from "../../read.ts";
import type { WarcRecord } from "../../record/record.ts";
import { readRange } from "../../streams/source.ts";
import { encodeRecords } from "../../write.ts";
import { indexPathOf } from "../archive-files.ts";
import { openFile } from "../open-file.ts";
import { writeWholeFile } from "../whole-file.ts";
import { takeLock } from "./lock.ts";
import { syncDirectory, writeIndex } from "./open-warc.ts";
import { indexLines } from "./recovery.ts";

/** A record, and what takes its place: itself, another, or nothing. */
export type Verdict = [record: WarcRecord, outcome: WarcRecord | undefined];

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
  judge: (records: AsyncIterable<WarcRecord>) => AsyncIterable<Verdict>,
): Promise<void> {
  const source = await openFile(path);
  const opening = await readRange(source, 0, WARC_MAGIC.length);
  const compression = startsWith(opening, GZIP_MAGIC) ? "gzip" : startsWith(opening, WARC_MAGIC) ? "none" : "zstd";
  async function* bytes() {
    let keptFrom: number | undefined = 0;
    for await (const [record, outcome] of judge(readWarc(source))) {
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
    await writeIndex(path, indexLines(readWarc(await openFile(path)), path));
  } finally {
    lock.release();
  }
}
