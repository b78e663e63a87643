import { stageInputs } from "../io/async/handover.ts";
import type { StreamEvents } from "../io/async/to-stream.ts";
import { toStream } from "../io/async/to-stream.ts";
import { WarcError } from "../io/errors.ts";
import { StageInput } from "./stage-input.ts";

/** What `pipeThrough` takes. */
export interface Stage<In, Out> {
  /** The stage's output. */
  readonly readable: ReadableStream<Out>;
  /** The stage's input. */
  readonly writable: WritableStream<In>;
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
