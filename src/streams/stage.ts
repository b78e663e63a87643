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
  const output = transform({ [Symbol.asyncIterator]: () => ({ next }) });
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
  joints.set(writable, (items, cancel) => {
    if (isStarted || inbox.size > 0) return false;
    [input, cancelInput] = [items, cancel];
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
