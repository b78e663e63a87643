import { basename } from "node:path";
import { clearTimeout, setTimeout } from "node:timers";
import { formatCdxj } from "../../archive/cdx/entry.ts";
import { entryFor, isIndexed } from "../../archive/cdx/indexer.ts";
import { methodOf } from "../../captures/capture.ts";
import { groupAll } from "../../captures/grouper.ts";
import { type Place, placeOf, type RecordPiece, toPieces } from "../../codec/encode.ts";
import { type CompressOptions, compressPieces } from "../../codec/members/write.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { Channel } from "../../io/async/channel.ts";
import { LONGEST_TIMER } from "../../io/limits.ts";
import { concat, MiB, NO_BYTES } from "../../platform/bytes.ts";
import type { OpenWarc } from "./open-warc.ts";
import type { Rotation } from "./rotation.ts";

/** Where a record was written. */
export interface ArchivePlace extends Place {
  /** The file's name once it is finished. Until then it ends in `.open`. */
  readonly filename: string;
}

/** Records that go into one file together, or not at all. */
interface Batch {
  records: WarcRecord[];
  resolve(places: ArchivePlace[]): void;
  reject(reason: unknown): void;
  failure?: { reason: unknown };
  file?: OpenWarc;
  /** Compressed bytes that wait to be written in one call. */
  held: Uint8Array[];
  heldSize: number;
  /** The compressed size of each record so far. */
  sizes: number[];
}

/** A piece of a batch's record or, with no record, the end of the batch. */
interface BatchPiece extends RecordPiece {
  batch: Batch;
}

const HELD_LIMIT = 4 * MiB;

/** Compresses batches of records side by side, and writes them in order to whichever file is due. */
export class BatchWriter {
  readonly #batches = new Channel<Batch>();
  readonly #rotation: Rotation;
  readonly #options: CompressOptions;
  readonly #drained: Promise<void>;
  readonly #onFailure: (reason: unknown) => void;
  #timer?: NodeJS.Timeout;
  /** The last record written, if it is a request or a response whose other half may come next. */
  #unpaired?: WarcRecord;

  constructor(rotation: Rotation, options: CompressOptions, onFailure: (reason: unknown) => void) {
    this.#rotation = rotation;
    this.#options = options;
    this.#onFailure = onFailure;
    this.#drained = this.#pump();
  }

  /** Resolves once the system has every byte. A batch that fails is cut off again, so the file stays valid. */
  write(records: WarcRecord[]): Promise<ArchivePlace[]> {
    return new Promise((resolve, reject) =>
      this.#batches.put({ records, resolve, reject, held: [], heldSize: 0, sizes: [] }),
    );
  }

  async close(): Promise<void> {
    this.#batches.close();
    await this.#drained;
    clearTimeout(this.#timer);
    await this.#rotation.finish();
  }

  async *#pieces(): AsyncGenerator<BatchPiece> {
    for await (const batch of this.#batches) {
      try {
        for await (const piece of toPieces(batch.records)) yield { ...piece, batch };
      } catch (reason) {
        batch.failure = { reason };
      }
      yield { bytes: NO_BYTES, first: false, last: false, batch };
    }
  }

  async #pump(): Promise<void> {
    for await (const compressed of compressPieces(this.#pieces(), this.#options)) {
      for (const { piece, bytes } of compressed) {
        const { batch } = piece;
        try {
          if (batch.failure) throw batch.failure.reason;
          await (piece.record ? this.#add(batch, piece, bytes) : this.#finish(batch));
        } catch (reason) {
          batch.failure = { reason };
          if (!piece.record) this.#abandon(batch, reason);
        }
      }
    }
  }

  #add(batch: Batch, { first }: BatchPiece, bytes: Uint8Array): Promise<void> | undefined {
    batch.sizes.push((first ? 0 : (batch.sizes.pop() as number)) + bytes.length);
    batch.held.push(bytes);
    batch.heldSize += bytes.length;
    return batch.heldSize >= HELD_LIMIT ? this.#flush(batch) : undefined;
  }

  async #flush(batch: Batch): Promise<void> {
    const follows = this.#unpaired && groupAll([this.#unpaired, batch.records[0]]).length === 1;
    batch.file ??= await this.#rotation.fileFor(batch.heldSize, !follows);
    batch.file.append(concat(batch.held.splice(0)));
    batch.heldSize = 0;
  }

  async #finish(batch: Batch): Promise<void> {
    if (!batch.records.length) {
      if (Date.now() >= this.#rotation.deadline) await this.#rotation.finish();
    } else await this.#flush(batch);
    const { file, records, sizes } = batch;
    const filename = basename(file?.path ?? "");
    let end = (file?.size ?? 0) - sizes.reduce((sum, size) => sum + size, 0);
    const places = sizes.map((size) => {
      end += size;
      return { filename, ...placeOf(end - size, size, this.#options) };
    });
    file?.commit(await this.#indexLines(file, records, places));
    batch.resolve(places);
    this.#watchAge();
  }

  async #indexLines(file: OpenWarc, records: WarcRecord[], places: ArchivePlace[]): Promise<string[]> {
    const requests = new Map<WarcRecord | undefined, WarcRecord | undefined>();
    const last = records[records.length - 1];
    const completesPair = this.#unpaired && records.length === 1 && groupAll([this.#unpaired, last]).length === 1;
    this.#unpaired = undefined;
    for (const { request, response, isPairedByOrder } of groupAll(records)) {
      requests.set(response?.record, request?.record);
      if (methodOf(request?.record) !== "GET" && (!response || isPairedByOrder)) file.needsReindexing = true;
      if (!completesPair && !(request && response) && (request ?? response)?.record === last) this.#unpaired = last;
    }
    const lines: string[] = [];
    for (const [index, record] of records.entries()) {
      if (isIndexed(record))
        lines.push(formatCdxj(await entryFor(record, places[index], places[index].filename, requests.get(record))));
    }
    return lines;
  }

  #abandon(batch: Batch, reason: unknown): void {
    try {
      batch.file?.rollBack();
    } catch (error) {
      this.#onFailure(error);
    }
    this.#onFailure(reason);
    batch.reject(reason);
  }

  /** An empty batch wakes the writer when an idle file is due. */
  #watchAge(): void {
    const wait = this.#rotation.deadline - Date.now();
    if (this.#timer || wait === Infinity) return;
    const wake = () => {
      this.#timer = undefined;
      this.write([]).catch(() => {});
    };
    this.#timer = setTimeout(wake, Math.min(wait + 1, LONGEST_TIMER)).unref();
  }
}
