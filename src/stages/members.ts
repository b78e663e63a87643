// The first link of the chain: the bytes of a file, and the content of its gzip members or zstd frames.

import type { EncodeOptions } from "../codec/encode.ts";
import { encodePieces } from "../codec/encode.ts";
import type { Piece, SourcePiece } from "../codec/members/piece.ts";
import { readMembers } from "../codec/members/read.ts";
import { checkCompressOptions } from "../codec/members/write.ts";
import { warnOfDamage } from "../codec/warc/read.ts";
import { Flattened } from "../io/async/batches.ts";
import type { Stage } from "./stage.ts";
import { createStage, stage } from "./stage.ts";

/** The inputs of stages that were told to recover. The stage that feeds one must not stop at damage either. */
export const recoveringInputs = new WeakSet<WritableStream>();

async function* markedForRecovery(batches: AsyncIterable<SourcePiece[]>): AsyncGenerator<SourcePiece[]> {
  for await (const batch of batches) yield batch.map((piece) => ({ ...piece, recover: true }));
}

/**
 * Bytes to inflated pieces. Plain and zstd input come out the same way.
 *
 * ```ts
 * const records = file.stream().pipeThrough(bytesToGzipMembers()).pipeThrough(membersToRecords());
 * ```
 */
export function bytesToGzipMembers(options: { recover?: boolean } = {}): Stage<Uint8Array, SourcePiece> {
  let { recover } = options;
  async function* batches(chunks: AsyncIterable<Uint8Array>) {
    yield* recover ? markedForRecovery(readMembers(chunks, { recover })) : readMembers(chunks);
  }
  return createStage(
    (chunks) => new Flattened(batches(chunks)),
    (destination) => {
      recover ||= recoveringInputs.has(destination);
    },
  );
}

/** Reports what `recover` has lost, where no stage of records has. */
async function* withoutLosses(pieces: AsyncIterable<Piece & Partial<SourcePiece>>): AsyncGenerator<Piece> {
  let isInMember = false;
  for await (const piece of pieces) {
    const { damage, offset = 0, end = 0 } = piece;
    // The start of a large member has gone on already, and cannot be taken back.
    if (damage && isInMember) throw damage;
    if (damage) warnOfDamage({ offset, length: end - offset, error: damage });
    else yield piece;
    isInMember = !piece.last && (isInMember || piece.first);
  }
}

/**
 * Pieces to the bytes of a file.
 *
 * ```ts
 * const bytes = records.pipeThrough(recordsToMembers()).pipeThrough(gzipMembersToBytes({ level: 9 }));
 * ```
 */
export function gzipMembersToBytes(options: EncodeOptions = {}): Stage<Piece, Uint8Array> {
  checkCompressOptions(options);
  return stage(async function* (pieces) {
    for await (const { bytes, placed } of encodePieces(withoutLosses(pieces), options)) {
      for (const { piece, place } of placed) if (piece.record) options.onRecord?.(piece.record, place);
      yield bytes;
    }
  });
}
