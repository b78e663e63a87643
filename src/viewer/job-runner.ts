import type { JobContext } from "./worker/job.ts";
import type { FromWorker, Jobs, ToWorker } from "./worker/main.ts";

/** The worker's bundle, put in by the build. */
declare const WORKER_SCRIPT: string;

type InputOf<Job extends keyof Jobs> = Parameters<Jobs[Job]>[0];
type ResultOf<Job extends keyof Jobs> = Awaited<ReturnType<Jobs[Job]>>;
type UpdateOf<Job extends keyof Jobs> = Parameters<Jobs[Job]>[1] extends JobContext<infer Update> ? Update : never;

interface Call {
  resolve(result: unknown): void;
  reject(reason: unknown): void;
  onUpdate?(update: unknown): void;
}

// A page opened from disk can start a worker only from a blob.
const workerUrl = URL.createObjectURL(new Blob([WORKER_SCRIPT], { type: "text/javascript" }));
const parsed = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));

/** Runs jobs in a worker of its own. */
export class JobRunner {
  readonly #worker = new Worker(workerUrl);
  readonly #calls = new Map<number, Call>();
  #nextId = 0;

  constructor() {
    this.#worker.onmessage = ({ data }) => this.#receive(data);
    this.#worker.onerror = ({ message }) => {
      for (const call of this.#calls.values()) call.reject(new Error(message || "the worker could not start"));
    };
  }

  run<Job extends keyof Jobs>(
    job: Job,
    input: InputOf<Job>,
    signal: AbortSignal,
    onUpdate?: (update: UpdateOf<Job>) => void,
  ): Promise<ResultOf<Job>> {
    const id = this.#nextId++;
    const abort = () => {
      this.#send({ abort: id });
      this.#calls.get(id)?.reject(signal.reason);
    };
    return new Promise<ResultOf<Job>>((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener("abort", abort);
      this.#calls.set(id, { resolve, reject, onUpdate });
      this.#send({ id, job, input });
    }).finally(() => {
      this.#calls.delete(id);
      signal.removeEventListener("abort", abort);
    });
  }

  /** For a long job. The worker ends with it, which stops it at once when aborted and frees all its memory. */
  runLast: JobRunner["run"] = (...call) => this.run(...call).finally(() => this.close());

  /** Holds up its passes through a file for that many milliseconds. */
  pause(time: number): void {
    this.#send({ pause: time });
  }

  close(): void {
    this.#worker.terminate();
  }

  #send(message: ToWorker): void {
    this.#worker.postMessage(message);
  }

  async #receive(message: FromWorker): Promise<void> {
    if ("codec" in message) {
      await parsed;
      const { codec } = message;
      return this.#send({ codec, script: document.getElementById(`${codec}-codec`)?.textContent ?? "" });
    }
    const call = this.#calls.get(message.id);
    if ("update" in message) call?.onUpdate?.(message.update);
    else if ("error" in message) call?.reject(new Error(message.error));
    else call?.resolve(message.result);
  }
}
