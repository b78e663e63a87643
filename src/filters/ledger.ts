import { isCapture, timestampOf } from "../cdx/indexer.ts";
import { MiB, utf8 } from "../platform/bytes.ts";
import { sentUrl } from "../replay/match.ts";
import { referenceOf } from "../replay/originals.ts";
import { lineBatches } from "../streams/lines.ts";
import { Spool, type SpoolOptions } from "../streams/spool.ts";
import { payloadDigestOf } from "./capture.ts";
import type { Judged } from "./groups.ts";

/** What is noted of each record. */
export interface Entry extends Omit<Judged, "record"> {
  id: string;
  /** For a response, resource or revisit: what a revisit could know it by. */
  facts?: { url: string; timestamp: string; digest?: string; status?: number };
  /** For a revisit: what it says of its original. */
  reference?: ReturnType<typeof referenceOf>;
}

const LEDGER_MEMORY = 4 * MiB;

/** The fate of every record so far, in a spool, since originals can be told only once all revisits have been seen. */
export class Ledger {
  /** Whether anything was dropped that a revisit could need. */
  hasDrops = false;
  hasRevisits = false;
  hasStrays = false;
  readonly #spool: Spool;

  constructor(options?: SpoolOptions) {
    this.#spool = new Spool(options, LEDGER_MEMORY);
  }

  note({ record, ...fate }: Judged): Promise<void> {
    const entry: Entry = { ...fate, id: record.id };
    this.hasStrays ||= fate.strays !== undefined;
    if (isCapture(record)) {
      const [url, timestamp] = [sentUrl(record.url ?? ""), timestampOf(record)];
      entry.facts = { url, timestamp, digest: payloadDigestOf(record), status: record.http?.status };
      this.hasDrops ||= !fate.isKept;
    }
    if (record.type === "revisit") {
      const reference = referenceOf(record);
      entry.reference = { ...reference, url: sentUrl(reference.url) };
      this.hasRevisits = true;
    }
    return this.#spool.append(utf8(`${JSON.stringify(entry)}\n`));
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Entry> {
    for await (const lines of lineBatches(this.#spool.chunks(0, this.#spool.size)))
      for (const line of lines) yield JSON.parse(line);
  }

  release(): void {
    this.#spool.release();
  }
}
