import { ignore } from "./iterate.ts";

/** Runs the tasks that share a key one after another, in the order they were given. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  take<Result>(key: string, task: () => Promise<Result>): Promise<Result> {
    const result = this.#last.get(key)?.then(task) ?? task();
    const done: Promise<unknown> = result
      .then(ignore, ignore)
      .then(() => this.#last.get(key) === done && this.#last.delete(key));
    this.#last.set(key, done);
    return result;
  }
}
