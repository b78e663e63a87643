import { readRecordAt } from "../codec/read-at.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { notReadMessage } from "../content/reading.ts";
import { ignore } from "../io/async/iterate.ts";
import { isSourceFailure, plural, WarcError } from "../io/errors.ts";
import type { Input } from "../node/threads/jobs.ts";
import { lazy } from "../platform/lazy.ts";
import type { Values } from "./command.ts";
import { asUsageError } from "./command.ts";
import type { ContentOutcome, ContentTask } from "./content-job.ts";
import { outcomeFor, readerFor } from "./content-job.ts";
import { goOnAmong, JOB_FLAGS, noteFailure, outcomesOf, resolveInputs, valuesOf } from "./input.ts";
import { archiveOf } from "./input-archive.ts";
import { INPUT_FLAGS } from "./input-names.ts";
import { checkedRules } from "./read-kept.ts";
import { SELECTION_FLAGS } from "./rule-flags.ts";

export const CONTENT_FLAGS = { ...INPUT_FLAGS, ...JOB_FLAGS, ...SELECTION_FLAGS } as const;

/** Runs a task on every body of the inputs, in order and with revisits resolved. What cannot be read is named. */
export class ContentRun<Out> implements AsyncIterable<Out> {
  count = 0;
  /** The captures that were passed over, and whose status was not 2xx. */
  #otherStatuses = 0;
  readonly #inputs: Input[];
  readonly #task: ContentTask;
  readonly #values: Values<typeof CONTENT_FLAGS>;
  /** Finding an original means indexing, which is not worth downloading every input for. */
  readonly #archive = lazy(() =>
    archiveOf(
      this.#inputs.filter(({ size }) => size !== undefined),
      { recover: true, onDamage: ignore },
    ),
  );

  private constructor(inputs: Input[], task: ContentTask, values: Values<typeof CONTENT_FLAGS>) {
    this.#inputs = inputs;
    this.#task = task;
    this.#values = values;
  }

  static async start<Out>(
    operands: string[],
    values: Values<typeof CONTENT_FLAGS>,
    given: ContentTask,
  ): Promise<ContentRun<Out>> {
    const task = { ...given, rules: await checkedRules(values) };
    const inputs = await resolveInputs(operands, values);
    await readerFor(task).catch(asUsageError);
    return new ContentRun(inputs, task, values);
  }

  /** For the end of a command's last line. */
  get passedOver(): string {
    return this.#otherStatuses && !this.#values.status
      ? `; ${plural(this.#otherStatuses, "capture")} without a status of 2xx left out (see --status)`
      : "";
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Out> {
    const { name } = this.#task;
    const plan = { ...this.#values, onePass: name === "unpack", isHeavy: name === "text" };
    for await (const given of valuesOf(
      outcomesOf("content", this.#inputs, this.#task, plan),
      goOnAmong(this.#inputs),
    )) {
      const outcome = "unresolved" in given ? await this.#resolve(given.unresolved) : given;
      if (outcome && "unread" in outcome) noteFailure(outcome.unread);
      else if (outcome && "status" in outcome) this.#otherStatuses++;
      else if (outcome && "value" in outcome) {
        this.count++;
        yield outcome.value as Out;
      }
    }
  }

  async #resolve(bytes: Uint8Array): Promise<ContentOutcome | undefined> {
    const record = await readRecordAt(bytes, 0);
    let resolved: WarcRecord;
    try {
      resolved = await (await this.#archive()).resolve(record);
    } catch (error) {
      if (isSourceFailure(error)) throw error;
      const isMissing = (error as WarcError).code === "missing-original";
      const reason = isMissing
        ? new WarcError("missing-original", "it is a revisit, and no input that is a local file has its original")
        : (error as WarcError);
      return { unread: notReadMessage(reason, record) };
    }
    return outcomeFor(await readerFor(this.#task), resolved);
  }
}
