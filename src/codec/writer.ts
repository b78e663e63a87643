/// <reference lib="esnext.disposable" preserve="true" />

import { Channel } from "../io/async/channel.ts";
import { ignore } from "../io/async/iterate.ts";
import { Tasks } from "../io/async/tasks.ts";
import { WarcError } from "../io/errors.ts";
import { MiB } from "../platform/bytes.ts";
import { type EncodeOptions, encodePieces, type Place, toPieces } from "./encode.ts";
import { checkCompressOptions } from "./members/write.ts";
import type { WarcRecord } from "./record/record.ts";
import { WriteOrder } from "./write-order.ts";

interface Receipt {
  resolve(place: Place): void;
  reject(reason: unknown): void;
}

/** Once a record of a pipe has failed, those behind it are not written, so that the output has no hole. */
interface Pipe {
  failure?: { reason: unknown };
}

/** What `writable` accepts before the oldest of it is written. */
const AHEAD = { records: 64, bytes: 16 * MiB };

/** Options for closing a writer or an archive. */
export interface CloseOptions {
  /** Once it aborts, captures still in flight are stored as far as they have come, marked as truncated. */
  signal?: AbortSignal;
}

/** What a recording `fetch` needs of a writer. */
export interface CaptureSink {
  /** The captures that `close` must wait for. */
  readonly captures: Tasks;
  /** The writer's run, once something has been fetched for it, and how many calls there have been. */
  run?: { id: string; calls: number };
  /** As `writeAll`, but also for captures that end while the writer is closing. */
  append(records: WarcRecord[]): Promise<unknown>;
  throwIfFailed(): void;
}

/** A `WarcWriter`, or an archive from `createArchive`. */
export interface RecordWriter {
  /** @internal */
  readonly sink: CaptureSink;
  /** Writes the records next to each other. */
  writeAll(records: Iterable<WarcRecord>): Promise<Place[]>;
  /** Waits for writes and captures in flight, and ends the output. */
  close(options?: CloseOptions): Promise<void>;
}

/**
 * Writes records to a stream of bytes, in the order of the calls. Any number of calls may be in flight.
 *
 * ```ts
 * await using writer = new WarcWriter(createFile("out.warc.gz"));
 * const { offset, length } = await writer.write(record);
 * ```
 */
export class WarcWriter implements RecordWriter {
  readonly #captures = new Tasks();
  /** @internal */
  readonly sink: CaptureSink = {
    captures: this.#captures,
    append: (records) => this.#append(records),
    throwIfFailed: () => this.#throwIfFailed(),
  };
  readonly #destination: WritableStreamDefaultWriter<Uint8Array>;
  readonly #records = new Channel<WarcRecord>();
  readonly #receipts = new Channel<Receipt>();
  readonly #drained: Promise<void>;
  readonly #order = new WriteOrder();
  #failure?: { reason: unknown };
  #closing?: Promise<void>;
  #writable?: WritableStream<WarcRecord>;

  /** Locks `destination` until `close`, which closes it. */
  constructor(destination: WritableStream<Uint8Array>, options: EncodeOptions = {}) {
    checkCompressOptions(options);
    if (typeof destination?.getWriter !== "function") {
      throw new WarcError(
        "invalid-argument",
        "a writer needs a WritableStream; for a path, use createFile from warc-streams/node",
      );
    }
    this.#destination = destination.getWriter();
    this.#drained = this.#pump(options).catch((reason) => this.#fail(reason));
  }

  /** Resolves once the destination has taken the record's last byte. If its body fails, only this call does. */
  async write(record: WarcRecord): Promise<Place> {
    return (await this.writeAll([record]))[0];
  }

  /** Writes the records next to each other, whatever else is writing. If a body fails, none is written. */
  writeAll(records: Iterable<WarcRecord>): Promise<Place[]> {
    return this.#write(records);
  }

  async #write(records: Iterable<WarcRecord>, pipe?: Pipe): Promise<Place[]> {
    if (this.#closing) throw new WarcError("closed", "the writer is closed");
    return this.#append(records, pipe);
  }

  async #append(records: Iterable<WarcRecord>, pipe: Pipe = {}): Promise<Place[]> {
    const queued = this.#order.inTurn(records, (whole) => {
      if (pipe.failure) throw pipe.failure.reason;
      return whole.map((record) => this.#queue(record));
    });
    try {
      return Promise.all(await queued);
    } catch (reason) {
      pipe.failure ??= { reason };
      throw reason;
    }
  }

  /**
   * A destination for `pipeTo`. When the pipe ends, well or badly, all that it delivered has been written, up to any
   * record whose body failed. The writer stays open for more.
   */
  get writable(): WritableStream<WarcRecord> {
    if (this.#writable) return this.#writable;
    const writes: Promise<Place[]>[] = [];
    const pipe: Pipe = {};
    let pending = 0;
    const detach = () => {
      this.#writable = undefined;
    };
    const flush = async () => {
      detach();
      await Promise.allSettled(writes);
      await Promise.all(writes);
    };
    this.#writable = new WritableStream({
      write: async (record) => {
        const write = this.#write([record], pipe);
        // A few large records may wait too: they are mostly on disk.
        const size = Math.min(record?.stored?.block.size ?? 0, AHEAD.bytes / 8);
        writes.push(write.finally(() => (pending -= size)));
        writes[writes.length - 1].catch(detach);
        pending += size;
        while (writes.length > AHEAD.records || (writes.length && pending >= AHEAD.bytes)) await writes.shift();
      },
      close: flush,
      abort: flush,
    });
    return this.#writable;
  }

  /** Waits for writes and captures in flight, then closes the destination. Rejects if any of them was lost. */
  close(options: CloseOptions = {}): Promise<void> {
    this.#captures.close(options.signal);
    this.#closing ??= this.#finish();
    return this.#closing;
  }

  /** Closes the writer, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #throwIfFailed(): void {
    if (this.#failure) throw this.#failure.reason;
  }

  async #finish(): Promise<void> {
    await this.#captures.settled();
    await this.#order.settled;
    this.#records.close();
    await this.#drained;
    this.#throwIfFailed();
    await this.#destination.close();
    this.#captures.throwIfAnyLost();
  }

  #queue(record: WarcRecord): Promise<Place> {
    return new Promise((resolve, reject) => {
      this.#throwIfFailed();
      this.#receipts.put({ resolve, reject });
      this.#records.put(record);
    });
  }

  async #pump(options: EncodeOptions): Promise<void> {
    for await (const { bytes, placed } of encodePieces(toPieces(this.#records), options)) {
      await this.#destination.write(bytes);
      for (const { piece, place } of placed) {
        options.onRecord?.(piece.record as WarcRecord, place);
        this.#receipts.shift().resolve(place);
      }
    }
  }

  /** Nothing can follow a torn record, so the first failure here ends the writer. */
  async #fail(reason: unknown): Promise<void> {
    this.#failure = { reason };
    this.#records.discard(reason);
    while (this.#receipts.size) this.#receipts.shift().reject(reason);
    // Closing keeps what was acknowledged; some destinations throw everything away on abort.
    await this.#destination.close().catch(ignore);
  }
}
