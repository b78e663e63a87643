import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { RUN_INFO_FIELD } from "../../archive/file-runs.ts";
import { newRunId } from "../../captures/run-stamp.ts";
import { encodeRecords } from "../../codec/encode.ts";
import { ENDINGS } from "../../codec/members/piece.ts";
import type { CompressOptions } from "../../codec/members/write.ts";
import { createRecord } from "../../codec/record/create.ts";
import { OWN_INFO } from "../../codec/record/warcinfo.ts";
import { toTimestamp } from "../../codec/warc/dates.ts";
import { FieldList, type FieldsInit } from "../../codec/warc/field-list.ts";
import { WarcError } from "../../io/errors.ts";
import { fromByteString } from "../../platform/bytes.ts";
import { OPEN } from "../files/archive-paths.ts";
import { Lock } from "../files/lock.ts";
import { OpenWarc } from "./open-warc.ts";

/** How an archive's files are named, opened and rotated. */
export interface FileOptions extends Omit<CompressOptions, "startOffset"> {
  /** A file is finished before it would pass this many bytes. One capture is never split. Default: 1 GB. */
  maxSize?: number;
  /** A file is finished this many milliseconds after it was opened, even if nothing more is written. Default: never. */
  maxAge?: number;
  /** The start of each file's name. Default: `"crawl"`. */
  prefix?: string;
  /** The end of each file's name, which tells this run from others. Default: eight random hex digits. */
  batch?: string;
  /** Who runs the crawl, for each warcinfo record. */
  operator?: string;
  /** More fields for each warcinfo record. */
  info?: FieldsInit;
}

/** Gives the file that the next capture goes into. */
export class Rotation {
  /** Names this run in each file's warcinfo record. */
  readonly run = newRunId();
  readonly #directory: string;
  readonly #options: FileOptions;
  readonly #info: Uint8Array;
  readonly #name: (serial: number) => string;
  readonly #onFinished: (file: OpenWarc) => void;
  /** A named file is the only one, whatever its size and age. */
  #isFixed = false;
  #file?: OpenWarc;
  #hasInfo = false;
  #isEmpty = true;
  #serial = 0;

  constructor(directory: string, options: FileOptions, onFinished: (file: OpenWarc) => void) {
    const {
      prefix = "crawl",
      batch = crypto.randomUUID().slice(0, 8),
      compression = "gzip",
      operator,
      maxSize = 1,
      maxAge = 1,
    } = options;
    if (![prefix, batch].every((part) => /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,63}$/u.test(part))) {
      throw new WarcError(
        "invalid-argument",
        "prefix and batch may have only letters, digits, dots, hyphens and underscores",
      );
    }
    if (![maxSize, maxAge].every((limit) => typeof limit === "number" && limit > 0)) {
      throw new WarcError("invalid-argument", "maxSize is a number of bytes, and maxAge of milliseconds, above 0");
    }
    const info = new FieldList({
      ...OWN_INFO,
      operator,
      [RUN_INFO_FIELD]: this.run,
    });
    info.patch(options.info ?? {});
    this.#info = fromByteString(`${info}`);
    this.#directory = directory;
    this.#options = options;
    this.#onFinished = onFinished;
    this.#name = (serial) =>
      `${prefix}-${toTimestamp(new Date())}-${`${serial}`.padStart(5, "0")}-${batch}${ENDINGS[compression]}`;
  }

  /** Makes `file` the only one. */
  fix(file: OpenWarc): void {
    this.#file = file;
    this.#isFixed = true;
  }

  /** When the open file is to be finished, in milliseconds since the epoch. */
  get deadline(): number {
    return this.#file && !this.#isFixed ? this.#file.opened + (this.#options.maxAge ?? Infinity) : Infinity;
  }

  /** The file for a capture that takes at least `size` bytes. */
  async fileFor(size: number, mayRotate: boolean): Promise<OpenWarc> {
    const isFull =
      this.#file && !this.#isFixed && !this.#isEmpty && this.#file.size + size > (this.#options.maxSize ?? 1e9);
    if (mayRotate && (isFull || Date.now() >= this.deadline)) await this.finish();
    this.#file ??= this.#create();
    if (!this.#hasInfo) await this.#writeInfo(this.#file);
    this.#isEmpty = false;
    return this.#file;
  }

  async finish(): Promise<void> {
    const file = this.#file;
    this.#file = undefined;
    this.#hasInfo = false;
    this.#isEmpty = true;
    await file?.finish();
    if (file) this.#onFinished(file);
  }

  #create(): OpenWarc {
    for (;;) {
      const path = join(this.#directory, this.#name(this.#serial++));
      const lock = Lock.acquire(path);
      try {
        if (lock && !existsSync(path) && !existsSync(path + OPEN)) return new OpenWarc(path, lock);
      } catch (error) {
        lock?.release();
        throw error;
      }
      lock?.release();
    }
  }

  async #writeInfo(file: OpenWarc): Promise<void> {
    const record = createRecord({
      type: "warcinfo",
      headers: { "WARC-Filename": basename(file.path) },
      body: this.#info,
    });
    try {
      for await (const bytes of encodeRecords([record], this.#options)) file.append(bytes);
      file.commit([]);
      this.#hasInfo = true;
    } catch (error) {
      file.rollBack();
      throw error;
    }
  }
}
