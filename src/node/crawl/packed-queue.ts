import { Channel } from "../../io/async/channel.ts";
import { utf8 } from "../../platform/bytes.ts";

const BATCH = 1000;

/** A queue of JSON values. Long ones are kept as bytes, since the garbage collector would double what objects take. */
export class PackedQueue<Item> implements Iterable<Item> {
  size = 0;
  /** The next items, the very next one last. */
  #oldest: Item[] = [];
  #packed?: Channel<Uint8Array>;
  #latest: Item[] = [];

  add(item: Item): void {
    this.size++;
    if (this.#latest.push(item) < BATCH) return;
    this.#packed ??= new Channel();
    this.#packed.put(utf8(JSON.stringify(this.#latest)));
    this.#latest = [];
  }

  /** The next item. There must be one. */
  take(): Item {
    if (!this.#oldest.length) {
      const items: Item[] = this.#packed?.size
        ? JSON.parse(new TextDecoder().decode(this.#packed.shift()))
        : this.#latest.splice(0);
      this.#oldest = items.reverse();
    }
    this.size--;
    return this.#oldest.pop() as Item;
  }

  /** Takes items until there are none. */
  *[Symbol.iterator](): Generator<Item> {
    while (this.size) yield this.take();
  }
}
