// The one place that decides which records belong to one capture.

import type { WarcRecord } from "../codec/record/record.ts";
import type { RecordHeader } from "../codec/warc/stored.ts";
import { limits, MEMORY_BLOCK } from "../io/limits.ts";
import { MiB } from "../platform/bytes.ts";
import { addTo } from "../platform/maps.ts";
import type { Capture } from "./capture.ts";
import { isResponse, toCapture } from "./capture.ts";

/** How far apart two records of a capture may be. */
export const GROUPING_WINDOW = { records: 1000, bytes: 64 * MiB };

/** What a record counts for in the window. A large block is not in memory. */
export function windowSizeOf(record: WarcRecord): number {
  const { block } = record.stored;
  return block.size > MEMORY_BLOCK ? limits.headerSize : block.size;
}

/** The IDs of the records that this one says it belongs with. What a revisit refers to is another capture. */
export function linksOf({ type, headers }: RecordHeader): string[] {
  const links = headers.getAll("warc-concurrent-to");
  if (type === "request" || isResponse({ type })) return links.map(bracketed);
  if (type === "warcinfo") return [];
  return [...links, ...headers.getAll("warc-refers-to"), ...headers.getAll("warc-segment-origin-id")].map(bracketed);
}

/** Some writers leave the brackets off an ID, or off a reference to one. */
export function bracketed(id: string): string {
  return id === "" || id.startsWith("<") ? id : `<${id}>`;
}

/** A capture that is being put together. */
export class Group {
  /** Counts up in the order of the records. */
  readonly number: number;
  readonly entries: WindowEntry[] = [];
  request?: WindowEntry;
  response?: WindowEntry;
  /** Whether only their being side by side pairs the request and the response. */
  isPairedByOrder = false;
  /** Whether no more records can join. */
  isClosed = false;
  /** For whoever reads the groups. A `WeakMap` would slow the garbage collector down. */
  note?: unknown;

  constructor(number: number) {
    this.number = number;
  }

  /** Whether it is final which request and which response it has. */
  get isSettled(): boolean {
    return this.isClosed || (this.request !== undefined && this.response !== undefined);
  }

  toCapture(): Capture {
    const entries = this.entries.length > 1 ? this.entries.toSorted((a, b) => a.position - b.position) : this.entries;
    return toCapture(entries.map(({ record }) => record).filter((record) => record !== undefined));
  }

  /** Frees the records for the garbage collector. Late ones can still join. */
  forgetRecords(): void {
    for (const entry of this.entries) entry.record = undefined;
  }
}

/** A record in the window. */
export interface WindowEntry {
  /** Undefined once its group has let go of its records. */
  record: WarcRecord | undefined;
  readonly url: string | undefined;
  readonly size: number;
  readonly position: number;
  readonly id: string;
  readonly links: string[];
  readonly startsFile: boolean;
  /** This can change until the group is settled. */
  group: Group;
  next?: WindowEntry;
}

/** Which half of its capture a record is, if the other half is still missing. */
function lonelyHalf(entry: WindowEntry | undefined): "request" | "response" | undefined {
  if (!entry || entry.group.isSettled) return undefined;
  return entry.group.request === entry ? "request" : entry.group.response === entry ? "response" : undefined;
}

/** Whether a record and the next could be a request and its response, in either order, that no link joins. */
function mayPairWithNext(entry: WindowEntry): boolean {
  const { next } = entry;
  const [half, nextHalf] = [lonelyHalf(entry), lonelyHalf(next)];
  if (!next || !half || !nextHalf || half === nextHalf || next.startsFile) return false;
  // A record that names another is not free for its neighbour, unless that names the same one.
  return entry.url === next.url && `${entry.links}` === `${next.links}`;
}

function canMerge(a: Group, b: Group): boolean {
  if (a === b || a.isClosed || b.isClosed || (a.request && b.request) || (a.response && b.response)) return false;
  // When an input comes twice, so do its IDs, and the second copy of a capture is no part of the first.
  const [few, many] = a.entries.length < b.entries.length ? [a, b] : [b, a];
  return !few.entries.some(({ id }) => id && many.entries.some((other) => other.id === id));
}

function merge(a: Group, b: Group): boolean {
  if (!canMerge(a, b)) return false;
  // Callers may hold a settled group already, so that one lives on.
  const [kept, absorbed] = a.isSettled || (!b.isSettled && a.number < b.number) ? [a, b] : [b, a];
  for (const entry of absorbed.entries) {
    entry.group = kept;
    kept.entries.push(entry);
  }
  kept.request ??= absorbed.request;
  kept.response ??= absorbed.response;
  return true;
}

/**
 * Sorts records into captures as they come. Links decide, in either direction and across other records. A request
 * that no link has claimed when it leaves the window goes with the adjacent response of its URL.
 */
export class Grouper {
  readonly #onClose: ((group: Group) => void) | undefined;
  readonly #byId = new Map<string, WindowEntry>();
  /** Records by the IDs that they name, of records yet to come. */
  readonly #waitingFor = new Map<string, WindowEntry[]>();
  #oldest?: WindowEntry;
  #newest?: WindowEntry;
  #count = 0;
  #size = 0;
  #hasEnded = false;
  /** The half that this file writes first, as its latest pair shows. */
  #firstHalf?: "request" | "response";
  /** The position up to which the run that was last measured reaches. Its pairs all have the order `#firstHalf`. */
  #runEnd = -1;

