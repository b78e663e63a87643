import { isInMemory } from "../io/bodies/store.ts";
import { WarcError } from "../io/errors.ts";
import type { Piece } from "./members/piece.ts";
import { type CompressOptions, writeMembers } from "./members/write.ts";
import { WarcRecord } from "./record/record.ts";
import { SEPARATOR } from "./warc/separator.ts";
import { serializeInPieces, serializeWhole } from "./warc/write.ts";

/** Where a record was written, as CDXJ counts it. */
export interface Place {
  /** Its first byte. */
  readonly offset: number;
  /** The whole member, or in a plain file, the header and block. */
  readonly length: number;
}

/** Options for turning records into bytes. */
export interface EncodeOptions extends CompressOptions {
  /** Is called for each record, in order, as its bytes are emitted. */
  onRecord?: (record: WarcRecord, place: Place) => void;
}

/** A piece on its way out. */
export interface RecordPiece extends Piece {
  /** The record that it is a part of. */
  readonly record?: WarcRecord;
}

function completed(record: WarcRecord): Promise<WarcRecord> {
  if (record instanceof WarcRecord) return record.complete();
  return Promise.reject(new WarcError("invalid-argument", "only records can be written; make one with createRecord"));
}

export async function* toPieces(
  records: AsyncIterable<WarcRecord> | Iterable<WarcRecord>,
): AsyncGenerator<RecordPiece> {
  for await (const given of records) {
    const record = await completed(given);
    const whole = serializeWhole(record.stored);
    if (whole) yield { bytes: whole, first: true, last: true, record };
    else for await (const piece of serializeInPieces(record.stored)) yield { ...piece, record };
  }
}

/** The place of a record that took `size` bytes. In a plain file, indexes do not count its separator. */
export function placeOf(offset: number, size: number, { compression }: CompressOptions): Place {
  return { offset, length: compression === "none" ? size - SEPARATOR.length : size };
}

/** Compresses pieces, and says where each finished record lies. */
export async function* encodePieces(pieces: AsyncIterable<RecordPiece>, options: CompressOptions) {
  for await (const { bytes, completed } of writeMembers(pieces, options)) {
    const placed = completed.map(({ piece, offset, length }) => ({
      piece,
      place: placeOf(offset, length, options),
    }));
    yield { bytes, placed };
  }
}

/** A block that cannot be read must fail its own write, before any of its bytes reach the file. */
export async function readyToWrite(given: WarcRecord): Promise<WarcRecord> {
  const record = await completed(given);
  const { block } = record.stored;
  if (!isInMemory(block)) for await (const _ of block.chunks(block.start.length, block.start.length + 1));
  return record;
}

export async function* encodeRecords(
  records: Iterable<WarcRecord>,
  options: CompressOptions,
): AsyncGenerator<Uint8Array> {
  for await (const { bytes } of writeMembers(toPieces(records), options)) yield bytes;
}
