import { readWarc } from "../codec/read.ts";
import { WarcRecord } from "../codec/record/record.ts";
import { serializeInPieces } from "../codec/warc/write.ts";
import { Spool, type SpoolOptions } from "../io/bodies/spool.ts";
import { type Stage, stage } from "../stages/stage.ts";
import { Filter, type FilterOptions } from "./filter.ts";
import { finalResults } from "./final-results.ts";
import { type Judged, judgeRecords } from "./judge-records.ts";
import { Ledger } from "./ledger.ts";
import type { Drop, Rule } from "./rule.ts";
import type { UrlInit } from "./target.ts";

/** Options for `filterUrls`. */
export interface UrlFilterOptions {
  /** Is told of each drop. */
  onDrop?: (drop: Drop) => void;
  /** Only reports: everything is let through. */
  dryRun?: boolean;
}

/** Options for `filterRecords`. */
export interface RecordFilterOptions extends UrlFilterOptions, FilterOptions {
  /** Is told of each drop that is taken back at the end, because a kept revisit needs that capture. */
  onRestore?: (drop: Drop) => void;
  /** Whether dropped captures are spooled in case a revisit needs them. Turn it off only if none can. Default: true. */
  keepOriginals?: boolean;
  /** Where dropped captures wait. */
  spool?: SpoolOptions;
}

/**
 * A stage that lets through the URLs or requests that pass the rules. Rules about responses are not asked.
 *
 * ```ts
 * const wanted = urls.pipeThrough(filterUrls([uniqueUrls(), dropStatic()]));
 * ```
 */
export function filterUrls<Url extends UrlInit = string>(
  rules: readonly Rule[],
  { onDrop, dryRun }: UrlFilterOptions = {},
): Stage<Url, Url> {
  const filter = new Filter(rules);
  return stage(async function* (urls) {
    for await (const url of urls) {
      const drop = await filter.checkUrl(url);
      if (drop) onDrop?.(drop);
      if (!drop || dryRun) yield url;
    }
  });
}

/** Dropped records, kept until it is known which of them revisits need. */
class Reserve {
  readonly #options: RecordFilterOptions;
  readonly #ledger: Ledger;
  readonly #dropped: Spool;

  constructor(options: RecordFilterOptions) {
    this.#options = options;
    this.#ledger = new Ledger(options.spool);
    this.#dropped = new Spool(options.spool);
  }

  async note(judged: Judged): Promise<void> {
    if (!judged.isKept && !this.#options.dryRun)
      for await (const { bytes } of serializeInPieces(judged.record.stored)) await this.#dropped.append(bytes);
    await this.#ledger.note(judged);
  }

  async *restore(): AsyncGenerator<WarcRecord> {
    const { onRestore, dryRun, spool } = this.#options;
    const final = await finalResults(this.#ledger);
    if (!final.size) return;
    const dropped = dryRun ? undefined : readWarc(this.#dropped.chunks(0, this.#dropped.size), { spool });
    for await (const { isKept, capture, drop } of this.#ledger) {
      if (isKept) continue;
      const record = (await dropped?.next())?.value || undefined;
      if (!final.get(capture)) record?.release();
      else {
        if (drop) onRestore?.(drop);
        if (record) yield new WarcRecord({ ...record.stored, offset: undefined, length: undefined });
      }
    }
  }

  release(): void {
    this.#ledger.release();
    this.#dropped.release();
  }
}

/**
 * A stage that lets through the captures that pass the rules, each with its request, metadata and segments, and every
 * warcinfo record. A dropped capture that a kept revisit turns out to need comes after all the others, also when the
 * input fails. Dropped records are released.
 *
 * ```ts
 * await readWarc(file).pipeThrough(filterRecords([byStatus("2xx"), uniqueUrls()])).pipeTo(writer.writable);
 * ```
 */
export function filterRecords(
  rules: readonly Rule[],
  options: RecordFilterOptions = {},
): Stage<WarcRecord, WarcRecord> {
  const filter = new Filter(rules, options);
  return stage(async function* (records) {
    const reserve = options.keepOriginals === false ? undefined : new Reserve(options);
    try {
      try {
        for await (const judged of judgeRecords(records, filter)) {
          await reserve?.note(judged);
          if (judged.drop) options.onDrop?.(judged.drop);
          if (judged.isKept || options.dryRun) yield judged.record;
          else judged.record.release();
        }
      } catch (error) {
        if (reserve) yield* reserve.restore();
        throw error;
      }
      if (reserve) yield* reserve.restore();
    } finally {
      reserve?.release();
    }
  });
}
