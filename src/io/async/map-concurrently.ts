import { ignore } from "./iterate.ts";

interface Task<Out> {
  weight: number;
  done: boolean;
  result?: Out;
  failure?: { reason: unknown };
}

/**
 * Runs `work` on items up to a total `weight` of 1 at once, and yields the results in order, in batches of what is ready.
 * A result never waits for more input, and an error comes after the results before it.
 */
export async function* mapConcurrently<In, Out>(
  items: AsyncIterable<In>,
  weight: (item: In) => number,
  work: (item: In) => Promise<Out>,
): AsyncGenerator<Out[]> {
  const tasks: Task<Out>[] = [];
  let load = 0;
  let fed = false;
  let stopped = false;
  let wakeFeeder = ignore;
  let wakeConsumer = ignore;

  const track = (promise: Promise<Out>, share = 0) => {
    const task: Task<Out> = { weight: share, done: false };
    load += share;
    const finish = (outcome: Partial<Task<Out>>) => {
      Object.assign(task, outcome).done = true;
      wakeConsumer();
    };
    tasks.push(task);
    promise.then(
      (result) => finish({ result }),
      (reason) => finish({ failure: { reason } }),
    );
  };
  const feed = async () => {
    for await (const item of items) {
      if (stopped) return;
      track(work(item), weight(item));
      while (load >= 1 && tasks.length && !stopped) await new Promise<void>((resolve) => (wakeFeeder = resolve));
      if (stopped) return;
    }
  };
  feed()
    .catch((reason) => track(Promise.reject(reason)))
    .finally(() => {
      fed = true;
      wakeConsumer();
    });

  try {
    while (!fed || tasks.length) {
      if (!tasks[0]?.done) {
        await new Promise<void>((resolve) => (wakeConsumer = resolve));
        continue;
      }
      if (tasks[0].failure) throw tasks[0].failure.reason;
      const ready: Out[] = [];
      while (tasks[0]?.done && !tasks[0].failure) {
        load -= tasks[0].weight;
        ready.push(tasks.shift()?.result as Out);
      }
      wakeFeeder();
      yield ready;
    }
  } finally {
    stopped = true;
    wakeFeeder();
  }
}
