import type { Worker } from "node:worker_threads";
import { Channel } from "../../io/async/channel.ts";
import { builtin } from "../../platform/builtins.ts";
import type { Report, Task } from "./jobs.ts";

/** Worker threads that take tasks in the order they are given. */
export class WorkerPool {
  readonly #workers: Worker[];
  readonly #idle: Worker[];
  readonly #running = new Set<Worker>();
  readonly #waiting: ((worker: Worker) => void)[] = [];
  readonly #unfinished = new Set<Channel<Report>>();
  #failure?: { reason: unknown };

  constructor(entry: URL, size: number) {
    // An import would load it for every program, also those that start no thread.
    const threads = builtin("worker_threads") as typeof import("node:worker_threads");
    this.#workers = Array.from({ length: size }, () => new threads.Worker(entry));
    this.#idle = [...this.#workers];
    const fail = (reason: unknown) => {
      this.#failure ??= { reason };
      for (const reports of this.#unfinished) reports.fail(reason);
    };
    for (const worker of this.#workers) {
      this.#running.add(worker.on("exit", () => this.#running.delete(worker)));
      worker.on("error", fail).on("exit", (code) => fail(new Error(`a worker thread ended with code ${code}`)));
    }
  }

  /** Queues a task at once. Its reports wait until they are iterated. */
  run(task: Task): AsyncIterable<Report> {
    const reports = new Channel<Report>();
    if (this.#failure) reports.fail(this.#failure.reason);
    this.#unfinished.add(reports);
    let assigned: Worker | undefined;
    const start = (worker: Worker) => {
      assigned = worker;
      const receive = (report: Report) => {
        reports.put(report);
        if (!report.done) return;
        reports.close();
        this.#unfinished.delete(reports);
        worker.off("message", receive);
        const next = this.#waiting.shift();
        if (next) next(worker);
        else this.#idle.push(worker);
      };
      worker.on("message", receive).postMessage(task);
    };
    const worker = this.#idle.pop();
    if (worker) start(worker);
    else this.#waiting.push(start);
    return (async function* () {
      for await (const report of reports) {
        if (!report.done) assigned?.postMessage("more");
        yield report;
      }
    })();
  }

  /** Node aborts the whole process if a thread is ended inside a call of `node:zlib`, as for Brotli, so each is first brought to a halt. */
  async close(): Promise<void> {
    const stop = async (worker: Worker) => {
      if (this.#running.has(worker)) {
        await new Promise<void>((halted) => {
          worker.on("exit", () => halted()).removeAllListeners("message");
          worker.on("message", (message) => message === "halted" && halted()).postMessage("halt");
        });
      }
      await worker.terminate();
    };
    await Promise.all(this.#workers.map(stop));
  }
}
