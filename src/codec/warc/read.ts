import type { Warning } from "../../io/errors.ts";
import { plural, WarcError, type WarcErrorCode } from "../../io/errors.ts";
import type { SourcePiece } from "../members/piece.ts";
import { type ParserOptions, RecordParser } from "./parser.ts";
import type { Damage } from "./recover.ts";
import { strayWarning } from "./separator.ts";
import type { Stored } from "./stored.ts";
import { PieceWindow } from "./window.ts";

const DAMAGE = new Set<WarcErrorCode>(["not-archive", "truncated", "bad-header", "bad-length", "stray-bytes", "limit"]);

export interface RecordOptions extends ParserOptions {
  onDamage?: (damage: Damage) => void;
  onWarning?: (warning: Warning, offset: number) => void;
  signal?: AbortSignal;
}

export function warnOfDamage({ length, error }: Damage): void {
  console.warn(`warc-streams: skipped ${plural(length, "byte")}: ${error.message}`);
}

/** The core of `membersToRecords`. `onEnd` lets go of the source, even while a read of it is pending. */
export async function* readRecords<Item>(
  batches: AsyncIterable<SourcePiece[]>,
  options: RecordOptions,
  wrap: (stored: Stored) => Item,
  onEnd?: () => Promise<unknown>,
): AsyncGenerator<Item, void> {
  const { onDamage = warnOfDamage, signal } = options;
  const window = new PieceWindow(batches);
  const parser = new RecordParser(window, options);
  try {
    for (;;) {
      signal?.throwIfAborted();
      const { position } = window;
      let stored: Stored | null | undefined;
      try {
        stored = parser.nextBuffered();
        if (stored === undefined) stored = await parser.next();
      } catch (error) {
        const { failure } = window;
        const isDamage =
          error instanceof WarcError && (failure?.reason === error ? failure.lost : DAMAGE.has(error.code));
        if (!options.recover || !isDamage) throw error;
        const { skipDamage } = await import("./recover.ts");
        onDamage(await skipDamage(window, error, position, parser.isArc));
        parser.stray = 0;
        continue;
      }
      if (stored === undefined) break;
      if (stored) yield wrap(stored);
    }
    const stray = parser.stray + window.trailingStray;
    if (stray) options.onWarning?.(strayWarning(stray, "after the last record"), window.sourceEnd - stray);
  } finally {
    await onEnd?.();
    await window.close();
  }
}
