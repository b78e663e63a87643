import { FACETS, type Facet, mapValues } from "./batch.ts";
import { Column } from "./columns.ts";
import { readableUrl } from "./readable-url.ts";
import { countWhile, type RowStore, type Run } from "./store.ts";

/** Words that a URL must all contain, in any letter case, and the label that each named facet must have. */
export interface Query extends Partial<Record<Facet, string>> {
  search: string;
  /** The ID of the one input to list. */
  file?: string;
  /** By the key of an archive, the ordinals of the only records to list. */
  found?: Map<string, Set<number>>;
}

/** A pasted URL may have a fragment, which no record has. */
function patternFor(word: string): RegExp {
  const bare = word.replace(/(?<=[./].*)#.*/, "");
  const forms = new Set([bare, readableUrl(bare.normalize())]);
  return new RegExp(Array.from(forms, (form) => form.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "gi");
}

/** The rows that match a query, and their bytes by label. It is worked out in steps, and follows a growing store. */
export class Selection {
  count = 0;
  readonly query: Query;
  /** Indexed by the code of a label. */
  readonly bytesBy = mapValues(FACETS, () => new Float64Array());
  readonly #store: RowStore;
  readonly #rows = new Column();
  readonly #words: RegExp[];
  #runsDone = 0;

  constructor(store: RowStore, query: Query) {
    this.#store = store;
    this.query = query;
    const words = query.search.match(/\S+/g) ?? [];
    this.#words = words.map((word) => patternFor(word));
  }

  get isCurrent(): boolean {
    return this.#runsDone === this.#store.runs.length;
  }

  rowAt(index: number): number {
    return this.#rows.get(index);
  }

  /** Where the row is, or would be. */
  indexOf(row: number): number {
    return countWhile(this.count, (index) => this.#rows.get(index) < row);
  }

  /** Takes in more rows, for about that long. */
  advance(milliseconds: number): void {
    const deadline = performance.now() + milliseconds;
    while (!this.isCurrent && performance.now() < deadline) this.#take(this.#store.runs[this.#runsDone++]);
  }

  #take(run: Run): void {
    const { facets, numbers, closed } = this.#store;
    const { archive, archiveStart } = run;
    const { file = archive.input.id, found } = this.query;
    if (closed.has(archive.input.id) || file !== archive.input.id) return;
    const misses = new Uint8Array(run.count);
    const ordinals = found?.get(archive.key);
    if (found)
      for (let at = 0; at < run.count; at++) misses[at] = Number(!ordinals?.has(run.first + at - archiveStart));
    for (const word of this.#words) markMisses(run, word, misses);
    for (const facet of FACETS) {
      const [wanted, column] = [this.query[facet], facets[facet]];
      if (wanted === undefined) continue;
      for (let at = 0; at < run.count; at++) if (column.get(run.first + at) !== wanted) misses[at] = 1;
    }
    const tallies = FACETS.map((facet) => ({ codes: facets[facet].codes, totals: this.#totals(facet) }));
    const byType = [tallies[FACETS.indexOf("type")]];
    for (let at = 0; at < run.count; at++) {
      if (misses[at]) continue;
      const row = run.first + at;
      const size = numbers.size.get(row);
      this.#rows.set(this.count++, row);
      for (const { codes, totals } of numbers.hasContent.get(row) ? tallies : byType) totals[codes.get(row)] += size;
    }
  }

  #totals(facet: Facet): Float64Array {
    const needed = this.#store.facets[facet].labels.length;
    const totals = this.bytesBy[facet];
    if (totals.length < needed) {
      this.bytesBy[facet] = new Float64Array(needed * 2);
      this.bytesBy[facet].set(totals);
    }
    return this.bytesBy[facet];
  }
}

/** Searches the run's URLs as one string, which is far quicker than one by one. */
function markMisses({ urls, urlStarts, count }: Run, word: RegExp, misses: Uint8Array): void {
  for (let at = 0; at < count; ) {
    word.lastIndex = urlStarts[at];
    const end = word.test(urls) ? word.lastIndex : Infinity;
    let next = at + 1;
    while (next <= count && urlStarts[next] <= end) next++;
    // Several rows may share the URL that has matched.
    const matched = urlStarts[next - 1];
    for (; at < count && at < next; at++) if (urlStarts[at] < matched) misses[at] = 1;
  }
}
