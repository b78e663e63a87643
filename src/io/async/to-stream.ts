import { Handover, stageInputs } from "./handover.ts";
import { ignore } from "./iterate.ts";

/** What the maker of a stream wants to be told. */
export interface StreamEvents {
  /** The stream has ended in any way. */
  onEnd?(reason: unknown): void;
  /** It is about to be piped there. */
  onPipe?(destination: WritableStream): void;
}

/** A stream that pulls from `items` only on demand. It queues nothing, so an error has nothing to throw away. */
export function toStream<Item>(items: AsyncIterable<Item>, { onEnd, onPipe }: StreamEvents = {}): ReadableStream<Item> {
  const iterator = items[Symbol.asyncIterator]();
  let controller: ReadableStreamDefaultController<Item>;
  let state: "new" | "hand-over" | "started" | "ended" = "new";

  function end(reason: unknown): boolean {
    if (state === "ended") return false;
    state = "ended";
    onEnd?.(reason);
    return true;
  }
  function close(): void {
    if (end(undefined)) controller.close();
  }
  function fail(error: unknown): never {
    if (end(error)) controller.error(error);
    throw error;
  }

  const stream = new ReadableStream<Item>(
    {
      start(given) {
        controller = given;
      },
      pull() {
        const handsOver = state === "hand-over";
        state = "started";
        if (!handsOver)
          return iterator.next().then((next) => (next.done ? close() : controller.enqueue(next.value)), fail);
        controller.enqueue(new Handover(items, iterator, close, fail) as Item);
        // While this is pending, the stream does not pull again.
        return new Promise<void>(ignore);
      },
      cancel(reason) {
        end(reason);
        // Not awaited: a generator that waits for input returns only after that input.
        iterator.return?.().catch(ignore);
      },
    },
    { highWaterMark: 0 },
  );

  const standard = ReadableStream.prototype;
  const pipeThrough: typeof stream.pipeThrough = (next, options) => {
    onPipe?.(next?.writable);
    // With options, a pipe can end and leave the stream to another reader, who must get items.
    const isPlainPipe = !options && !stream.locked && stageInputs.has(next?.writable) && !next.writable.locked;
    if (state === "new" && isPlainPipe) state = "hand-over";
    return standard.pipeThrough.call(stream, next, options) as typeof next.readable;
  };
  const pipeTo: typeof stream.pipeTo = (destination, options) => {
    onPipe?.(destination);
    return standard.pipeTo.call(stream, destination, options);
  };
  const method = (value: unknown) => ({ value, configurable: true, writable: true });
  return Object.defineProperties(stream, { pipeThrough: method(pipeThrough), pipeTo: method(pipeTo) });
}
