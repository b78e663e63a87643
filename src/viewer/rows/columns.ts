type Page = Uint8Array | Uint32Array | Float64Array;

const PAGE_BITS = 16;
const PAGE_MASK = 2 ** PAGE_BITS - 1;
const BUCKETS = 2 ** 18;

/** Numbers by index, in pages: growing copies little, and each page is only as wide as its numbers need. */
export class Column {
  readonly #pages: (Page | undefined)[] = [];

  get(index: number): number {
    return this.#pages[index >>> PAGE_BITS]?.[index & PAGE_MASK] ?? 0;
  }

  /** Each index is set once. */
  set(index: number, value: number): void {
    if (!value) return;
    const Needed = value === (value & 0xff) ? Uint8Array : value === value >>> 0 ? Uint32Array : Float64Array;
    let page = this.#pages[index >>> PAGE_BITS];
    if (!page || page.BYTES_PER_ELEMENT < Needed.BYTES_PER_ELEMENT) {
      const wider = new Needed(PAGE_MASK + 1);
      wider.set(page ?? []);
      page = this.#pages[index >>> PAGE_BITS] = wider;
    }
    page[index & PAGE_MASK] = value;
  }
}

/** Finds the rows that have a key. A `Map` would take ten times the memory, and stall the page when it grows. */
export class KeyIndex {
  readonly #keys: Column;
  /** Rows are counted from 1 here, so that 0 ends a chain. */
  readonly #latest = new Uint32Array(BUCKETS);
  readonly #earlier = new Column();

  constructor(keys: Column) {
    this.#keys = keys;
  }

  add(row: number): void {
    const key = this.#keys.get(row);
    if (!key) return;
    const bucket = key & (BUCKETS - 1);
    this.#earlier.set(row, this.#latest[bucket]);
    this.#latest[bucket] = row + 1;
  }

  /** Latest first. */
  *rowsWith(key: number): Generator<number> {
    for (let next = key && this.#latest[key & (BUCKETS - 1)]; next; next = this.#earlier.get(next - 1)) {
      if (this.#keys.get(next - 1) === key) yield next - 1;
    }
  }
}

/** A column of labels, each distinct one kept once. */
export class LabelColumn {
  readonly labels: string[] = [];
  readonly codes = new Column();
  readonly #codeOf = new Map<string, number>();

  get(row: number): string {
    return this.labels[this.codes.get(row)];
  }

  /** The label's code, which a new label is given. */
  intern(label: string): number {
    if (!this.#codeOf.has(label)) this.#codeOf.set(label, this.labels.push(label) - 1);
    return this.#codeOf.get(label) as number;
  }
}
