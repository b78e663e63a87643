import { utf8 } from "../../platform/bytes.ts";

const BATCH = 1000;

/** URLs in order. They are kept as bytes, since the garbage collector would double the memory that strings take. */
export class UrlList implements Iterable<string> {
  size = 0;
  readonly #packed: Uint8Array[] = [];
  #latest: string[] = [];

  add(url: string): void {
    this.size++;
    if (this.#latest.push(url) < BATCH) return;
    this.#packed.push(utf8(JSON.stringify(this.#latest)));
    this.#latest = [];
  }

  /** Gives each URL once, and lets go of it. */
  *[Symbol.iterator](): Generator<string> {
    for (let batch = this.#packed.shift(); batch; batch = this.#packed.shift())
      yield* JSON.parse(new TextDecoder().decode(batch));
    yield* this.#latest.splice(0);
  }
}
