import { readdirSync } from "node:fs";
import { join } from "node:path";
import { deduplicate, type Original, originalOf, payloadKey, validatorKey } from "../../captures/dedupe/revisit.ts";
import { GROUPING_WINDOW, groupAll } from "../../captures/grouper.ts";
import { readWarc } from "../../codec/read.ts";
import { readRecordAt } from "../../codec/read-at.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { ignore } from "../../io/async/iterate.ts";
import { WarcError } from "../../io/errors.ts";
import { bothNames, OPEN, withoutOpen } from "../files/archive-paths.ts";
import { isLocked, Lock } from "../files/lock.ts";
import { openMovingFile } from "../files/open-file.ts";
import type { ArchivePlace } from "./batch-writer.ts";
import { fileNumber, HintTable } from "./hint-table.ts";
import { DEDUPING, PRUNING } from "./recovery.ts";

export const DEDUPE_HINTS = ".dedupe-1";

/** Dedupe for the files of one directory, or for one of them alone. */
export class Deduper {
  readonly #directory: string;
  readonly #only: string | undefined;
  readonly #table: HintTable;
  readonly #lock: Lock;
  readonly #names = new Map<number, string | undefined>();
  /** Originals on their way to a file. A repeat waits for its own, so that it never refers to one that failed. */
  readonly #unwritten = new Map<string, Promise<unknown>>();
  /** The latest requests that were written without their responses. */
  readonly #unanswered: WarcRecord[] = [];

  constructor(directory: string, only?: string) {
    // Each side takes its lock before it looks for the other's, so one of them always sees the other.
    this.#lock = Lock.acquire(join(directory, DEDUPING + crypto.randomUUID().slice(-12))) as Lock;
    try {
      if (isLocked(join(directory, PRUNING)))
        throw new WarcError("locked", `${directory} is being pruned; try again when that is done`);
      this.#table = new HintTable(join(directory, only ? `.${only}${DEDUPE_HINTS}` : DEDUPE_HINTS));
    } catch (error) {
      this.#lock.release();
      throw error;
    }
    this.#directory = directory;
    this.#only = only;
  }

  /** Learns the originals in files that were written without dedupe, or have changed since. */
  async catchUp(): Promise<void> {
    for (const name of this.#listFiles()
      .filter((name) => this.#only || !name.endsWith(OPEN))
      .map(withoutOpen)) {
      const source = this.#open(name);
      const size = await source.size();
      if (this.#table.get(`file:${name}`)?.offset === size) continue;
      // `check` is the judge of damage. Here it only means that there is no original.
      for await (const record of readWarc(source, { recover: true, onDamage: ignore })) {
        const { offset } = record;
        if (offset === undefined) break;
        const key = await payloadKey(record);
        if (key && !(await this.#find(key))) this.#remember([key], name, offset);
        this.#remember([validatorKey(record)], name, offset);
      }
      this.noteFinished(name, size);
    }
  }

  noteFinished(name: string, size: number): void {
    this.#remember([`file:${name}`], name, size);
  }

  /** Replaces repeats with revisits, and has the records written. It resolves as soon as they are queued. */
  async write(
    records: WarcRecord[],
    write: (records: WarcRecord[]) => Promise<ArchivePlace[]>,
  ): Promise<{ written: Promise<ArchivePlace[]> }> {
    const results: Awaited<ReturnType<typeof deduplicate>>[] = [];
    const groups = groupAll(records);
    const requests = new Map(groups.map(({ request, response }) => [response?.record, request?.record]));
    for (const record of records) {
      const request = requests.get(record) ?? this.#earlierRequestOf(record);
      results.push(await deduplicate(record, (key) => this.#find(key), request));
    }
    for (const { request, response } of groups) {
      if (request?.record && !response && this.#unanswered.push(request.record) > GROUPING_WINDOW.records)
        this.#unanswered.shift();
    }
    const keys = results.flatMap((result) => result.keys);
    const written = write(results.map(({ record }) => record))
      .then((places) => {
        for (const [index, { filename, offset }] of places.entries())
          this.#remember(results[index].keys, filename, offset);
        return places;
      })
      .finally(() => {
        for (const key of keys) if (this.#unwritten.get(key) === written) this.#unwritten.delete(key);
      });
    for (const key of keys) this.#unwritten.set(key, written);
    return { written };
  }

  close(): void {
    this.#table.close();
    this.#lock.release();
  }

  /** Only a 304 needs its request, which says what it confirms. */
  #earlierRequestOf(response: WarcRecord): WarcRecord | undefined {
    if (response.http?.status !== 304) return undefined;
    return groupAll([...this.#unanswered, response]).at(-1)?.request?.record;
  }

  #remember(keys: (string | undefined)[], name: string, offset: number): void {
    try {
      for (const key of keys) if (key) this.#table.set(key, { file: fileNumber(name), offset });
    } catch {
      // The record is safe, and a full disk will fail the next one.
    }
  }

  /** The original, read back from its file: only one that is there, whole and truly equal counts. */
  async #find(key: string): Promise<Original | undefined> {
    await this.#unwritten.get(key)?.catch(ignore);
    const hint = this.#table.get(key);
    if (hint && !this.#names.has(hint.file)) {
      this.#names.set(hint.file, undefined);
      for (const name of this.#listFiles().map(withoutOpen)) this.#names.set(fileNumber(name), name);
    }
    const name = hint && this.#names.get(hint.file);
    if (!name) return undefined;
    try {
      const record = await readRecordAt(this.#open(name), hint.offset);
      return (key.startsWith("url:") ? validatorKey(record) : await payloadKey(record)) ===
        key.replace(/(?<=^payload:\w+) .*/, "")
        ? await originalOf(record)
        : undefined;
    } catch (error) {
      if (error instanceof WarcError || (error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      throw error;
    }
  }

  #open(name: string) {
    return openMovingFile(bothNames(join(this.#directory, name)));
  }

  #listFiles(): string[] {
    const isOurs = (name: string) =>
      this.#only ? withoutOpen(name) === this.#only : /^[^.].*\.warc(\.gz|\.zst)?(\.open)?$/.test(name);
    return readdirSync(this.#directory).filter(isOurs).sort();
  }
}
