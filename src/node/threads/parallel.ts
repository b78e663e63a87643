import { type ParseOptions, type ReadOptions, readFrom, readWarc } from "../../codec/read.ts";
import { checkSplittable } from "../../codec/read-split.ts";
import { WarcError, type WarcErrorCode } from "../../io/errors.ts";
import { openSource, type RandomAccess, type Source } from "../../io/sources/source.ts";
import { MiB } from "../../platform/bytes.ts";
import { coreCount, takeCores } from "../../platform/threads/cores.ts";
import { openFile } from "../files/open-file.ts";
import type { Input, Job, Report, Task } from "./jobs.ts";
import { WorkerPool } from "./worker-pool.ts";

export interface Plan<Out, Argument> {
  job: Job<Out, Argument>;
  /** The worker file that serves the job, and its name there. */
  worker: { entry: URL; name: string };
  argument: Argument;
  /** Threads. Default: one for each core. */
  jobs?: number;
  range?: ReadOptions["range"];
  skim?: boolean;
  /** Inflating is most of its work, so that one pass with a helper already fills two cores. */
  isLight?: boolean;
  /** Its output is about as large as its input, so parts are small, since that of several waits in memory. */
  hasLargeOutput?: boolean;
  /** Its first output must come at once, as for `head`. */
  onePass?: boolean;
  /** The job must see each file's records together. */
  wholeFiles?: boolean;
  /** Is told how many more bytes of input have been read. */
  onRead?: (bytes: number) => void;
}

/** What a job gave for an input, or the error that ended it there. */
export type Outcome<Out> =
  { input: Input; value: Out; failed?: false } | { input: Input; error: unknown; failed: true };

/** A file, or a range of one, for a thread. */
interface Part {
  input: Input;
  range?: Task["range"];
  reports?: AsyncIterable<Report>;
}

/** With less input than this, starting threads costs more than it saves. */
const WORTH_THREADS = { asked: 2 * MiB, unasked: 32 * MiB };
/** Parts are large, because V8 throws away optimized code with each reader that ends. */
const SPLIT_SIZE = { least: MiB, most: 64 * MiB, withLargeOutput: 8 * MiB };

/** The source, with its first pass counted. */
export function counted(source: Source, onRead?: (bytes: number) => void): Source {
  if (!onRead) return source;
  const { chunks, access } = openSource(source);
  let reached = 0;
  async function* counting(from: AsyncIterable<Uint8Array>, start: number) {
    let at = start;
    for await (const chunk of from) {
      at += chunk.length;
      if (at > reached) onRead?.(at - Math.max(reached, at - chunk.length));
      reached = Math.max(reached, at);
      yield chunk;
    }
  }
  if (!access) return counting(chunks, 0);
  return Object.create(access, {
    chunks: { value: (start: number, end?: number) => counting(access.chunks(start, end), start) },
  });
}

async function* runHere<Out, Argument>(
  input: Input,
  plan: Plan<Out, Argument>,
  offset = 0,
): AsyncGenerator<Outcome<Out>> {
  try {
    const source = counted(await input.open(), plan.onRead);
    const read = (given?: ParseOptions) => {
      const options = { ...given, skim: plan.skim };
      return offset
        ? readFrom(source as RandomAccess, offset, options)
        : readWarc(source, { ...options, range: plan.range });
    };
    for await (const value of plan.job(read, plan.argument, input.name, input.open)) yield { input, value };
  } catch (error) {
    yield { input, error, failed: true };
  }
}

async function rangesOf({ path, size = 0 }: Input, splitSize: number): Promise<Task["range"][]> {
  const count = Math.round(size / splitSize);
  const splits =
    count > 1 &&
    (await openFile(path as string)
      .then(checkSplittable)
      .then(
        () => true,
        () => false,
      ));
  const edge = (index: number) => Math.round((size * index) / count);
  return splits
    ? Array.from({ length: count }, (_, index) => ({ start: edge(index), end: edge(index + 1) }))
    : [undefined];
}

function revive({ message, code, offset }: NonNullable<Report["failure"]>): Error {
  return code && code === code.toLowerCase()
    ? new WarcError(code as WarcErrorCode, message, { offset })
    : Object.assign(new Error(message), { code });
}

/** Runs a job over files and parts of files on several threads. The outcomes are those of one pass, in its order. */
export async function* runJob<Out, Argument>(inputs: Input[], plan: Plan<Out, Argument>): AsyncGenerator<Outcome<Out>> {
  const total = inputs.reduce((sum, { path, size = 0 }) => sum + (path ? size : 0), 0);
  const threads = plan.jobs ?? coreCount();
  const isOnePass = plan.onePass || (plan.isLight && !plan.jobs && threads <= 2);
  const tasks: Part[] = [];
  if (threads > 1 && !plan.range && !isOnePass && total >= WORTH_THREADS[plan.jobs ? "asked" : "unasked"]) {
    const splitSize = plan.wholeFiles
      ? Infinity
      : Math.min(
          Math.max(total / threads / 3, SPLIT_SIZE.least),
          SPLIT_SIZE[plan.hasLargeOutput ? "withLargeOutput" : "most"],
        );
    for (const input of inputs) {
      for (const range of input.path ? await rangesOf(input, splitSize) : [undefined]) tasks.push({ input, range });
    }
  }
  // Helpers get the cores that are neither this job's threads nor beyond the number asked for.
  const giveBack = takeCores(tasks.length < 2 ? Math.max(coreCount() - threads, 0) : coreCount());
  try {
    if (tasks.length > 1) yield* runOnThreads(tasks, threads, plan);
    else for (const input of inputs) yield* runHere(input, plan);
  } finally {
    giveBack();
  }
}

async function* runOnThreads<Out, Argument>(
  tasks: Part[],
  threads: number,
  plan: Plan<Out, Argument>,
): AsyncGenerator<Outcome<Out>> {
  const pool = new WorkerPool(plan.worker.entry, Math.min(threads, tasks.length));
  /** The file whose remaining tasks no longer count, and in the file at hand, where the unread records start. */
  let finished: Input | undefined;
  let next = 0;
  try {
    for (const [index, task] of tasks.entries()) {
      for (const later of tasks.slice(index, index + threads * 4)) {
        const { path, name } = later.input;
        if (path && later.input !== finished)
          later.reports ??= pool.run({
            job: plan.worker.name,
            argument: plan.argument,
            name,
            path,
            range: later.range,
            skim: plan.skim,
          });
      }
      const { input, range, reports = [] } = task;
      if (!input.path) yield* runHere(input, plan);
      if (!range?.start) next = 0;
      let delivered = false;
      for await (const report of reports) {
        if (input === finished) continue;
        if (report.failure) finished = input;
        // One pass gives the exact error, or recovers from it.
        if (report.failure && !delivered) yield* runHere(input, plan, next);
        else {
          for (const value of report.values) yield { input, value: value as Out };
          if (report.failure) yield { input, error: revive(report.failure), failed: true };
          delivered = true;
          next = report.next ?? next;
        }
      }
      if (input.path && input !== finished) plan.onRead?.((range?.end ?? input.size ?? 0) - (range?.start ?? 0));
      task.reports = undefined;
    }
  } finally {
    await pool.close();
  }
}
