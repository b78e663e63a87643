import { basename } from "node:path";
import { clearTimeout, setTimeout } from "node:timers";
import { formatCdxj } from "../../cdx/entry.ts";
import { entryFor, exchangePairer, isExchange, isIndexed } from "../../cdx/indexer.ts";
import { type CompressOptions, compressPieces } from "../../members/write.ts";
import { concat, MiB, NO_BYTES } from "../../platform/bytes.ts";
import type { WarcRecord } from "../../record/record.ts";
import { Channel } from "../../streams/channel.ts";
import { LONGEST_TIMER } from "../../streams/limits.ts";
import { type Place, placeOf, type RecordPiece, toPieces } from "../../write.ts";
import type { OpenWarc } from "./open-warc.ts";
import type { Rotation } from "./rotation.ts";

/** Where a record was written. */
export interface ArchivePlace extends Place {
  /** The file's name once it is finished. Until then it ends in `.open`. */
  readonly filename: string;
}

/** Records that go into one file together, or not at all. */
interface Group {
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

/** A piece of a group's record or, with no record, the end of the group. */
interface GroupPiece extends RecordPiece {
  group: Group;
}

const HELD_LIMIT = 4 * MiB;

/** Compresses groups of records side by side, and writes them in order to whichever file is due. */
export class GroupWriter {
  readonly #groups = new Channel<Group>();
  readonly #rotation: Rotation;
  readonly #options: CompressOptions;
  readonly #drained: Promise<void>;
  readonly #onFailure: (reason: unknown) => void;
  #timer?: NodeJS.Timeout;
  /** The request that was last written on its own, which the next response may belong to. */
  #loneRequest?: { record: WarcRecord; place?: ArchivePlace };

  constructor(rotation: Rotation, options: CompressOptions, onFailure: (reason: unknown) => void) {
    this.#rotation = rotation;
    this.#options = options;
    this.#onFailure = onFailure;
    this.#drained = this.#pump();
  }

  /** Resolves once the system has every byte. A group that fails is cut off again, so the file stays valid. */
  write(records: WarcRecord[]): Promise<ArchivePlace[]> {
    return new Promise((resolve, reject) =>
      this.#groups.put({ records, resolve, reject, held: [], heldSize: 0, sizes: [] }),
    );
  }

  async close(): Promise<void> {
    this.#groups.close();
    await this.#drained;
    clearTimeout(this.#timer);
    await this.#rotation.finish();
  }

  async *#pieces(): AsyncGenerator<GroupPiece> {
    for await (const group of this.#groups) {
      try {
        for await (const piece of toPieces(group.records)) yield { ...piece, group };
      } catch (reason) {
        group.failure = { reason };
      }
      yield { bytes: NO_BYTES, first: false, last: false, group };
    }
  }

  async #pump(): Promise<void> {
    for await (const batch of compressPieces(this.#pieces(), this.#options)) {
      for (const { piece, bytes } of batch) {
        const { group } = piece;
        try {
          if (group.failure) throw group.failure.reason;
          await (piece.record ? this.#add(group, piece, bytes) : this.#finish(group));
        } catch (reason) {
          group.failure = { reason };
          if (!piece.record) this.#abandon(group, reason);
        }
      }
    }
  }

  #add(group: Group, { first }: GroupPiece, bytes: Uint8Array): Promise<void> | undefined {
    group.sizes.push((first ? 0 : (group.sizes.pop() as number)) + bytes.length);
    group.held.push(bytes);
    group.heldSize += bytes.length;
    return group.heldSize >= HELD_LIMIT ? this.#flush(group) : undefined;
  }

  async #flush(group: Group): Promise<void> {
    const follows = this.#loneRequest && isExchange(this.#loneRequest.record, group.records[0]);
    group.file ??= await this.#rotation.fileFor(group.heldSize, !follows);
    group.file.append(concat(group.held.splice(0)));
    group.heldSize = 0;
  }

  async #finish(group: Group): Promise<void> {
    if (!group.records.length) {
      if (Date.now() >= this.#rotation.deadline) await this.#rotation.finish();
    } else await this.#flush(group);
    const { file, records, sizes } = group;
    const filename = basename(file?.path ?? "");
    let end = (file?.size ?? 0) - sizes.reduce((sum, size) => sum + size, 0);
    const places = sizes.map((size) => {
      end += size;
      return { filename, ...placeOf(end - size, size, this.#options) };
    });
    file?.commit(await this.#indexLines(records, places));
    group.resolve(places);
    this.#watchAge();
  }

  async #indexLines(records: WarcRecord[], places: ArchivePlace[]): Promise<string[]> {
    const pair = exchangePairer<{ record: WarcRecord; place?: ArchivePlace }>();
    const written = records.map((record, index) => ({ record, place: places[index] }));
    const pairs = [this.#loneRequest, ...written, undefined].flatMap((next) => pair(next));
    const last = pairs.at(-1)?.[0];
    this.#loneRequest = last?.record.type === "request" ? { record: last.record } : undefined;
    const lines: string[] = [];
    for (const [{ record, place }, request] of pairs) {
      if (place && isIndexed(record))
        lines.push(formatCdxj(await entryFor(record, place, place.filename, request?.record)));
    }
    return lines;
  }

  #abandon(group: Group, reason: unknown): void {
    try {
      group.file?.rollBack();
    } catch (error) {
      this.#onFailure(error);
    }
    this.#onFailure(reason);
    group.reject(reason);
  }

  /** An empty group wakes the writer when an idle file is due. */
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
