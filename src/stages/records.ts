// The second link: the content of members, and WARC records.

import type { RecordPiece } from "../codec/encode.ts";
import { toPieces } from "../codec/encode.ts";
import type { SourcePiece } from "../codec/members/piece.ts";
import type { ParseOptions } from "../codec/read.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { toRecord } from "../codec/record/record.ts";
import { readRecords } from "../codec/warc/read.ts";
import { abortable } from "../io/async/iterate.ts";
import { recoveringInputs } from "./members.ts";
import type { Stage } from "./stage.ts";
import { createStage, stage } from "./stage.ts";
import type { StageInput } from "./stage-input.ts";

/**
 * Pieces to records. It recovers from damage if either it or the `bytesToGzipMembers` before it is given `recover`.
 *
 * ```ts
 * const responses = pieces.pipeThrough(membersToRecords({ filter: ({ type }) => type === "response" }));
 * ```
 */
export function membersToRecords(options: ParseOptions = {}): Stage<SourcePiece, WarcRecord> {
  const settings = { ...options };
  async function* batches(input: StageInput<SourcePiece>) {
    for await (const batch of input.batches()) {
      settings.recover ||= batch[0]?.recover;
      yield batch;
    }
  }
  const pair = createStage((input: StageInput<SourcePiece>) =>
    readRecords(abortable(batches(input), options.signal), settings, toRecord),
  );
  if (options.recover) recoveringInputs.add(pair.writable);
  return pair;
}

/**
 * Records to pieces, one member for each record.
 *
 * ```ts
 * const pieces = readWarc(file).pipeThrough(recordsToMembers());
 * ```
 */
export function recordsToMembers(): Stage<WarcRecord, RecordPiece> {
  return stage(toPieces);
}
