import { Flattened } from "../io/async/batches.ts";
import { Channel } from "../io/async/channel.ts";
import { Handover } from "../io/async/handover.ts";

/** Items that may wait in front of a stage. */
const QUEUE_SIZE = 4;

/** The items in the batches that they were made in, or else one to a batch. */
async function* batchesOf<Item>({ items, iterator, close, fail }: Handover<Item>): AsyncGenerator<Item[]> {
  try {
    if (items instanceof Flattened) yield* items.batches;
    else for await (const item of { [Symbol.asyncIterator]: () => iterator }) yield [item];
  } catch (error) {
    fail(error);
  }
  close();
}

/** What is written to a stage, as the async iterable that its generator reads. */
export class StageInput<Item> implements AsyncIterable<Item> {
  readonly queue = new Channel<Item | Handover<Item>>(QUEUE_SIZE);
  #handover?: Handover<Item>;

  /** The queue takes one reader at a time, and a stage may have several workers. */
  #reading?: Promise<IteratorResult<Item | Handover<Item>>>;

  readonly #next = (): Promise<IteratorResult<Item>> => {
    const handover = this.#handover;
    if (!handover) return this.#nextQueued();
    return handover.iterator.next().then((result) => {
      if (!result.done) return result;
      handover.close();
      return this.#nextQueued();
    }, handover.fail);
  };

  async #nextQueued(): Promise<IteratorResult<Item>> {
    if (this.#reading) return this.#reading.then(this.#next);
    this.#reading = this.queue.next();
    const result = await this.#reading;
    this.#reading = undefined;
    this.#handover = result.value instanceof Handover ? result.value : undefined;
    return this.#handover ? this.#next() : (result as IteratorResult<Item>);
  }

  [Symbol.asyncIterator](): AsyncIterator<Item> {
    return { next: this.#next };
  }

  /** The same items, in batches where the stage before made any. */
  async *batches(): AsyncGenerator<Item[]> {
    for await (const item of this.queue) {
      if (item instanceof Handover) yield* batchesOf(item);
      else yield [item];
    }
  }
}
