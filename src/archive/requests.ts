import { isResponse } from "../captures/capture.ts";
import type { Group } from "../captures/grouper.ts";
import { GROUPING_WINDOW, Grouper, groupAll, linksOf, windowSizeOf } from "../captures/grouper.ts";
import { compressionAt } from "../codec/members/magic.ts";
import { readFrom } from "../codec/read.ts";
import { readRecordAt } from "../codec/read-at.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { ignore } from "../io/async/iterate.ts";
import type { RandomAccess } from "../io/sources/source.ts";
import { KiB, MiB } from "../platform/bytes.ts";
import { lazy } from "../platform/lazy.ts";
import { recordAfter, recordsBefore, recordsFrom } from "./neighbours.ts";
import type { ArchiveFile } from "./wacz/read.ts";

/** The stretch that is first looked at on each side of a response. A request most often fits in it. */
const FIRST_SPAN = 2 * KiB;
const LONGEST_SPAN = 4 * MiB;
/** Once the searches in a file have read this share of it, one pass over all of it is quicker. */
const SEARCHED_SHARE = 1 / 4;

const endOf = ({ offset, length }: WarcRecord) => Number(offset) + Number(length);

function fillsWindow(records: WarcRecord[]): boolean {
  const size = records.reduce((sum, record) => sum + windowSizeOf(record), 0);
  return records.length > GROUPING_WINDOW.records || size > GROUPING_WINDOW.bytes;
}

/** Whether three or more records of one URL lie side by side here, so that only the file's order can pair them. */
function isInRun(before: WarcRecord[], { url }: WarcRecord, after: WarcRecord[]): boolean {
  const [left, right] = [before.slice(-2).reverse(), after.slice(0, 2)];
  const count = (side: WarcRecord[]) => (side[0]?.url !== url ? 0 : side[1]?.url !== url ? 1 : 2);
  return count(left) + count(right) >= 2 && (left[0]?.type === "request" || right[0]?.type === "request");
}

/**
 * Finds the request of a response that was read by offset. Indexes list no requests, so it groups the records round
 * the response, over a stretch that grows until the answer is the one that a pass over the whole file would give.
 */
export class Requests {
  /** The bytes of each file that searches have read beyond their first look. */
  readonly #searched = new WeakMap<ArchiveFile, number>();
  /** For files that were read whole: the offset of each response's request, by the response's. */
  readonly #pairs = new WeakMap<ArchiveFile, () => Promise<Map<number | undefined, number | undefined>>>();

  async of(response: WarcRecord, file: ArchiveFile): Promise<WarcRecord | undefined> {
    if (!isResponse(response) || response.stored.isArc || response.offset === undefined) return undefined;
    const near = this.#pairs.has(file) || response.length === undefined ? undefined : await this.#near(response, file);
    if (near) return near.request?.record;
    const pairs = this.#pairs.get(file) ?? lazy(() => pairsIn(file.source));
    this.#pairs.set(file, pairs);
    const offset = (await pairs()).get(response.offset);
    return offset === undefined ? undefined : readRecordAt(file.source, offset);
  }

  /** The response's capture, or undefined if the whole file must be read. */
  async #near(response: WarcRecord, file: ArchiveFile): Promise<Group | undefined> {
    const { source } = file;
    const size = await source.size();
    const compression = await compressionAt(source, response.offset);
    let before: WarcRecord[] = [];
    const after: WarcRecord[] = [];
    const needs = { before: Number(response.offset) > 0, after: true };
    const groupOf = () =>
      groupAll([...before, response, ...after]).find((one) => one.response?.record === response) as Group;
    async function readAfter(span: number): Promise<WarcRecord[]> {
      const next = after.length ? undefined : await recordAfter(source, endOf(response), compression);
      return next?.length ? [next] : recordsFrom(source, endOf(after.at(-1) ?? response), span);
    }
    // A response that names its request most often follows it, and one that names none comes first.
    const sides = linksOf(response).length ? (["before", "after"] as const) : (["after", "before"] as const);

    for (let span = FIRST_SPAN; needs.before || needs.after; span = Math.min(span * 8, LONGEST_SPAN)) {
      const budget = size * SEARCHED_SHARE - (this.#searched.get(file) ?? 0);
      if (span > FIRST_SPAN && span > budget) return undefined;
      for (const side of sides.filter((one) => needs[one])) {
        const found =
          side === "after"
            ? await readAfter(span)
            : await recordsBefore(
                source,
                Number((before[0] ?? response).offset),
                compression,
                span,
                Math.max(budget, LONGEST_SPAN),
              );
        if (!found || found.some(({ offset }) => offset === undefined)) return undefined;
        if (side === "after") for (const record of found) after.push(record);
        else before = found.concat(before);
        needs[side] = found.length > 0 && !fillsWindow(side === "after" ? after : before) && found[0].offset !== 0;
        if (span > FIRST_SPAN) this.#searched.set(file, (this.#searched.get(file) ?? 0) + span);
        const group = groupOf();
        if (group.request && !group.isPairedByOrder) return group;
      }
    }
    return isInRun(before, response, after) ? undefined : groupOf();
  }
}

async function pairsIn(source: RandomAccess): Promise<Map<number | undefined, number | undefined>> {
  const pairs = new Map<number | undefined, number | undefined>();
  const grouper = new Grouper(({ request, response }) => {
    if (request && response) pairs.set(response.record?.offset, request.record?.offset);
  });
  // Damage elsewhere in the file is no reason to fail this lookup.
  for await (const record of readFrom(source, 0, { recover: true, onDamage: ignore, borrow: true }))
    grouper.add(record);
  grouper.end();
  return pairs;
}
