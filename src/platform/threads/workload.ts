import type { Outcome, Task } from "./task.ts";

/** A helper takes about this many milliseconds to start, so less work than that is not worth one. */
const WORTH_A_THREAD = 25;

/** The tasks of one reader or writer. They are done at once, until there have been enough to ask for help. */
export class Workload {
  #spent: number;
  #pool?: typeof import("./pool.ts");

  constructor(mayUseThreads: boolean) {
    this.#spent = mayUseThreads ? 0 : -Infinity;
  }

  /** How many tasks to have in flight. */
  get width(): number {
    return this.#pool?.width() ?? 1;
  }

  perform<Result extends Outcome>(task: Task<Result>): Result | Promise<Result> {
    if (this.#pool && this.width > 1 && !task.staysHere) return this.#pool.run(task);
    const start = performance.now();
    const result = task.here();
    this.#spent += performance.now() - start;
    if (this.#spent < WORTH_A_THREAD) return result;
    this.#spent = -Infinity;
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
