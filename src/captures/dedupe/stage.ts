import type { WarcRecord } from "../../codec/record/record.ts";
import { type Stage, stage } from "../../stages/stage.ts";
import { withGroups } from "../stages.ts";
import { type DedupeStore, deduplicate, type Original, originalOf } from "./revisit.ts";

/** Options for `dedupeRecords`. */
export interface DedupeOptions {
  /** Remembers originals from one run to the next. Without it, only those of this run count. */
  store?: DedupeStore;
}

/** The stage that `dedupeRecords` gives. */
export interface DedupeStage extends Stage<WarcRecord, WarcRecord> {
  /**
   * Call it once the output is safely written. Only then do this run's originals go into the store, so that no later
   * run refers to a record that was lost.
   */
  commit(): Promise<void>;
}

/** The core of `dedupeRecords`. It adds the originals that it passes on to `fresh`. */
export async function* deduplicated(
  records: AsyncIterable<WarcRecord>,
  fresh: Map<string, Original>,
  store?: DedupeStore,
  onRevisit?: (response: WarcRecord, revisit: WarcRecord) => void,
): AsyncGenerator<WarcRecord> {
  // Only a 304 needs its request, which says what it confirms.
  for await (const { record: given, group } of withGroups(records, ({ http }) => http?.status === 304)) {
    const whole = await given.complete();
    const request = group.request?.record;
    const { record, keys } = await deduplicate(whole, (key) => fresh.get(key) ?? store?.get(key), request);
    // Cloned, since a part of a string keeps all of it alive.
    for (const key of keys) fresh.set(key, structuredClone(await originalOf(record)));
    if (record !== whole) onRevisit?.(whole, record);
    yield record;
  }
}

/**
 * A stage that turns each response whose payload has been seen before into a revisit, and a 304 into a revisit of the
 * capture that it confirms. SHA-256 decides what is equal. Put it after any stage that drops records.
 *
 * ```ts
 * await readWarc(file).pipeThrough(dedupeRecords()).pipeTo(writer.writable);
 * ```
 */
export function dedupeRecords({ store }: DedupeOptions = {}): DedupeStage {
  const fresh = new Map<string, Original>();
  return {
    ...stage((records: AsyncIterable<WarcRecord>) => deduplicated(records, fresh, store)),
    async commit() {
      for (const [key, original] of store ? [...fresh] : []) {
        await store?.set(key, original);
        if (fresh.get(key) === original) fresh.delete(key);
      }
    },
  };
}
