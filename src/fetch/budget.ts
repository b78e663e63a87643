// What all the captures in flight may hold together, however many there are.

import type { MemoryShare } from "../io/bodies/spool.ts";
import { KiB, MiB } from "../platform/bytes.ts";

export const BUDGET = {
  /** Bytes of bodies in memory. Writing one takes a few copies of it. */
  memory: 24 * MiB,
  /** Bytes that each body may hold besides. */
  memoryOfEach: 128 * KiB,
  /** Captures that have ended and are not yet written. New requests wait while there are more. */
  backlog: 64,
  /** Idle connections of one archive. */
  idleSockets: 64,
};

let used = 0;
const forgotten = new FinalizationRegistry<{ size: number }>(({ size }) => (used -= size));

/** One body's part of the memory. It is given back on request, or when the body is forgotten. */
export function memoryShare(): MemoryShare {
  const held = { size: 0 };
  const share: MemoryShare = {
    step: BUDGET.memoryOfEach,
    growTo(size) {
      if (size <= BUDGET.memoryOfEach) return true;
      if (used - held.size + size > BUDGET.memory) return false;
      if (!held.size) forgotten.register(share, held);
      used += size - held.size;
      held.size = size;
      return true;
    },
    giveBack() {
      used -= held.size;
      held.size = 0;
    },
  };
  return share;
}
