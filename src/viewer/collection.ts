import { JobRunner } from "./job-runner.ts";
import { RowStore } from "./rows/store.ts";
import { messageOf } from "./worker/job.ts";
import type { Loss, ScanUpdate } from "./worker/scan.ts";
import type { Input } from "./worker/sources.ts";

/** More losses than this are counted, but not listed. */
const LISTED_LOSSES = 500;

/** The scan has a worker to itself, so that a record opens without waiting for it. */
const startWorkers = () => ({ scanner: new JobRunner(), reader: new JobRunner() });
/** The first ones start while files are still being chosen. */
let ready: ReturnType<typeof startWorkers> | undefined = startWorkers();

/** The files that are open, and what the scan has found in them so far. */
export class Collection {
  readonly inputs: Input[];
  readonly size: number;
  readonly store = new RowStore();
  readonly reader: JobRunner;
  readonly losses = { listed: [] as Loss[], ranges: 0, bytes: 0, files: 0 };
  state: "scanning" | "cancelled" | "done" = "scanning";
  bytesRead = 0;
  readonly #scan = new AbortController();

  constructor(inputs: Input[], onChange: () => void) {
    const { scanner, reader } = ready ?? startWorkers();
    ready = undefined;
    this.inputs = inputs;
    this.size = inputs.reduce((sum, { size }) => sum + size, 0);
    this.reader = reader;
    const { signal } = this.#scan;
    scanner
      .runLast("scan", inputs, signal, (update) => {
        this.#take(update);
        onChange();
      })
      .catch((error) => signal.aborted || this.#lose({ file: "The scan", reason: messageOf(error) }))
      .then(() => {
        this.state = signal.aborted ? "cancelled" : "done";
        onChange();
      });
  }

  cancel(): void {
    this.#scan.abort();
  }

  close(): void {
    this.cancel();
    this.reader.close();
  }

  #take({ rows, pairs, losses, bytesRead }: ScanUpdate): void {
    if (rows) this.store.append(rows.archive, rows.batch);
    for (const pair of pairs) this.store.pair(pair);
    for (const loss of losses) this.#lose(loss);
    this.bytesRead = bytesRead;
  }

  #lose(loss: Loss): void {
    const { losses } = this;
    losses[loss.range ? "ranges" : "files"]++;
    losses.bytes += loss.range?.length ?? 0;
    if (losses.listed.length < LISTED_LOSSES || !loss.range) losses.listed.push(loss);
  }
}
