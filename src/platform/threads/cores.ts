// The one account of cores, for helper threads and for the threads of `--jobs`, so that together they fit the machine.

import { builtin } from "../builtins.ts";

/** A browser's worker leaves a core to its page, which would stutter without one. */
const OWN_THREADS = "WorkerGlobalScope" in globalThis ? 2 : 1;
let cores: number | undefined;
let isWorker: boolean | undefined;
let taken = 0;

export function coreCount(): number {
  cores ??= builtin("os")?.availableParallelism() ?? globalThis.navigator?.hardwareConcurrency ?? 1;
  return cores;
}

/** The cores that helpers may use. A worker of Node or Deno has none: whoever started it is using the cores already. */
export function spareCores(): number {
  isWorker ??= builtin("worker_threads")?.isMainThread === false;
  return isWorker ? 0 : Math.max(coreCount() - OWN_THREADS - taken, 0);
}

/** Keeps helpers off that many cores, until the function returned is called. */
export function takeCores(count: number): () => void {
  taken += count;
  return () => {
    taken -= count;
  };
}
