import { pathToFileURL } from "node:url";
import type { WarcRecord } from "../../codec/record/record.ts";
import { inBatches } from "../../io/async/batches.ts";
import { inFile, WarcError } from "../../io/errors.ts";
import { inputsAt } from "./inputs.ts";
import { type Job, workerBeside } from "./jobs.ts";
import { runJob } from "./parallel.ts";

/** The default export of the module that `mapRecords` runs. `file` names the record's file. */
export type RecordMapper<Result> = (
  record: WarcRecord,
  file: string,
) => Result | undefined | Promise<Result | undefined>;

/** Options for `mapRecords`. */
export interface MapOptions {
  /** The number of threads. Default: one for each core, where there is enough input to gain by it. */
  jobs?: number;
}

export const mapJob: Job<unknown[], string> = async function* (read, module, file) {
  const map: RecordMapper<unknown> = (await import(module)).default;
  if (typeof map !== "function")
    throw new WarcError("invalid-argument", `${module} has no function as its default export`);
  async function* results() {
    for await (const record of read()) {
      const result = await map(record, file);
      record.release();
      if (result !== undefined) yield result;
    }
  }
  yield* inBatches(results(), 64);
};

/**
 * Calls the default export of `module` on every record of the files, directories or URLs, on all cores, and yields
 * what it returns, other than undefined, in the order of the records. Results must survive `structuredClone`.
 * After an error, some records are mapped again on this thread, so the function should have no side effects.
 *
 * ```ts
 * for await (const title of mapRecords("archives", new URL("title.js", import.meta.url))) console.log(title);
 * ```
 */
export async function* mapRecords<Result = unknown>(
  locations: string | string[],
  module: string | URL,
  options: MapOptions = {},
): AsyncGenerator<Result> {
  const inputs = (await Promise.all([locations].flat().map((one) => inputsAt(one)))).flat();
  const argument = /^[a-z]{2,}:/i.test(`${module}`) ? `${module}` : pathToFileURL(`${module}`).href;
  const worker = { entry: workerBeside(import.meta.url, "map-worker"), name: "map" };
  for await (const outcome of runJob(inputs, { job: mapJob, worker, argument, jobs: options.jobs })) {
    if (outcome.failed)
      throw outcome.error instanceof WarcError ? inFile(outcome.input.name, outcome.error) : outcome.error;
    yield* outcome.value as Result[];
  }
}
