export function ignore(): void {}

/** Iterates a stream in every runtime. Leaving early cancels it at once, even while a read is pending. */
export function iterateStream<Item>(stream: ReadableStream<Item>): AsyncIterableIterator<Item> {
  const reader = stream.getReader();
  return {
    next: () => reader.read() as Promise<IteratorResult<Item>>,
    async return(reason) {
      await reader.cancel(reason).catch(ignore);
      return { done: true, value: undefined };
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

/** How long a source may be silent before it counts as idle. No result may depend on this, only the way to it. */
const STALL_MS = 20;

/** The promise's value, or undefined if it takes so long that the source must be idle. */
export async function unlessStalled<Value>(promise: Promise<Value>): Promise<Value | undefined> {
  let timer: Parameters<typeof clearTimeout>[0] | number;
  try {
    return await Promise.race([
      promise,
      new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), STALL_MS))),
    ]);
  } finally {
    clearTimeout(timer);
  }
}

/** Rejects as soon as `signal` aborts, whatever the promise does. */
export function unlessAborted<Value>(promise: Promise<Value>, signal?: AbortSignal): Promise<Value> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    if (signal.aborted) abort();
  });
}

/** Chunks that stop waiting when `signal` aborts, and that let go of their source even while a read is pending. */
export function abortable<Item>(chunks: AsyncIterable<Item>, signal?: AbortSignal): AsyncIterableIterator<Item> {
  let iterator: AsyncIterator<Item> | undefined;
  let waiting = false;
  const started = () => (iterator ??= chunks[Symbol.asyncIterator]());
  return {
    async next() {
      waiting = true;
      const next = await unlessAborted(started().next(), signal);
      waiting = false;
      return next;
    },
    async return() {
      const closing = started().return?.();
      closing?.catch(() => {});
      // A Node stream's iterator would wait for its next chunk first.
      (chunks as { destroy?(): void }).destroy?.();
      if (!waiting) await closing;
      return { done: true, value: undefined };
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

/** Items that end quietly where their source fails, so that the caller can finish its work before `throwFailure`. */
export function untilFailure<Item>(items: AsyncIterable<Item>): AsyncIterable<Item> & { throwFailure(): void } {
  let failure: { reason: unknown } | undefined;
  const end = (reason: unknown): IteratorResult<Item> => {
    failure = { reason };
    return { done: true, value: undefined };
  };
  return {
    [Symbol.asyncIterator]() {
      const iterator = items[Symbol.asyncIterator]();
      return { next: () => iterator.next().catch(end), return: iterator.return?.bind(iterator) };
    },
    throwFailure() {
      if (failure) throw failure.reason;
    },
  };
}

export async function collectAll<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** Resolves after that many milliseconds, or rejects as soon as `signal` aborts. */
export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  let timer: Parameters<typeof clearTimeout>[0] | number;
  await unlessAborted(new Promise((resolve) => (timer = setTimeout(resolve, milliseconds))), signal).finally(() =>
    clearTimeout(timer),
  );
}
