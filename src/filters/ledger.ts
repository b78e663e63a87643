import { isResponse } from "../captures/capture.ts";
import type { CaptureFacts } from "../captures/originals.ts";
import { factsOf } from "../captures/originals.ts";
import { Spool, type SpoolOptions } from "../io/bodies/spool.ts";
import { lineBatches } from "../io/sources/lines.ts";
import { MiB, utf8 } from "../platform/bytes.ts";
import type { Judged } from "./judge-records.ts";

/** What is noted of each record. */
export interface Entry extends Omit<Judged, "record" | "request"> {
  id: string;
  /** For a response, resource or revisit. */
  facts?: CaptureFacts;
}

const LEDGER_MEMORY = 4 * MiB;

/** The result for every record so far, in a spool, since originals can be told only once all revisits have been seen. */
export class Ledger {
  /** Whether anything was dropped that a revisit could need. */
  hasDrops = false;
  hasRevisits = false;
  hasEarlyParts = false;
  readonly #spool: Spool;

  constructor(options?: SpoolOptions) {
    this.#spool = new Spool(options, LEDGER_MEMORY);
  }

  async note({ record, request, ...result }: Judged): Promise<void> {
    const entry: Entry = { ...result, id: record.id };
    this.hasEarlyParts ||= result.earlyParts !== undefined;
    if (isResponse(record)) {
      entry.facts = await factsOf(record, request);
      this.hasDrops ||= !result.isKept;
      this.hasRevisits ||= record.type === "revisit";
    }
    await this.#spool.append(utf8(`${JSON.stringify(entry)}\n`));
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Entry> {
    for await (const lines of lineBatches(this.#spool.chunks(0, this.#spool.size)))
      for (const line of lines) yield JSON.parse(line);
  }

  release(): void {
    this.#spool.release();
  }
}
