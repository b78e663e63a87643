import { isResponse } from "../captures/capture.ts";
import type { CaptureFacts } from "../captures/originals.ts";
import { factsOf } from "../captures/originals.ts";
import { Spool, type SpoolOptions } from "../io/bodies/spool.ts";
import { lineBatches } from "../io/sources/lines.ts";
import { KiB, MiB, utf8 } from "../platform/bytes.ts";
import type { Judged } from "./judge-records.ts";

/** What is noted of each record. */
export interface Entry extends Omit<Judged, "record" | "request"> {
  id: string;
  /** For a response, resource or revisit. */
  facts?: CaptureFacts;
}

const LEDGER_MEMORY = 4 * MiB;
/** A line ends once its IDs and URLs have this many characters, so that it stays far within the limit of lines. */
const LINE_SIZE = 8 * KiB;

/** The result for every record so far, in a spool, since originals can be told only once all revisits have been seen. */
export class Ledger {
  /** Whether anything was dropped that a revisit could need. */
  hasDrops = false;
  hasRevisits = false;
  hasEarlyParts = false;
  readonly #spool: Spool;
  readonly #pending: Entry[] = [];
  #pendingSize = 0;

  constructor(options?: SpoolOptions) {
    this.#spool = new Spool(options, LEDGER_MEMORY);
  }

  async note({ record, request, capture, isKept, drop, earlyParts }: Judged): Promise<void> {
    const entry: Entry = { capture, isKept, drop, earlyParts, id: record.id };
    this.hasEarlyParts ||= earlyParts !== undefined;
    if (isResponse(record)) {
      entry.facts = await factsOf(record, request);
      this.hasDrops ||= !isKept;
      this.hasRevisits ||= record.type === "revisit";
    }
    this.#pending.push(entry);
    this.#pendingSize += entry.id.length + (record.url?.length ?? 0) + 16;
    if (this.#pendingSize >= LINE_SIZE) await this.#flush();
  }

  async #flush(): Promise<void> {
    this.#pendingSize = 0;
    if (this.#pending.length) await this.#spool.append(utf8(`${JSON.stringify(this.#pending.splice(0))}\n`));
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Entry> {
    await this.#flush();
    for await (const lines of lineBatches(this.#spool.chunks(0, this.#spool.size)))
      for (const line of lines) yield* JSON.parse(line) as Entry[];
  }

  release(): void {
    this.#spool.release();
  }
}
