import { closeSync, fstatSync, openSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { indexLines } from "../../archive/cdx/indexer.ts";
import { sortBatches } from "../../archive/cdx/sort.ts";
import { readWarc } from "../../codec/read.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { ignore } from "../../io/async/iterate.ts";
import { encodeLines, joinLines, lineBatches } from "../../io/sources/lines.ts";
import { MiB, utf8 } from "../../platform/bytes.ts";
import { currentName, indexPathOf, OPEN, withoutOpen } from "../files/archive-paths.ts";
import { syncAndClose, writeFully } from "../files/create-file.ts";
import type { Lock } from "../files/lock.ts";
import { openFile } from "../files/open-file.ts";
import { renamePatiently, syncDirectory } from "../files/system-calls.ts";
import { copyAccess, writeWholeFile } from "../files/whole-file.ts";

/** Small, so that finishing a file does not show in a crawl's memory. */
const SORT_MEMORY = 4 * MiB;

/** The lines of the index that is kept beside the archive at `path`. */
export function sidecarLines(records: AsyncIterable<WarcRecord>, path: string): AsyncIterable<string[]> {
  return indexLines(records, { filename: basename(withoutOpen(path)), postAppend: true });
}

/** An index shows every URL, so it is as private as its archive. */
export function writeIndex(path: string, lines: AsyncIterable<string[]>): Promise<void> {
  return writeWholeFile(indexPathOf(path), encodeLines(sortBatches(lines, { memory: SORT_MEMORY })), true, {
    path: currentName(path),
  });
}

/** A WARC being written, under its `.open` name, with a journal of its index lines beside it. */
export class OpenWarc {
  /** The name that it will have. */
  readonly path: string;
  readonly opened = Date.now();
  size: number;
  /** Whether the journal may have a key wrong, because a request was written apart from its response. */
  needsReindexing = false;
  readonly #lock: Lock;
  readonly #data: number;
  readonly #journal: number;
  /** The sizes of both files after the last commit. */
  #committed: { data: number; journal: number };

  /** Opens the file, and cuts it to `size`. The journal starts empty. */
  constructor(path: string, lock: Lock, size = 0) {
    this.path = path;
    this.#lock = lock;
    this.size = size;
    this.#committed = { data: size, journal: 0 };
    this.#data = openSync(path + OPEN, "a");
    try {
      // Cutting to the same size would still change the file's time, which readers take for a rewrite.
      if (fstatSync(this.#data).size !== size) truncateSync(path + OPEN, size);
      writeFileSync(indexPathOf(path + OPEN), "");
      this.#journal = openSync(indexPathOf(path + OPEN), "a");
      copyAccess(this.#journal, fstatSync(this.#data));
    } catch (error) {
      closeSync(this.#data);
      throw error;
    }
  }

  append(bytes: Uint8Array): void {
    this.#lock.confirm();
    writeFully(this.#data, bytes);
    this.size += bytes.length;
  }

  /** Notes the index lines of what was appended, which from now on stays. */
  commit(lines: string[]): void {
    const bytes = utf8(joinLines(lines));
    writeFully(this.#journal, bytes);
    this.#committed = { data: this.size, journal: this.#committed.journal + bytes.length };
  }

  /** Takes back all since the last commit. */
  rollBack(): void {
    this.#lock.confirm();
    truncateSync(this.path + OPEN, this.#committed.data);
    truncateSync(indexPathOf(this.path + OPEN), this.#committed.journal);
    this.size = this.#committed.data;
  }

  /** Syncs the file and gives it its name and its sorted index. An empty one is removed. */
  async finish(): Promise<void> {
    const journal = indexPathOf(this.path + OPEN);
    try {
      closeSync(this.#journal);
      await syncAndClose(this.#data);
      this.#lock.confirm();
      rmSync(indexPathOf(this.path), { force: true });
      if (this.size) {
        // An index can always be built again, so a disk too full for it must not keep the archive open.
        const lines = this.needsReindexing
          ? sidecarLines(readWarc(await openFile(this.path + OPEN), { recover: true, onDamage: ignore }), this.path)
          : lineBatches((await openFile(journal)).chunks(0));
        await writeIndex(this.path, lines).catch(ignore);
        renamePatiently(this.path + OPEN, this.path);
      } else rmSync(this.path + OPEN);
      rmSync(journal);
      syncDirectory(dirname(this.path));
    } finally {
      this.#lock.release();
    }
  }
}
