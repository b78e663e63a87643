import { WarcError } from "../errors.ts";

/** Work in the background that closing must wait for, and whose failure must not pass unseen. */
export class Tasks {
  readonly #running = new Map<Promise<unknown>, (reason: unknown) => void>();
  #failure?: { reason: unknown };
  /** Failures of one task alone, that nobody has been told of yet. */
  readonly #untold = new Set<unknown>();
  #closed = false;

  /** Starts a task. `hurry` is called when it must finish at once. */
  run(task: () => Promise<unknown>, hurry: (reason: unknown) => void): void {
    this.throwIfFailed();
    if (this.#closed) throw new WarcError("closed", "the archive is closed");
    const running: Promise<unknown> = task()
      .catch((reason) => this.fail(reason))
      .then(() => this.#running.delete(running));
    this.#running.set(running, hurry);
  }

  /** Refuses new tasks, and hurries the running ones when `signal` aborts. */
  close(signal?: AbortSignal): void {
    this.#closed = true;
    const hurry = () => {
      for (const one of this.#running.values()) one(signal?.reason);
    };
    if (signal?.aborted) hurry();
    signal?.addEventListener("abort", hurry);
    this.settled().then(() => signal?.removeEventListener("abort", hurry));
  }

  async settled(): Promise<void> {
    await Promise.all(this.#running.keys());
  }

  get hasFailed(): boolean {
    return this.#failure !== undefined;
  }

  fail(reason: unknown): void {
    this.#failure ??= { reason };
  }

  noteUntold(reason: unknown): void {
    this.#untold.add(reason);
  }

  noteTold(reason: unknown): void {
    this.#untold.delete(reason);
  }

  /** For closing, which is the last chance to tell. */
  throwIfAnyLost(): void {
    this.throwIfFailed();
    for (const reason of this.#untold) throw reason;
  }

  throwIfFailed(): void {
    if (this.#failure) throw this.#failure.reason;
  }
}
