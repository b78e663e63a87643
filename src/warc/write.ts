import type { Piece } from "../members/piece.ts";
import { concat } from "../platform/bytes.ts";
import { CHUNK_SIZE } from "../streams/limits.ts";
import { isInMemory } from "../streams/store.ts";
import { SEPARATOR } from "./separator.ts";
import type { Stored } from "./stored.ts";

/** The core of `recordsToMembers`: one record, as the pieces of one member. */
export function serialize({ headers, block }: Stored): Iterable<Piece> | AsyncIterable<Piece> {
  if (isInMemory(block) && block.size <= CHUNK_SIZE) {
    return [{ bytes: concat([headers.raw, block.start, SEPARATOR]), first: true, last: true }];
  }
  return (async function* () {
    let parts = [headers.raw];
    let size = 0;
    let first = true;
    for await (const chunk of block.chunks(0, block.size)) {
      if (size >= CHUNK_SIZE / 2) {
        yield { bytes: parts.length === 1 ? parts[0] : concat(parts), first, last: false };
        parts = [];
        size = 0;
        first = false;
      }
      parts.push(chunk);
      size += chunk.length;
    }
    yield { bytes: concat([...parts, SEPARATOR]), first, last: true };
  })();
}
