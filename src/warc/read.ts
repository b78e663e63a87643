import type { SourcePiece } from "../members/piece.ts";
import { lazy } from "../platform/lazy.ts";
import { WarcError, type WarcErrorCode } from "../streams/errors.ts";
import { type ParserOptions, RecordParser } from "./parser.ts";
import type { Damage } from "./recover.ts";
import type { Stored } from "./stored.ts";
import { PieceWindow } from "./window.ts";

const loadRecovery = lazy(() => import("./recover.ts"));
const DAMAGE = new Set<WarcErrorCode>(["not-archive", "truncated", "bad-header", "bad-length", "stray-bytes", "limit"]);

export interface RecordOptions extends ParserOptions {
  onDamage?: (damage: Damage) => void;
  signal?: AbortSignal;
}

function warnOfDamage({ length, error }: Damage): void {
  console.warn(`warc-streams: skipped ${length} bytes: ${error.message}`);
}

/** The core of `membersToRecords`. `onEnd` lets go of the source, even while a read of it is pending. */
export async function* readRecords<Item>(
  batches: AsyncIterable<SourcePiece[]>,
  options: RecordOptions,
  wrap: (stored: Stored) => Item,
  onEnd?: () => Promise<unknown>,
): AsyncGenerator<Item, void> {
  const { recover, onDamage = warnOfDamage, signal } = options;
  const window = new PieceWindow(batches);
  const parser = new RecordParser(window, options);
  try {
    for (;;) {
      signal?.throwIfAborted();
      let stored: Stored | null | undefined;
      try {
        stored = parser.nextAtHand();
        if (stored === undefined) stored = await parser.next();
      } catch (error) {
        const { blockage } = window;
        const isDamage =
          error instanceof WarcError && (blockage?.reason === error ? blockage.lost : DAMAGE.has(error.code));
        if (!recover || !isDamage) throw error;
        const { skipDamage } = await loadRecovery();
        onDamage(await skipDamage(window, error, parser.isArc));
        continue;
      }
      if (stored === undefined) return;
      if (stored) yield wrap(stored);
    }
  } finally {
    await onEnd?.();
    await window.close();
  }
}