  /** `onClose` gets each finished capture, in the order of their responses. */
  constructor(onClose?: (group: Group) => void) {
    this.#onClose = onClose;
  }

  add(record: WarcRecord): WindowEntry {
    const { type } = record;
    const position = this.#count++;
    const group = new Group(position);
    const startsFile = type === "warcinfo" || record.offset === 0;
    const entry: WindowEntry = {
      record,
      url: record.url,
      size: windowSizeOf(record),
      position,
      id: bracketed(record.id),
      links: linksOf(record),
      startsFile,
      group,
    };
    group.entries.push(entry);
    if (type === "request") group.request = entry;
    else if (isResponse({ type })) group.response = entry;
    if (type !== "warcinfo") this.#followLinks(entry);

    const previous = this.#newest;
    const isUnlinkedMetadata = type === "metadata" && !entry.links.length && !startsFile;
    if (previous && isUnlinkedMetadata && entry.url && entry.url === previous.url) merge(previous.group, entry.group);
    if (previous) previous.next = entry;
    this.#oldest ??= entry;
    this.#newest = entry;
    this.#size += entry.size;
    while (position - this.#oldest.position > GROUPING_WINDOW.records || this.#size > GROUPING_WINDOW.bytes)
      this.#dropOldest();
    return entry;
  }

  /** Closes every capture, since no more records will come. */
  end(): void {
    this.#hasEnded = true;
    while (this.#oldest) this.#dropOldest();
  }

  #followLinks(entry: WindowEntry): void {
    for (const link of entry.links) {
      const linked = this.#byId.get(link);
      if (linked && (linked.group === entry.group || merge(linked.group, entry.group))) continue;
      addTo(this.#waitingFor, link, entry);
    }
    if (!entry.id) return;
    this.#byId.set(entry.id, entry);
    const waiting = this.#waitingFor.size ? this.#waitingFor.get(entry.id) : undefined;
    if (!waiting) return;
    this.#waitingFor.delete(entry.id);
    for (const earlier of waiting) merge(earlier.group, entry.group);
  }

  #dropOldest(): void {
    const entry = this.#oldest as WindowEntry;
    if (entry.startsFile) this.#firstHalf = undefined;
    if (mayPairWithNext(entry) && this.#pairsForward(entry) && merge(entry.group, (entry.next as WindowEntry).group)) {
      entry.group.isPairedByOrder = true;
    }
    const { group } = entry;
    if (entry.position > this.#runEnd) this.#firstHalf = firstHalfOf(group) ?? this.#firstHalf;
    if (!group.isClosed && entry === (group.response ?? group.request ?? entry)) {
      group.isClosed = true;
      this.#onClose?.(group);
    }

    if (this.#byId.get(entry.id) === entry) this.#byId.delete(entry.id);
    for (const link of this.#waitingFor.size ? entry.links : []) {
      const waiting = this.#waitingFor.get(link);
      if (waiting?.[0] === entry && waiting.shift() && !waiting.length) this.#waitingFor.delete(link);
    }
    this.#size -= entry.size;
    this.#oldest = entry.next;
    entry.next = undefined;
  }

  /** In a run of requests and responses of one URL, whether the first goes with the second or is left over. */
  #pairsForward(first: WindowEntry): boolean {
    if (first.position > this.#runEnd) {
      const { length, last } = runFrom(first);
      // A whole number of pairs shows its own order, but a run may go on past the window.
      const isWhole = last.next !== undefined || this.#hasEnded;
      if (isWhole && length % 2 === 0) this.#firstHalf = lonelyHalf(first);
      this.#firstHalf ??= firstHalfAhead(last) ?? (isWhole ? "request" : lonelyHalf(first));
      this.#runEnd = last.position;
    }
    return lonelyHalf(first) === this.#firstHalf;
  }
}

function firstHalfOf({ request, response }: Group): "request" | "response" | undefined {
  return request && response && (request.position < response.position ? "request" : "response");
}

function runFrom(first: WindowEntry): { length: number; last: WindowEntry } {
  let last = first;
  while (mayPairWithNext(last)) last = last.next as WindowEntry;
  return { length: last.position - first.position + 1, last };
}

/** The order that the next certain pair in the same file shows. */
function firstHalfAhead(after: WindowEntry): "request" | "response" | undefined {
  for (let entry = after.next; entry && !entry.startsFile; entry = entry.next) {
    const { length, last } = runFrom(entry);
    const shown = length % 2 === 0 ? lonelyHalf(entry) : firstHalfOf(entry.group);
    if (shown) return shown;
    entry = last;
  }
  return undefined;
}

/** The captures among some records, in the order of their responses. */
export function groupAll(records: Iterable<WarcRecord>): Group[] {
  const groups: Group[] = [];
  const grouper = new Grouper((group) => groups.push(group));
  for (const record of records) grouper.add(record);
  grouper.end();
  return groups;
}
