import { JobRunner } from "./job-runner.ts";
import { unpackCaptures } from "./rows/capture-rows.ts";
import { RowStore } from "./rows/store.ts";
import { messageOf } from "./worker/job.ts";
import type { Loss, PassUpdate } from "./worker/pass.ts";
import type { Input } from "./worker/sources.ts";

/** More losses than this in one file are counted, but not listed. */
const LISTED_LOSSES = 500;

/** In milliseconds. What takes longer to open shares the cores after all. */
const LONGEST_PAUSE = 60;

export type Phase = "scanning" | "checking" | "cancelled" | "done";

/** A file that is open, and how far the work on it has come. */
export class OpenFile {
  readonly input: Input;
  phase: Phase = "scanning";
  /** Whether all that can be read of it is listed. */
  isListed = false;
  /** In the phase at hand. */
  bytesRead = 0;
  records = 0;
  /** Why it is no archive. */
  refusal?: string;
  readonly losses = { listed: [] as Loss[], ranges: 0, bytes: 0, unfinished: 0 };
  readonly stop = new AbortController();
  /** The check meets again what the listing met. */
  readonly #seen = new Set<string>();

  constructor(input: Input) {
    this.input = input;
  }

  lose(loss: Loss): void {
    const { losses } = this;
    const place = `${loss.archive.key} ${loss.range?.offset}`;
    if (this.#seen.has(place)) return;
    this.#seen.add(place);
    losses[loss.range ? "ranges" : "unfinished"]++;
    losses.bytes += loss.range?.length ?? 0;
    if (losses.listed.length < LISTED_LOSSES || !loss.range) losses.listed.push(loss);
  }
}

/** The files that are open, as one archive. Each is listed by skimming, and once all are, checked. */
export class Collection {
  readonly files: OpenFile[] = [];
  readonly store = new RowStore();
  /** Opening a record has a worker to itself, so that it waits for nothing. */
  readonly reader = new JobRunner();
  readonly #onChange: () => void;
  /** The first one starts while files are still being chosen. */
  #spare?: JobRunner = new JobRunner();
  readonly #running = new Map<Phase, JobRunner>();
  #nextId = 0;
  /** How many calls of `first` are at work. */
  #urgent = 0;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get phase(): Phase {
    return (
      (["scanning", "checking", "cancelled"] as const).find((one) => this.files.some(({ phase }) => phase === one)) ??
      "done"
    );
  }

  /** Whether all that can be read of every file is listed. */
  get isListed(): boolean {
    return this.files.every((file) => file.isListed || file.refusal);
  }

  add(inputs: Omit<Input, "id">[]): void {
    const taken = new Set(this.files.map(({ input }) => input.name));
    for (const input of inputs) {
      // A browser does not say which folder a file is from.
      let { name } = input;
      for (let count = 2; taken.has(name); count++) name = `${input.name} (${count})`;
      taken.add(name);
      this.files.push(new OpenFile({ ...input, name, id: `${this.#nextId++}` }));
    }
    this.#work("scanning");
  }

  remove(file: OpenFile): void {
    file.stop.abort();
    this.files.splice(this.files.indexOf(file), 1);
    this.store.closed.add(file.input.id);
  }

  /** Gives what the user is waiting for the cores that listing and checking use. */
  async first<Result>(work: () => Promise<Result>): Promise<Result> {
    const pause = (time: number) => {
      for (const runner of this.#running.values()) runner.pause(time);
    };
    pause(LONGEST_PAUSE);
    this.#urgent++;
    return work().finally(() => --this.#urgent || pause(0));
  }

  cancel(): void {
    for (const file of this.files.filter(({ phase }) => phase !== "done")) {
      file.phase = "cancelled";
      file.stop.abort();
    }
    this.#onChange();
  }

  close(): void {
    this.reader.close();
    this.#spare?.close();
  }

  /** Takes the files through one phase in turn, in a worker that ends afterwards, which frees its memory. */
  async #work(phase: "scanning" | "checking"): Promise<void> {
    const next = () => this.files.find((file) => file.phase === phase);
    if (this.#running.has(phase) || !next()) return;
    const runner = this.#spare ?? new JobRunner();
    this.#running.set(phase, runner);
    this.#spare = undefined;
    for (let file = next(); file; file = next()) {
      const { input, stop } = file;
      try {
        await (phase === "scanning" ? this.#scan(file, runner) : this.#check(file, runner));
      } catch (error) {
        if (!stop.signal.aborted) file.lose({ archive: { key: input.id, name: input.name }, reason: messageOf(error) });
      }
      if (!stop.signal.aborted) {
        file.isListed ||= !file.losses.unfinished;
        file.phase = phase === "scanning" && file.records && file.isListed ? "checking" : "done";
        file.bytesRead = 0;
      }
      this.#onChange();
    }
    runner.close();
    this.#running.delete(phase);
    if (phase === "scanning") this.#work("checking");
  }

  async #scan(file: OpenFile, runner: JobRunner): Promise<void> {
    const first = this.store.count;
    file.refusal = await runner.run("scan", file.input, file.stop.signal, (update) => {
      if (update.rows) this.store.append(update.rows.archive, update.rows.batch);
      for (const capture of unpackCaptures(update.captures)) this.store.join(capture, first);
      file.records = this.store.count - first;
      this.#take(file, update);
    });
  }

  #check(file: OpenFile, runner: JobRunner): Promise<void> {
    return runner.run("check", file.input, file.stop.signal, (update) => {
      for (const { archive, range } of update.losses) if (range) this.store.markDamaged(archive.key, range);
      this.#take(file, update);
    });
  }

  #take(file: OpenFile, { losses, bytesRead }: PassUpdate): void {
    for (const loss of losses) file.lose(loss);
    file.bytesRead = bytesRead;
    this.#onChange();
  }
}
