// The third link: WARC records, and the HTTP messages in their blocks.

import { HttpRecord } from "../codec/record/http-record.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { Stage } from "./stage.ts";
import { stage } from "./stage.ts";

/**
 * Splits each block into `http` and a `body` that still has all its layers. Other records pass with their block.
 *
 * ```ts
 * for await (const { url, layers } of readWarc(file).pipeThrough(recordsToHttp())) console.log(url, layers);
 * ```
 */
export function recordsToHttp(): Stage<WarcRecord, HttpRecord> {
  return stage(async function* (records) {
    for await (const record of records) yield toHttpRecord(record);
  });
}

/**
 * Gives the stored record if nothing was changed, and otherwise one with its head, length and digests rebuilt.
 *
 * ```ts
 * await messages.pipeThrough(httpToRecords()).pipeTo(writer.writable);
 * ```
 */
export function httpToRecords(): Stage<HttpRecord, WarcRecord> {
  return stage(async function* (records) {
    for await (const record of records) yield await record.complete();
  });
}

function toHttpRecord(record: WarcRecord): HttpRecord {
  return record instanceof HttpRecord ? record : new HttpRecord(record);
}

/** A stage that changes which layers a body has. `change` gives undefined to leave a record as it is. */
export function layerStage(change: (record: HttpRecord) => string[] | undefined): Stage<HttpRecord, HttpRecord> {
  return stage(async function* (records) {
    for await (const given of records) {
      // Which layers a body really has shows only in its bytes.
      const record = toHttpRecord(given.stored.complete ? await given.complete() : given);
      const layers = change(record);
      yield layers ? new HttpRecord(record, layers) : record;
    }
  });
}
