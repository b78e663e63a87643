type Page = Float64Array | Float32Array | Uint32Array | Uint8Array;

const PAGE_BITS = 16;
const PAGE_MASK = 2 ** PAGE_BITS - 1;
const BUCKETS = 2 ** 18;

/** Numbers by index, in pages: growing copies nothing, and a page of zeros takes no memory. */
export class Column {
  readonly #pages: (Page | undefined)[] = [];
  readonly #Page: new (
    length: number,
  ) => Page;

  constructor(PageType: new (length: number) => Page) {
    this.#Page = PageType;
  }

  get(index: number): number {
    return this.#pages[index >>> PAGE_BITS]?.[index & PAGE_MASK] ?? 0;
  }

  /** Each index is set once. */
  set(index: number, value: number): void {
    if (!value) return;
    const page = this.#pages[index >>> PAGE_BITS] ?? new this.#Page(PAGE_MASK + 1);
    this.#pages[index >>> PAGE_BITS] = page;
    page[index & PAGE_MASK] = value;
  }
}

/** Finds the rows that have a key. A `Map` would take ten times the memory, and stall the page when it grows. */
export class KeyIndex {
  readonly #keys: Column;
  /** Rows are counted from 1 here, so that 0 ends a chain. */
  readonly #latest = new Uint32Array(BUCKETS);
  readonly #earlier = new Column(Uint32Array);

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
  readonly codes = new Column(Uint32Array);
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
