import { Flattened } from "./batches.ts";

/** The writable sides of the library's own stages, which accept a `Handover`. */
export const stageInputs = new WeakSet<WritableStream>();

/**
 * Sent through a pipe in place of all the items, which the next stage then takes straight from their iterator: a pipe
 * costs more for each item than parsing a small record does. The pipe itself stays, so that order, errors, cancelling
 * and locks are those of the Streams standard.
 */
export class Handover<Item> {
  readonly #items: AsyncIterable<Item>;
  readonly #iterator: AsyncIterator<Item>;
  readonly #close: () => void;
  readonly #fail: (error: unknown) => never;

  /** `close` and `fail` end the stream that the items would have come through. */
  constructor(
    items: AsyncIterable<Item>,
    iterator: AsyncIterator<Item>,
    close: () => void,
    fail: (error: unknown) => never,
  ) {
    this.#items = items;
    this.#iterator = iterator;
    this.#close = close;
    this.#fail = fail;
  }

  /** The next item. After the last, the result is that of `atEnd`. */
  next(atEnd: () => Promise<IteratorResult<Item>>): Promise<IteratorResult<Item>> {
    return this.#iterator.next().then((result) => {
      if (!result.done) return result;
      this.#close();
      return atEnd();
    }, this.#fail);
  }

  /** All the items, in the batches that they were made in, or else one to a batch. */
  async *batches(): AsyncGenerator<Item[]> {
    try {
      if (this.#items instanceof Flattened) yield* this.#items.batches;
      else for await (const item of { [Symbol.asyncIterator]: () => this.#iterator }) yield [item];
    } catch (error) {
      this.#fail(error);
    }
    this.#close();
  }
}
