import { fstatSync } from "node:fs";
import { type ReadOptions, readWarc } from "../codec/read.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { Damage } from "../codec/warc/recover.ts";
import { inFile, WarcError } from "../io/errors.ts";
import { identityOf } from "../node/files/archive-paths.ts";
import { failingInput, inputsAt } from "../node/threads/inputs.ts";
import { type Input, type Job, workerBeside } from "../node/threads/jobs.ts";
import { counted, type Outcome, runJob } from "../node/threads/parallel.ts";
import { UsageError, type Values, wholeNumber } from "./command.ts";
import type { INPUT_FLAGS } from "./input-names.ts";
import { inputNames } from "./input-names.ts";
import { JOBS } from "./jobs.ts";
import { isStdout } from "./output.ts";
import type { SELECTION_FLAGS } from "./rule-flags.ts";
import { countsCaptures } from "./rule-flags.ts";
import { complain, startProgress } from "./terminal.ts";

export const RANGE_FLAG = {
  range: { value: "START-END", help: "only the records that start in these bytes; END is exclusive" },
} as const;
export const SKIM_FLAG = {
  skim: { help: "inflate only the heads: much quicker, but damage inside a body goes unseen" },
} as const;
export const JOB_FLAGS = {
  ...RANGE_FLAG,
  jobs: { short: "j", value: "N", help: "threads; by default, one for each core on large inputs" },
} as const;

/**
 * The archives that the operands name. One that cannot be opened fails when it is read, so the others still are.
 * The output is not among those of a directory, so that a command can be run again.
 */
export async function resolveInputs(
  operands: string[],
  values: Values<typeof INPUT_FLAGS> & { output?: string },
): Promise<Input[]> {
  const { output } = values;
  const names = await inputNames(operands, values);
  if (!names.length) throw new UsageError('name at least one input: a file, a directory, a URL, or "-" for stdin');
  const written = isStdout(output) ? identityOf("-", fstatSync(1, { bigint: true })) : identityOf(output);
  const inputs: Input[] = [];
  for (const name of names) {
    const found =
      name === "-"
        ? [{ name, open: async () => process.stdin }]
        : await inputsAt(name, written).catch((error) => [failingInput(name, error)]);
    for (const input of found) inputs.push(input);
    if (!found.length)
      inputs.push(failingInput(name, new Error("there is no WARC, ARC or WACZ file in this directory")));
  }
  return inputs;
}

function parseRange(text: string | undefined, inputs: Input[]): ReadOptions["range"] {
  if (text === undefined) return undefined;
  const [, start, end] = /^(\d+)-(\d*)$/.exec(text) ?? [];
  if (!start || (end && Number(end) < Number(start)))
    throw new UsageError(`--range takes START-END in bytes, such as 0-1000000, not "${text}"`);
  if (inputs.length > 1 || inputs[0].name === "-") throw new UsageError("--range needs exactly one file or URL");
  return { start: Number(start), end: end ? Number(end) : undefined };
}

/** NaN if the size of any is unknown. */
export const totalSize = (inputs: Input[]) => inputs.reduce((sum, { size = Number.NaN }) => sum + size, 0);

function progressFor(inputs: Input[], range?: ReadOptions["range"]) {
  const total = totalSize(inputs);
  return startProgress((range ? Math.min(range.end ?? total, total) - (range.start ?? 0) : total) || undefined);
}

/** An error that says which input it is about. */
export function aboutInput({ name }: Input, error: unknown): unknown {
  if (error instanceof WarcError) return inFile(name, error);
  return error instanceof Error && !("path" in error)
    ? new Error(`${name}: ${error.message}`, { cause: error })
    : error;
}

function rethrow(error: unknown): never {
  throw error;
}

/** Names a failure, and lets the command go on. It then exits with 1. */
export function noteFailure(error: unknown, about?: string): void {
  complain(error, about);
  process.exitCode = 1;
}

/** Options for an archive that reads on after damage, and names each place once. */
export function namingDamage() {
  const named = new Set<string>();
  function onDamage({ error }: Damage): void {
    if (!named.has(error.message)) noteFailure(error);
    named.add(error.message);
  }
  return { recover: true, onDamage, named };
}

/** One damaged input among several must not keep the others from being read. */
export const goOnAmong = (inputs: Input[]) => (inputs.length > 1 ? noteFailure : rethrow);

/** The records of all inputs, in order, with a progress bar. An error names its input. */
export async function* recordsOf(
  inputs: Input[],
  optionsFor: (input: Input) => ReadOptions = () => ({}),
  onError: (error: unknown) => void = rethrow,
): AsyncGenerator<WarcRecord> {
  const progress = progressFor(inputs);
  try {
    for (const input of inputs) {
      try {
        yield* readWarc(counted(await input.open(), progress.advance), optionsFor(input));
      } catch (error) {
        onError(aboutInput(input, error));
      }
    }
  } finally {
    progress.stop();
  }
}

type Jobs = typeof JOBS;
type OutputOf<Name extends keyof Jobs> = ReturnType<Jobs[Name]> extends AsyncIterable<infer Out> ? Out : never;

/** Runs one of the command's jobs over the inputs, on as many threads as the flags allow, with a progress bar. */
export async function* outcomesOf<Name extends keyof Jobs>(
  name: Name,
  inputs: Input[],
  argument: Parameters<Jobs[Name]>[1],
  values: Values<typeof JOB_FLAGS & typeof SELECTION_FLAGS> & {
    wholeFiles?: boolean;
    skim?: boolean;
    onePass?: boolean;
    isHeavy?: boolean;
  },
): AsyncGenerator<Outcome<OutputOf<Name>>> {
  const range = parseRange(values.range, inputs);
  const jobs = wholeNumber("--jobs", values.jobs, 1);
  const worker = { entry: workerBeside(import.meta.url, "cli-worker"), name };
  const progress = progressFor(inputs, range);
  try {
    const job = JOBS[name] as Job<OutputOf<Name>, typeof argument>;
    yield* runJob(inputs, {
      job,
      worker,
      argument,
      jobs,
      range,
      wholeFiles: values.wholeFiles,
      skim: values.skim,
      onePass: values.onePass || countsCaptures(values),
      isLight: !values.isHeavy,
      hasLargeOutput: name === "content",
      onRead: progress.advance,
    });
  } finally {
    progress.stop();
  }
}

/** The values of a job. By default, its first error ends them. */
export async function* valuesOf<Out>(
  outcomes: AsyncIterable<Outcome<Out>>,
  onError: (error: unknown) => void = rethrow,
): AsyncGenerator<Out> {
  for await (const outcome of outcomes) {
    if (outcome.failed) onError(aboutInput(outcome.input, outcome.error));
    else yield outcome.value;
  }
}
