import { Channel } from "../io/async/channel.ts";
import { Handover, stageInputs } from "../io/async/handover.ts";
import type { StreamEvents } from "../io/async/to-stream.ts";
import { toStream } from "../io/async/to-stream.ts";
import { WarcError } from "../io/errors.ts";

/** What `pipeThrough` takes. */
export interface Stage<In, Out> {
  /** The stage's output. */
  readonly readable: ReadableStream<Out>;
  /** The stage's input. */
  readonly writable: WritableStream<In>;
}

/** Items that may wait in front of a stage. */
const QUEUE_SIZE = 4;

/** What is written to a stage, as the async iterable that its generator reads. */
export class StageInput<Item> implements AsyncIterable<Item> {
  readonly queue = new Channel<Item | Handover<Item>>(QUEUE_SIZE);
  #handover?: Handover<Item>;

  /** The queue takes one reader at a time, and a stage may have several workers. */
  #reading?: Promise<IteratorResult<Item | Handover<Item>>>;

  readonly #next = () => this.#handover?.next(this.#nextQueued) ?? this.#nextQueued();

  readonly #nextQueued = async (): Promise<IteratorResult<Item>> => {
    if (this.#reading) return this.#reading.then(this.#next);
    this.#reading = this.queue.next();
    const result = await this.#reading;
    this.#reading = undefined;
    this.#handover = result.value instanceof Handover ? result.value : undefined;
    return this.#handover ? this.#next() : (result as IteratorResult<Item>);
  };

  [Symbol.asyncIterator](): AsyncIterator<Item> {
    return { next: this.#next };
  }

  /** The same items, in batches where the stage before made any. */
  async *batches(): AsyncGenerator<Item[]> {
    for await (const item of this.queue) {
      if (item instanceof Handover) yield* item.batches();
      else yield [item];
    }
  }
}

/** As `stage`, for the library's own stages that take batches, or need to know where they are piped. */
export function createStage<In, Out>(
  transform: (input: StageInput<In>) => AsyncIterable<Out>,
  onPipe?: StreamEvents["onPipe"],
): Stage<In, Out> {
  const input = new StageInput<In>();
  const output = transform(input);
  if (!output?.[Symbol.asyncIterator]) {
    throw new WarcError("invalid-argument", "stage() takes an async generator function: async function* (items) {…}");
  }
  const { queue } = input;
  let upstream: WritableStreamDefaultController;
  const writable = new WritableStream<In>({
    start(controller) {
      upstream = controller;
    },
    write: (item) => queue.put(item),
    close: () => queue.close(),
    abort: (reason) => queue.fail(reason),
  });
  stageInputs.add(writable);
  function onEnd(reason: unknown = new WarcError("closed", "the stage has ended, and takes no more input")) {
    upstream.error(reason);
    queue.discard(reason);
  }
  return { readable: toStream(output, { onEnd, onPipe }), writable };
}

/** A stage that turns each item into one other. It costs a third of the promises that a generator would. */
export function mapStage<In, Out>(map: (item: In) => Out | Promise<Out>): Stage<In, Out> {
  const toResult = (value: Out): IteratorResult<Out> => ({ done: false, value });
  const mapResult = (result: IteratorResult<In>) => {
    if (result.done) return result;
    const value = map(result.value);
    return value instanceof Promise ? value.then(toResult) : toResult(value);
  };
  return createStage((input: StageInput<In>) => {
    const items = input[Symbol.asyncIterator]();
    return { [Symbol.asyncIterator]: () => ({ next: () => items.next().then(mapResult) }) };
  });
}

/**
 * Makes a stage from an async generator function. Unlike a `TransformStream`, it holds back an error, its own or
 * one from upstream, until all that it yielded before has been read. Cancelling, or returning early, cancels upstream.
 *
 * ```ts
 * const responses = stage(async function* (records: AsyncIterable<WarcRecord>) {
 *   for await (const record of records) if (record.type === "response") yield record;
 * });
 * ```
 */
export function stage<In, Out>(transform: (input: AsyncIterable<In>) => AsyncIterable<Out>): Stage<In, Out> {
  return createStage(transform);
}
