/** A bounded queue from a pushing producer to one pulling consumer. An error comes after the items before it. */
export class Channel<Item> implements AsyncIterableIterator<Item> {
  readonly #capacity: number;
  #items: Item[] = [];
  #taken = 0;
  #end?: { failed: boolean; reason?: unknown };
  #wakeConsumer?: () => void;
  #wakeProducer?: () => void;

  constructor(capacity = Number.POSITIVE_INFINITY) {
    this.#capacity = capacity;
  }

  get size(): number {
    return this.#items.length - this.#taken;
  }

  /** Adds an item. When that fills the queue, returns a promise that the producer must wait for. */
  put(item: Item): Promise<void> | undefined {
    if (this.#end) return undefined;
    this.#items.push(item);
    this.#wakeConsumer?.();
    if (this.size < this.#capacity) return undefined;
    return new Promise((resolve) => (this.#wakeProducer = resolve));
  }

  close(): void {
    this.#end ??= { failed: false };
    this.#wakeConsumer?.();
  }

  fail(reason: unknown): void {
    this.#end ??= { failed: true, reason };
    this.#wakeConsumer?.();
  }

  /** Fails at once, dropping what is queued. */
  discard(reason: unknown): void {
    this.#items = [];
    this.#taken = 0;
    this.fail(reason);
    this.#wakeProducer?.();
  }

  /** The next item, which stays in the queue. There must be one. */
  peek(): Item {
    return this.#items[this.#taken];
  }

  /** Takes the next item. There must be one. */
  shift(): Item {
    const item = this.#items[this.#taken];
    this.#items[this.#taken++] = undefined as Item;
    if (this.#taken * 2 >= this.#items.length) {
      this.#items = this.#items.slice(this.#taken);
      this.#taken = 0;
      this.#wakeProducer?.();
      this.#wakeProducer = undefined;
    }
    return item;
  }

  async next(): Promise<IteratorResult<Item>> {
    while (this.size === 0) {
      if (this.#end?.failed) throw this.#end.reason;
      if (this.#end) return { done: true, value: undefined };
      await new Promise<void>((resolve) => (this.#wakeConsumer = resolve));
      this.#wakeConsumer = undefined;
    }
    return { done: false, value: this.shift() };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}
