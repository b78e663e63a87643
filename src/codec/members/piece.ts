import type { WarcError } from "../../io/errors.ts";
import type { Stored } from "../warc/stored.ts";

/** How the records of a file are compressed. */
export type Compression = "gzip" | "zstd" | "none";

/** Uncompressed bytes of one gzip member or zstd frame. A small member is one piece. */
export interface Piece {
  /** The content. It may share memory with other pieces. */
  readonly bytes: Uint8Array;
  /** Whether the piece opens its member. */
  readonly first: boolean;
  /** Whether it closes its member. In reading, the member's checksum has then been checked. */
  readonly last: boolean;
}

/** A piece that was read, with its place in the source. */
export interface SourcePiece extends Piece {
  /** How the source is compressed. */
  readonly compression: Compression;
  /** Where the member starts. In an uncompressed source, where these bytes start. */
  readonly offset: number;
  /** Where the member ends; on a piece that is not `last`, how far it has been read. */
  readonly end: number;
  /** How many bytes before the member belong to no member. Those after the last come on an empty piece. */
  readonly stray: number;
  /** True under `recover`, so that `membersToRecords` recovers too. */
  readonly recover?: boolean;
  /** Under `recover`: everything from `offset` to `end` is lost, with any piece of an unfinished member. */
  readonly damage?: WarcError;
  /** @internal Under `skim`, it stands for a member that has not been inflated, and has no `bytes`. */
  readonly skimmed?: Skimmed;
}

/** A member that holds one whole record. */
export interface Skimmed {
  /** Of its content. */
  size: number;
  stored: Stored;
  /** Its pieces, for a parser that needs the bytes after all. */
  expand(): AsyncIterable<SourcePiece[]>;
}

export function wholeMember(bytes: Uint8Array, compression: Compression, offset: number, end: number): SourcePiece {
  return { bytes, first: true, last: true, compression, offset, end, stray: 0 };
}

export function lostPiece(damage: WarcError, compression: Compression, offset: number, end: number): SourcePiece {
  return { ...wholeMember(new Uint8Array(0), compression, offset, end), damage };
}

/** Uncompressed chunks that start at `start` in their source, each as a batch of one piece. */
export async function* plainPieces(chunks: AsyncIterable<Uint8Array>, start: number): AsyncGenerator<SourcePiece[]> {
  let offset = start;
  for await (const bytes of chunks) {
    offset += bytes.length;
    yield [wholeMember(bytes, "none", offset - bytes.length, offset)];
  }
}

/** How the name of a WARC ends. */
export const ENDINGS: Record<Compression, string> = { gzip: ".warc.gz", zstd: ".warc.zst", none: ".warc" };
