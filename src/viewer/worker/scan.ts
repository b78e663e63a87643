import type { Capture, Records, WarcRecord } from "../../index.ts";
import { captureFacts, recordsToCaptures, stage } from "../../index.ts";
import type { Batch } from "../rows/batch.ts";
import { BatchBuilder } from "../rows/batch.ts";
import { ASKED, packCapture } from "../rows/capture-rows.ts";
import { notAnArchive, openingOf, refusalOf } from "./file-kind.ts";
import type { JobContext } from "./job.ts";
import type { PassUpdate, Reporting } from "./pass.ts";
import { pass } from "./pass.ts";
import type { ArchiveAddress, Input } from "./sources.ts";

export interface ScanUpdate extends PassUpdate {
  rows?: { archive: ArchiveAddress; batch: Batch };
  /** These come later than their rows, which are counted from the input's first. */
  captures: Int32Array;
}

/** A screenful is sent without waiting for the timer. */
const FIRST_ROWS = 40;

/** Lists an input by skimming it. Gives why it is no archive, if it is none. */
export async function scan(input: Input, { signal, report }: JobContext<ScanUpdate>): Promise<string | undefined> {
  const refusal = await refusalOf(input, await openingOf(input));
  if (refusal) return refusal;
  const builder = new BatchBuilder();
  const captures: number[] = [];
  let current: ArchiveAddress | undefined;
  let found = 0;
  let hasOtherLoss = false;

  async function list(records: Records, archive: ArchiveAddress, reporting: Reporting): Promise<void> {
    current = archive;
    const rowOf = new Map<WarcRecord | undefined, number>();
    const row = (record: WarcRecord | undefined) => rowOf.get(record) ?? -1;
    const listing = stage(async function* (given: AsyncIterable<WarcRecord>) {
      for await (const record of given) {
        // A body with no digest is read for one. If it is damaged, the check will say so.
        builder.add(record, await captureFacts(record).catch(() => undefined));
        rowOf.set(record, found);
        record.release();
        if (++found === FIRST_ROWS || builder.isFull) reporting.now();
        yield record;
      }
    });
    // Between stages, items do not go through a stream one by one, which is slow in browsers.
    const joining = stage(async function* (given: AsyncIterable<Capture>) {
      for await (const { request, response, records } of given) {
        const method = request?.http?.method?.toUpperCase() ?? "GET";
        const asked = method === "GET" ? ASKED.get : method === "HEAD" ? ASKED.head : ASKED.other;
        if (records.length > 1)
          packCapture({ rows: records.map(row), request: row(request), response: row(response), asked }, captures);
        for (const record of records) rowOf.delete(record);
      }
      yield;
    });
    await records
      .pipeThrough(listing)
      .pipeThrough(recordsToCaptures())
      .pipeThrough(joining)
      .pipeTo(new WritableStream());
  }

  await pass(input, { signal, skim: true, rereadBodies: true }, list, (update) => {
    hasOtherLoss ||= update.losses.some(({ isForeign }) => !isForeign);
    const rows = current && builder.count ? { archive: current, batch: builder.take() } : undefined;
    report({ ...update, rows, captures: Int32Array.from(captures.splice(0)) });
  });
  return found || hasOtherLoss ? undefined : notAnArchive(input);
}

/** Inflates every member, which finds the damage that skimming passed over. */
export function check(input: Input, { signal, report }: JobContext<PassUpdate>): Promise<void> {
  async function drain(records: Records) {
    for await (const _ of records);
  }
  return pass(input, { signal, rereadBodies: true, filter: () => false }, drain, report);
}
