import { ignore } from "./iterate.ts";

/** Hands a stage its input without a stream in between. False if it has already started on its own input. */
type Joint<Item> = (items: AsyncIterator<Item>, cancel: (reason: unknown) => void) => boolean;

/** The inputs of the library's own stages. */
export const joints = new WeakMap<WritableStream, Joint<never>>();

/**
 * A stream that pulls from `items` only on demand. It queues nothing, so an error has nothing to throw away.
 * `onEnd` runs when the stream ends in any way.
 */
export function toStream<Item>(items: AsyncIterable<Item>, onEnd?: (reason: unknown) => void): ReadableStream<Item> {
  const iterator = items[Symbol.asyncIterator]();
  let isStarted = false;
  const cancel = (reason: unknown) => {
    isStarted = true;
    onEnd?.(reason);
    // Not awaited: a generator that waits for input returns only after that input.
    iterator.return?.().catch(ignore);
  };
  const pull = (controller: ReadableStreamDefaultController<Item>) => {
    isStarted = true;
    return iterator.next().then(
      (next) => {
        if (!next.done) return controller.enqueue(next.value);
        onEnd?.(undefined);
        controller.close();
      },
      (error) => {
        onEnd?.(error);
        throw error;
      },
    );
  };
  const stream = new ReadableStream<Item>({ pull, cancel }, { highWaterMark: 0 });

  // A pipe costs more for each item than parsing a small record does, so two of our own stages are joined directly.
  function pipeThrough<Out>(next: ReadableWritablePair<Out, Item>, options?: StreamPipeOptions): ReadableStream<Out> {
    const isFree = !isStarted && !options && !stream.locked && next?.writable?.locked === false;
    if (!isFree || !joints.get(next.writable)?.(iterator as AsyncIterator<never>, cancel)) {
      return ReadableStream.prototype.pipeThrough.call(stream, next, options) as ReadableStream<Out>;
    }
    stream.getReader();
    next.writable.getWriter().closed.catch(ignore);
    return next.readable;
  }
  return Object.defineProperty(stream, "pipeThrough", { value: pipeThrough, configurable: true, writable: true });
}
