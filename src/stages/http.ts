// The third link: WARC records, and the HTTP messages in their blocks.

import { HttpRecord } from "../codec/record/http-record.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { Stage } from "./stage.ts";
import { mapStage } from "./stage.ts";

/**
 * Splits each block into `http` and a `body` that still has all its layers. Other records pass with their block.
 *
 * ```ts
 * for await (const { url, layers } of readWarc(file).pipeThrough(recordsToHttp())) console.log(url, layers);
 * ```
 */
export function recordsToHttp(): Stage<WarcRecord, HttpRecord> {
  return mapStage(toHttpRecord);
}

/**
 * Gives the stored record if nothing was changed, and otherwise one with its head, length and digests rebuilt.
 *
 * ```ts
 * await messages.pipeThrough(httpToRecords()).pipeTo(writer.writable);
 * ```
 */
export function httpToRecords(): Stage<HttpRecord, WarcRecord> {
  return mapStage((record) => record.complete());
}

function toHttpRecord(record: WarcRecord): HttpRecord {
  return record instanceof HttpRecord ? record : new HttpRecord(record);
}

/** A stage that changes which layers a body has. `change` gives undefined to leave a record as it is. */
export function layerStage(change: (record: HttpRecord) => string[] | undefined): Stage<HttpRecord, HttpRecord> {
  function apply(given: WarcRecord): HttpRecord {
    const record = toHttpRecord(given);
    const layers = change(record);
    return layers ? new HttpRecord(record, layers) : record;
  }
  // Which layers a body really has shows only in its bytes.
  return mapStage((record) => (record.stored.complete ? record.complete().then(apply) : apply(record)));
}
