import type { Group, WindowEntry } from "../captures/grouper.ts";
import { withGroups } from "../captures/stages.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { Filter } from "./filter.ts";
import { RecentMap } from "./hashes.ts";
import type { Drop } from "./rule.ts";

/** A record, with the result for its capture. */
export interface Judged {
  record: WarcRecord;
  /** The request of a response. */
  request?: WarcRecord;
  /** The same for all records of one capture. */
  capture: number;
  isKept: boolean;
  /** Given with the first record of a dropped capture. */
  drop?: Drop;
  /** The numbers of parts of this capture that came so far ahead of it that they were judged alone. */
  earlyParts?: number[];
}

interface Result {
  capture: number;
  isKept: boolean;
  hasResponse: boolean;
  hasRequest: boolean;
}

const REMEMBERED_IDS = 100_000;

/** Follows links between records that are too far apart to be grouped, so that they are still kept or dropped together. */
class DistantLinks {
  readonly #byId = new RecentMap<Result>(REMEMBERED_IDS);
  /** Parts without a response, by the IDs that they name. */
  readonly #waitingFor = new RecentMap<Result>(REMEMBERED_IDS);
  /** Segments may be any distance apart. */
  readonly #segmented = new Map<string, Result>();

  /** The results for earlier records that this capture is linked to, and that lack what it has. */
  find({ entries, request, response }: Group): Result[] {
    const found: Result[] = [];
    const add = (other: Result | undefined) =>
      other && !(response && other.hasResponse) && !(request && other.hasRequest) && found.push(other);
    for (const { id, links } of entries) {
      add(this.#waitingFor.get(id));
      for (const link of links) add(this.#segmented.get(link) ?? this.#byId.get(link));
    }
    return found;
  }

  note(record: WarcRecord, { id, links }: WindowEntry, result: Result): void {
    if (id) this.#byId.set(id, result);
    if (!result.hasResponse) for (const link of links) this.#waitingFor.set(link, result);
    if (record.headers.integer("warc-segment-number") === 1) this.#segmented.set(id, result);
    if (record.headers.has("warc-segment-total-length")) for (const link of links) this.#segmented.delete(link);
  }
}

/** Every record in its order, with the result for its capture. An error comes after all the records before it. */
export async function* judgeRecords(records: AsyncIterable<WarcRecord>, filter: Filter): AsyncGenerator<Judged> {
  const distant = new DistantLinks();
  for await (const { record: given, entry, group } of withGroups(records)) {
    const record = given.stored.complete ? await given.complete() : given;
    if (record.type === "warcinfo") {
      yield { record, capture: group.number, isKept: true };
      continue;
    }
    let result = group.note as Result | undefined;
    let drop: Drop | undefined;
    let earlyParts: number[] | undefined;
    if (!result) {
      const linked = distant.find(group);
      // A late part inherits the result of its response.
      result = group.response ? undefined : linked.find(({ hasResponse }) => hasResponse);
      if (!result) {
        drop = await filter.checkCapture(group.toCapture().records);
        result = { capture: group.number, isKept: !drop, hasResponse: !!group.response, hasRequest: !!group.request };
        if (group.response && linked.length) earlyParts = linked.map(({ capture }) => capture);
      }
      group.note = result;
    }
    distant.note(record, entry, result);
    yield { record, request: group.request?.record, capture: result.capture, isKept: result.isKept, drop, earlyParts };
  }
}
