import { Channel } from "./channel.ts";
import { WarcError } from "./errors.ts";
import { joints, toStream } from "./to-stream.ts";

/** What `pipeThrough` takes. */
export interface Stage<In, Out> {
  /** The stage's output. */
  readonly readable: ReadableStream<Out>;
  /** The stage's input. */
  readonly writable: WritableStream<In>;
}

/** Items that may wait in front of a stage. */
const INBOX = 4;

const joinedInputs = new WeakMap<object, () => object>();
const batchesBehind = new WeakMap<object, AsyncIterable<unknown[]>>();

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
  const inbox = new Channel<In>(INBOX);
  let input: AsyncIterator<In> = inbox;
  let cancelInput: ((reason: unknown) => void) | undefined;
  let isStarted = false;
  const next = () => {
    isStarted = true;
    return input.next();
  };
  const items = { [Symbol.asyncIterator]: () => ({ next }) };
  joinedInputs.set(items, () => input);
  const output = transform(items);
  if (!output?.[Symbol.asyncIterator]) {
    throw new WarcError("invalid-argument", "stage() takes an async generator function: async function* (items) {…}");
  }
  let upstream: WritableStreamDefaultController;
  const writable = new WritableStream<In>({
    start(controller) {
      upstream = controller;
    },
    write: (item) => inbox.put(item),
    close: () => inbox.close(),
    abort: (reason) => inbox.fail(reason),
  });
  joints.set(writable, (joined, cancel) => {
    if (isStarted || inbox.size > 0) return false;
    [input, cancelInput] = [joined, cancel];
    return true;
  });
  const readable = toStream(output, (reason) => {
    isStarted = true;
    cancelInput?.(reason);
    upstream.error(reason);
    inbox.discard(reason);
  });
  return { readable, writable };
}

/** A stage that turns each item into one other. */
export function mapStage<In, Out>(map: (item: In) => Out): Stage<In, Out> {
  return stage(async function* (items) {
    for await (const item of items) yield map(item);
  });
}

/** The items of some batches, one by one. A stage that is joined to them directly can take the batches instead. */
export function flatten<Item>(batches: AsyncIterable<Item[]>): AsyncIterable<Item> {
  const items = (async function* () {
    for await (const batch of batches) for (const item of batch) yield item;
  })();
  batchesBehind.set(items, batches);
  return items;
}

/** A stage's input in batches: those that `flatten` was given, or else of one item each. */
export async function* batchesOf<Item>(input: AsyncIterable<Item>): AsyncGenerator<Item[]> {
  const batches = batchesBehind.get(joinedInputs.get(input)?.() ?? input);
  if (batches) yield* batches as AsyncIterable<Item[]>;
  else for await (const item of input) yield [item];
}
