/** The writable sides of the library's own stages, which accept a `Handover`. */
export const stageInputs = new WeakSet<WritableStream>();

/**
 * Sent through a pipe in place of all the items, which the next stage then takes straight from their iterator: a pipe
 * costs more for each item than parsing a small record does. The pipe itself stays, so that order, errors, cancelling
 * and locks are those of the Streams standard.
 */
export class Handover<Item> {
  readonly items: AsyncIterable<Item>;
  readonly iterator: AsyncIterator<Item>;
  /** These two end the stream that the items would have come through. */
  readonly close: () => void;
  readonly fail: (error: unknown) => never;

  constructor(
    items: AsyncIterable<Item>,
    iterator: AsyncIterator<Item>,
    close: () => void,
    fail: (error: unknown) => never,
  ) {
    this.items = items;
    this.iterator = iterator;
    this.close = close;
    this.fail = fail;
  }
}
