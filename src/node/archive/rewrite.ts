import { rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { encodeRecords } from "../../codec/encode.ts";
import { compressionAt } from "../../codec/members/magic.ts";
import { readWarc } from "../../codec/read.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { WarcError } from "../../io/errors.ts";
import { indexPathOf } from "../files/archive-paths.ts";
import { openFile } from "../files/open-file.ts";
import { syncDirectory } from "../files/system-calls.ts";
import { writeWholeFile } from "../files/whole-file.ts";
import { sidecarLines, writeIndex } from "./open-warc.ts";

/** A record, and what takes its place: itself, another, or nothing. */
export type Replacement = [record: WarcRecord, outcome: WarcRecord | undefined];

/** Changes whenever the file does. */
export function versionOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`;
}

/** A file under all the names that it was found by. The caller has the lock on its real path. */
export class HeldFile {
  readonly #path: string;
  readonly #names: string[];
  #version: string;

  constructor(path: string, names: string[], version: string) {
    this.#path = path;
    this.#names = names;
    this.#version = version;
  }

  remove(): void {
    this.#removeIndexes();
    for (const name of new Set([this.#path, ...this.#names])) rmSync(name, { force: true });
    syncDirectory(dirname(this.#path));
  }

  /** Replaces it in one step, and its index after it. The bytes of records that stay are copied as they are. */
  async rewrite(replace: (records: AsyncIterable<WarcRecord>) => AsyncIterable<Replacement>): Promise<void> {
    const path = this.#path;
    await writeWholeFile(path, this.#newBytes(replace), true);
    this.#version = versionOf(path);
    syncDirectory(dirname(path));
    await writeIndex(path, sidecarLines(readWarc(await openFile(path)), path));
  }

  async *#newBytes(replace: Parameters<HeldFile["rewrite"]>[0]): AsyncGenerator<Uint8Array> {
    const source = await openFile(this.#path);
    const compression = await compressionAt(source);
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
    this.#removeIndexes();
  }

  /** It is the last step before the file changes, since an old index must never be seen beside a new file. */
  #removeIndexes(): void {
    // Other programs know nothing of our locks.
    if (versionOf(this.#path) !== this.#version)
      throw new WarcError(
        "source-changed",
        `another program has written to ${this.#path} meanwhile, so it was left as it is`,
      );
    for (const name of [this.#path, ...this.#names]) rmSync(indexPathOf(name), { force: true });
  }
}
