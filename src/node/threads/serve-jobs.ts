import { parentPort } from "node:worker_threads";
import { type ParseOptions, readWarc } from "../../codec/read.ts";
import { readSplit } from "../../codec/read-split.ts";
import { messageOf, type WarcError } from "../../io/errors.ts";
import { MiB } from "../../platform/bytes.ts";
import { openFile } from "../files/open-file.ts";
import type { Job, Report, Task } from "./jobs.ts";

/** Output is held until the task is done, so that a failed task can be run again, unless there is more than this. */
const HELD_LIMIT = 64 * MiB;

function roughSize(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (ArrayBuffer.isView(value)) return value.byteLength;
  return typeof value === "object" && value ? Object.values(value).reduce((sum, part) => sum + roughSize(part), 32) : 8;
}

/** Runs in a worker thread, and does the tasks that it is sent, one at a time. */
export function serveJobs(jobs: Record<string, Job<unknown, never>>): void {
  const send = (report: Report) => parentPort?.postMessage(report);
  let resume = () => {};

  async function run({ job, argument, name, path, range, skim }: Task): Promise<void> {
    let next: number | undefined;
    async function* read(options?: ParseOptions) {
      const source = await openFile(path);
      // Damage can reach across the edge of a range, so it is left to a single pass.
      if (range) next = yield* readSplit(source, { ...options, skim, range, recover: false });
      else yield* readWarc(source, { ...options, skim });
    }
    let values: unknown[] = [];
    let size = 0;
    try {
      for await (const value of jobs[job](read, argument as never, name, () => openFile(path))) {
        values.push(value);
        size += roughSize(value);
        if (size < HELD_LIMIT) continue;
        send({ values, done: false });
        [values, size] = [[], 0];
        await new Promise<void>((resolve) => (resume = resolve));
      }
      send({ values, done: true, next });
    } catch (error) {
      const { code, offset, reason = messageOf(error) } = Object(error) as WarcError;
      send({
        values: (error as Error)?.name === "DataCloneError" ? [] : values,
        done: true,
        failure: { message: reason, code, offset },
      });
    }
  }

  parentPort?.on("message", (task: Task | "more" | "halt") => {
    if (task === "more") return resume();
    if (task !== "halt") return run(task);
    parentPort?.postMessage("halted");
    // Nothing more may run here before the thread is ended.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  });
}
