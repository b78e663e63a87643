import { isInMemory } from "../../io/bodies/store.ts";
import { CHUNK_SIZE } from "../../io/limits.ts";
import { concat } from "../../platform/bytes.ts";
import type { Piece } from "../members/piece.ts";
import { SEPARATOR } from "./separator.ts";
import type { Stored } from "./stored.ts";

/** A small record's bytes. Undefined if it is too large for one piece. */
export function serializeWhole({ headers, block }: Stored): Uint8Array | undefined {
  return isInMemory(block) && block.size <= CHUNK_SIZE ? concat([headers.raw, block.start, SEPARATOR]) : undefined;
}

export async function* serializeInPieces({ headers, block }: Stored): AsyncGenerator<Piece> {
  let parts = [headers.raw];
  let size = 0;
  let first = true;
  for await (const chunk of block.chunks(0, block.size)) {
    if (size >= CHUNK_SIZE / 2) {
      yield { bytes: parts.length === 1 ? parts[0] : concat(parts), first, last: false };
      [parts, size, first] = [[], 0, false];
    }
    parts.push(chunk);
    size += chunk.length;
  }
  yield { bytes: concat([...parts, SEPARATOR]), first, last: true };
}
