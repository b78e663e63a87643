/** The longest that long work holds its thread, in milliseconds. */
export const SLICE = 8;

/** Lets input and painting through. A timer would be slowed to one a second in a hidden tab. */
export function nextTask(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(0);
  }).finally(() => port1.close());
}

/** Cuts long work into slices: `if (pace.isDue) await pace.rest()`. */
export class Pace {
  readonly #signal?: AbortSignal;
  #deadline = performance.now() + SLICE;

  constructor(signal?: AbortSignal) {
    this.#signal = signal;
  }

  get isDue(): boolean {
    return performance.now() > this.#deadline;
  }

  async rest(): Promise<void> {
    await nextTask();
    this.#signal?.throwIfAborted();
    this.#deadline = performance.now() + SLICE;
  }
}
