import { ignore } from "../io/async/iterate.ts";
import { readyToWrite } from "./encode.ts";
import type { WarcRecord } from "./record/record.ts";

/** Keeps writes in the order of their calls, while their bodies are read side by side. */
export class WriteOrder {
  /** Resolves when every call so far has queued its records, or has failed. */
  settled: Promise<unknown> = Promise.resolve();

  inTurn<Queued>(
    records: Iterable<WarcRecord>,
    queue: (whole: WarcRecord[]) => Queued | Promise<Queued>,
  ): Promise<Queued> {
    const ready = Promise.all(Array.from(records, readyToWrite));
    ready.catch(ignore);
    const queued = this.settled.then(() => ready).then(queue);
    this.settled = queued.catch(ignore);
    return queued;
  }
}
