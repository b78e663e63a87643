// An index proves that a record is there. That a record is not there, it proves only once it is shown to cover its file.

import { isResponse } from "../captures/capture.ts";
import { sentUrl } from "../captures/urls/sent-url.ts";
import { readFrom } from "../codec/read.ts";
import { readRecordAt } from "../codec/read-at.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { timestampOf } from "../codec/warc/dates.ts";
import { canonicalDigest } from "../codec/warc/digest.ts";
import { SEPARATOR } from "../codec/warc/separator.ts";
import { withoutBrackets } from "../codec/warc/stored.ts";
import { isSourceFailure } from "../io/errors.ts";
import { sliceSource } from "../io/sources/source.ts";
import type { IndexEntry } from "./cdx/entry.ts";
import { isIndexed, keyOfEntry } from "./cdx/indexer.ts";
import type { ArchiveFile } from "./wacz/read.ts";

/** cdxj-indexer writes a null or a number from JSON as Python does, and so gives it another key. */
const PYTHON_VALUE = /=(None|-?\d+\.0|-?[\d.]+e(-|%2B)\d+)(&|$)/i;

/** What one pass over an index has found for a file. */
export class Listing {
  /** Whether every entry has the key that this library would give it. */
  hasOurKeys = true;
  /** Whether every line is spelled as this library writes it. */
  hasOurLines = true;
  last?: IndexEntry;
  readonly #places = [0];

  add(entry: IndexEntry, isOurLine: boolean): void {
    const [offset, length] = [Number(entry.offset), Number(entry.length)];
    // Each tool spells a request's body in its own way, which the entry alone cannot show to be ours.
    const isOurBody = entry.requestBody === undefined || (isOurLine && !PYTHON_VALUE.test(entry.requestBody));
    this.hasOurKeys &&= entry.key === keyOfEntry(entry) && offset + length > 0 && isOurBody;
    this.hasOurLines &&= isOurLine;
    if (offset >= (this.last?.offset ?? 0)) this.last = entry;
    this.#places.push(offset, offset + length);
  }

  /** The stretches before the last entry that no entry lies in. Entries do not overlap, so their edges sort in pairs. */
  gaps(): { start: number; end: number }[] {
    const edges = Float64Array.from(this.#places).sort();
    const gaps = [];
    for (let at = 0; at + 1 < edges.length; at += 2)
      if (edges[at + 1] - edges[at] > SEPARATOR.length) gaps.push({ start: edges[at], end: edges[at + 1] });
    return gaps;
  }
}

/** To read more gaps than this, one by one, takes longer than to index the file. */
const FEW_GAPS = 8;
/** A gap that hid a capture would hold two requests and a response, so it is more than twice the smallest. */
const USUAL_GAP = 1.75;

/** Whether a record of an entry's URL has its time and digest too. */
export function isSameCapture(entry: IndexEntry, record: WarcRecord): boolean {
  const [stated, stored] = [entry.digest, record.headers.get("warc-payload-digest")].map(canonicalDigest);
  return entry.timestamp.startsWith(timestampOf(record)) && (!stated || !stored || stated === stored);
}

/** The record that an entry describes, or undefined if something else is there. */
export async function recordFor(entry: IndexEntry, { source }: ArchiveFile): Promise<WarcRecord | undefined> {
  try {
    const record = await readRecordAt(source, entry.offset as number, entry.length);
    const sameUrl = isIndexed(record) && sentUrl(record.url ?? "") === sentUrl(withoutBrackets(entry.url));
    return sameUrl && isSameCapture(entry, record) ? record : undefined;
  } catch (error) {
    if (isSourceFailure(error)) throw error;
    return undefined;
  }
}

async function holdsResponse({ source }: ArchiveFile, start: number, end: number): Promise<boolean> {
  try {
    for await (const _ of readFrom(sliceSource(source, 0, end), start, { filter: isResponse })) return true;
    return false;
  } catch (error) {
    if (isSourceFailure(error)) throw error;
    return true;
  }
}

/**
 * Whether an index lists every capture of a file, under our keys: its last entry is true, and the gaps round its
 * entries hold no response. In an index of ours, gaps of the size of one request are taken as read.
 * `checksEnd` is false where what follows the last entry has been indexed already.
 */
export async function covers(listing: Listing, file: ArchiveFile, checksEnd: boolean): Promise<boolean> {
  if (!listing.hasOurKeys || !listing.last) return false;
  let gaps = listing.gaps();
  if (gaps.length > FEW_GAPS) {
    if (!listing.hasOurLines) return false;
    const sizeOf = ({ start, end }: (typeof gaps)[0]) => end - start;
    const smallest = gaps.slice(1).reduce((a, b) => (sizeOf(b) < sizeOf(a) ? b : a));
    gaps = gaps.filter((gap) => gap === smallest || gap.start === 0 || sizeOf(gap) > USUAL_GAP * sizeOf(smallest));
  }
  for (const { start, end } of gaps) if (await holdsResponse(file, start, end)) return false;
  const { last } = listing;
  const [end, size] = [Number(last.offset) + Number(last.length), await file.source.size()];
  if (checksEnd && end + SEPARATOR.length < size && (await holdsResponse(file, end, size))) return false;
  return (await recordFor(last, file)) !== undefined;
}
