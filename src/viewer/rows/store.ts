import type { ArchiveAddress, Input, Place } from "../worker/sources.ts";
import { type Batch, FACETS, mapValues, NUMBER_NAMES } from "./batch.ts";
import type { CaptureRows } from "./capture-rows.ts";
import { Column, KeyIndex, LabelColumn } from "./columns.ts";

/** The rows that came in one batch. */
export interface Run extends Pick<Batch, "count" | "urls" | "urlStarts"> {
  first: number;
  archive: ArchiveAddress;
  /** The first row of its archive. */
  archiveStart: number;
}

/** All that is remembered of the records: about 70 bytes and the URL for each. */
export class RowStore {
  count = 0;
  readonly runs: Run[] = [];
  readonly numbers = mapValues(NUMBER_NAMES, () => new Column());
  readonly facets = mapValues(FACETS, () => new LabelColumn());
  readonly by = mapValues(["url", "id", "digest"], (name) => new KeyIndex(this.numbers[name]));
  /** The row of a response's request, or of a request's response, counted from 1. */
  readonly partners = new Column();
  /** One of `ASKED`, so not 0 for the answer to a request other than GET. */
  readonly answersOtherMethod = new Column();
  /** Rows that skimming listed, and that the check has found to be damaged. */
  readonly damaged = new Set<number>();
  /** The inputs whose rows no longer count. */
  readonly closed = new Set<Input["id"]>();
  /** The rows of a capture form a ring, counted from 1. */
  readonly #nextInCapture = new Column();

  append(archive: ArchiveAddress, { count, numbers, facets, urls, urlStarts }: Batch): void {
    if (!count) return;
    const first = this.count;
    const last = this.runs.at(-1);
    const continues = last?.archive.key === archive.key;
    this.runs.push({
      first,
      count,
      urls,
      urlStarts,
      archive: continues ? last.archive : archive,
      archiveStart: continues ? last.archiveStart : first,
    });
    for (const name of NUMBER_NAMES) {
      const [column, values] = [this.numbers[name], numbers[name]];
      for (let at = 0; at < count; at++) column.set(first + at, values[at]);
    }
    for (const facet of FACETS) {
      const [column, { labels, codes }] = [this.facets[facet], facets[facet]];
      const interned = labels.map((label) => column.intern(label));
      for (let at = 0; at < count; at++) column.codes.set(first + at, interned[codes[at]]);
    }
    this.count += count;
    const { url, id, digest } = this.by;
    for (let row = first; row < this.count; row++) {
      url.add(row);
      id.add(row);
      if (this.holdsPayload(row)) digest.add(row);
    }
  }

  /** `first` is the row that the capture's numbers count from. */
  join({ rows, request, response, asked }: CaptureRows, first: number): void {
    for (let at = 0; at < rows.length; at++)
      this.#nextInCapture.set(first + rows[at], first + rows[(at + 1) % rows.length] + 1);
    if (request < 0 || response < 0) return;
    this.partners.set(first + request, first + response + 1);
    this.partners.set(first + response, first + request + 1);
    this.answersOtherMethod.set(first + response, asked);
  }

  /** The row, and the others of its capture. */
  *captureWith(row: number): Generator<number> {
    yield row;
    for (let next = this.#nextInCapture.get(row); next && next !== row + 1; next = this.#nextInCapture.get(next - 1))
      yield next - 1;
  }

  /** The rows of open files that have a key, the latest first. */
  *rowsWith(name: keyof RowStore["by"], key: number): Generator<number> {
    for (const row of this.by[name].rowsWith(key))
      if (!this.closed.size || !this.closed.has(this.inputOf(row).id)) yield row;
  }

  inputOf(row: number): Input {
    return this.#runOf(row).archive.input;
  }

  /** Marks the rows of an archive that start in a range of its bytes. */
  markDamaged(archiveKey: string, { offset: start, length }: { offset: number; length: number }): void {
    const { offset } = this.numbers;
    for (const { archive, first, count } of this.runs) {
      if (archive.key !== archiveKey) continue;
      const before = countWhile(count, (at) => offset.get(first + at) < start);
      for (let row = first + before; row < first + count && offset.get(row) < start + length; row++)
        if (this.numbers.length.get(row)) this.damaged.add(row);
    }
  }

  holdsPayload(row: number): boolean {
    const type = this.facets.type.get(row);
    return type === "response" || type === "resource";
  }

  url(row: number): string {
    const { first, urls, urlStarts } = this.#runOf(row);
    return urls.slice(urlStarts[row - first], urls.indexOf("\n", urlStarts[row - first]));
  }

  place(row: number): Place {
    const { archive, archiveStart } = this.#runOf(row);
    const { offset, length } = this.numbers;
    return { archive, ordinal: row - archiveStart, offset: offset.get(row), length: length.get(row) };
  }

  #runOf(row: number): Run {
    return this.runs[countWhile(this.runs.length, (index) => this.runs[index].first <= row) - 1];
  }
}

/** Binary search: how many indexes from 0 on pass a test that, once failed, stays failed. */
export function countWhile(length: number, passes: (index: number) => boolean): number {
  let low = 0;
  for (let high = length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
