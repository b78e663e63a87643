import { isCapture, isExchange } from "../cdx/indexer.ts";
import { MiB } from "../platform/bytes.ts";
import type { WarcRecord } from "../record/record.ts";
import type { Filter } from "./filter.ts";
import { RecentMap } from "./hashes.ts";
import type { Drop } from "./rule.ts";

/** A record, with the fate of its capture. */
export interface Judged {
  record: WarcRecord;
  /** The same for all records of one capture. */
  capture: number;
  isKept: boolean;
  /** Given with the first record of a dropped capture. */
  drop?: Drop;
  /** The numbers under which parts of this capture were judged alone, having come too far ahead of it. */
  strays?: number[];
}

/** The records of one capture. They are let go once it is judged; stragglers then only share its fate. */
interface Group {
  number: number;
  records: WarcRecord[];
  hasMain: boolean;
  hasRequest: boolean;
  isKept?: boolean;
  mergedInto?: Group;
  strays?: number[];
}

/** How far ahead the other half of an exchange is looked for. A response that names no request may well have none. */
const LOOK_AHEAD = { records: 1000, unlinked: 64, bytes: 64 * MiB };
const REMEMBERED_IDS = 100_000;

const current = (group: Group): Group => (group.mergedInto ? current(group.mergedInto) : group);

/** A revisit refers to another capture; any other record refers to its own. */
function linksOf({ type, headers }: WarcRecord): string[] {
  const refersTo = type === "revisit" ? [] : headers.getAll("warc-refers-to");
  return [...headers.getAll("warc-concurrent-to"), ...headers.getAll("warc-segment-origin-id"), ...refersTo];
}

function canMerge(group: Group, into: Group): boolean {
  if (group === into || group.isKept !== undefined || (group.hasRequest && into.hasRequest)) return false;
  return !group.hasMain || (!into.hasMain && into.isKept === undefined);
}

/** Sorts records into captures as they come. */
class Grouper {
  readonly #byId = new RecentMap<Group>(REMEMBERED_IDS);
  /** By the IDs that they link to, of records yet to come. */
  readonly #awaiting = new RecentMap<Group>(REMEMBERED_IDS);
  /** Segments may be any distance apart. */
  readonly #segmented = new Map<string, Group>();
  #previous?: { record: WarcRecord; group: Group };
  #count = 0;

  add(record: WarcRecord): Group {
    const { type, id, headers } = record;
    const [hasMain, hasRequest] = [isCapture(record), type === "request"];
    let group: Group = { number: this.#count++, records: [record], hasMain, hasRequest };
    if (type === "warcinfo") return { ...group, records: [], isKept: true };

    const links = linksOf(record);
    const origin = headers.get("warc-segment-origin-id") ?? id;
    // When an input comes twice, so do its IDs, and the second copy of a capture is no part of the first.
    const firstCopy = this.#byId.get(id);
    const unlessCopy = (found?: Group) =>
      found && firstCopy && current(found) === current(firstCopy) ? undefined : found;
    const linked = links.map((link) => unlessCopy(this.#byId.get(link)));
    const awaiting = [id, ...links].map((key) => unlessCopy(this.#awaiting.get(key)));
    const related = [this.#segmented.get(origin), ...linked, ...awaiting];
    const strays = new Set<number>();
    for (const found of [...related, this.#neighbourOf(record, links)]) {
      const other = found && current(found);
      if (hasMain && other?.isKept !== undefined && !other.hasMain) strays.add(other.number);
      if (!other || !canMerge(group, other)) continue;
      if (other.isKept === undefined) for (const member of group.records) other.records.push(member);
      other.hasMain ||= group.hasMain;
      other.hasRequest ||= group.hasRequest;
      other.strays ??= group.strays;
      group.mergedInto = other;
      group = other;
    }

    if (strays.size) group.strays = [...strays];
    if (id) this.#byId.set(id, group);
    for (const [index, link] of links.entries()) if (!linked[index]) this.#awaiting.set(link, group);
    if (headers.has("warc-segment-number")) this.#segmented.set(origin, group);
    if (headers.has("warc-segment-total-length")) this.#segmented.delete(origin);
    this.#previous = { record, group };
    return group;
  }

  /** Some writers link nothing, and only put the records of a capture side by side. */
  #neighbourOf(record: WarcRecord, links: string[]): Group | undefined {
    if (!this.#previous) return undefined;
    const { record: before, group } = this.#previous;
    const isNote = record.type === "metadata" && !links.length && record.url === before.url;
    return isNote || isExchange(before, record) || isExchange(record, before) ? group : undefined;
  }
}

/** How many records may follow a group's first before it is judged as it is. */
function patienceFor({ isKept, hasMain, hasRequest, records }: Group): number {
  if (isKept !== undefined || (hasMain && hasRequest)) return 0;
  const main = records.find(isCapture);
  if (main?.type === "resource") return 0;
  return main && !main.headers.has("warc-concurrent-to") ? LOOK_AHEAD.unlinked : LOOK_AHEAD.records;
}

/** Every record in its order, with the fate of its capture. An error comes after all the records before it. */
export async function* judgeRecords(records: AsyncIterable<WarcRecord>, filter: Filter): AsyncGenerator<Judged> {
  const grouper = new Grouper();
  const waiting: { record: WarcRecord; group: Group }[] = [];
  let held = 0;

  async function* ready(isEnd: boolean): AsyncGenerator<Judged> {
    while (waiting.length) {
      const { record } = waiting[0];
      const group = current(waiting[0].group);
      if (!isEnd && held <= LOOK_AHEAD.bytes && waiting.length <= patienceFor(group)) return;
      const drop = group.isKept === undefined ? await filter.checkCapture(group.records.splice(0)) : undefined;
      group.isKept ??= !drop;
      waiting.shift();
      held -= record.stored.block.start.length;
      yield { record, capture: group.number, isKept: group.isKept, drop, strays: group.strays };
    }
  }

  let failure: { error: unknown } | undefined;
  async function* untilFailure() {
    try {
      for await (const record of records) yield record.complete();
    } catch (error) {
      failure = { error };
    }
  }
  for await (const record of untilFailure()) {
    waiting.push({ record, group: grouper.add(record) });
    held += record.stored.block.start.length;
    yield* ready(false);
  }
  yield* ready(true);
  if (failure) throw failure.error;
}
