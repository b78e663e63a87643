import { lazy } from "../lazy.ts";
import type { Outcome, Task } from "./task.ts";

/** Milliseconds of tasks. With the caller's own work between them, that is about as long as a helper takes to start. */
const WORTH_A_THREAD = 10;

/**
 * When memory first moves to another thread, V8 throws away all its optimized code for typed arrays. Moving some before
 * there is any such code saves compiling it twice, which takes as long as reading 10 MB.
 */
const moveMemoryOnce = lazy(async () => {
  const memory = new ArrayBuffer(0);
  structuredClone(memory, { transfer: [memory] });
});

/** The tasks of one reader or writer. They are done at once, until there have been enough to ask for help. */
export class Workload {
  #mayAskForHelp: boolean;
  #spent = 0;
  #pool?: typeof import("./pool.ts");

  constructor(mayUseThreads: boolean) {
    this.#mayAskForHelp = mayUseThreads;
  }

  /** How many tasks to have in flight. */
  get width(): number {
    return this.#pool?.width() ?? 1;
  }

  /** `sendingTime`, in milliseconds, is what a helper would not spare this thread. */
  perform<Result extends Outcome>(task: Task<Result>, sendingTime = 0): Result | Promise<Result> {
    if (this.#pool && this.width > 1 && !task.staysHere) return this.#pool.run(task);
    if (!this.#mayAskForHelp) return task.here();
    if (this.#spent) moveMemoryOnce().catch(() => {});
    // Whole milliseconds even out over many tasks, and Node takes two to load `performance`.
    const start = Date.now();
    const result = task.here();
    this.#spent = Math.max(this.#spent + Date.now() - start - sendingTime, 0);
    if (this.#spent < WORTH_A_THREAD) return result;
    this.#mayAskForHelp = false;
    return import("./pool.ts").then(
      (pool) => {
        this.#pool = pool;
        return result;
      },
      // A page that has gone offline can still do without it.
      () => result,
    );
  }

  /** Lets the helpers' replies in, so that they get more work. */
  breathe(): Promise<void> | undefined {
    return this.width > 1 ? this.#pool?.turn() : undefined;
  }
}
