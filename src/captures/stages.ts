import type { WarcRecord } from "../codec/record/record.ts";
import { Channel } from "../io/async/channel.ts";
import { untilFailure } from "../io/async/iterate.ts";
import type { Stage } from "../stages/stage.ts";
import { stage } from "../stages/stage.ts";
import type { Capture } from "./capture.ts";
import { toCapture } from "./capture.ts";
import type { Group, WindowEntry } from "./grouper.ts";
import { Grouper } from "./grouper.ts";

/** A record, and the capture that it belongs to. */
export interface GroupedRecord {
  readonly record: WarcRecord;
  readonly entry: WindowEntry;
  /** It holds its records until each that it has so far has been given out. */
  readonly group: Group;
}

/**
 * Every record in its order, each once its capture is settled, or at once if `mustWait` refuses it.
 * An error comes after all the records before it.
 */
export async function* withGroups(
  records: AsyncIterable<WarcRecord>,
  mustWait: (record: WarcRecord) => boolean = ({ type }) => type !== "warcinfo",
): AsyncGenerator<GroupedRecord> {
  const grouper = new Grouper();
  const queue = new Channel<WindowEntry>();
  const input = untilFailure(records);
  const take = (): GroupedRecord => {
    const entry = queue.shift();
    return { record: entry.record as WarcRecord, entry, group: entry.group };
  };
  const isReady = ({ group, record }: WindowEntry) => group.isSettled || !mustWait(record as WarcRecord);
  for await (const record of input) {
    queue.put(grouper.add(record));
    while (queue.size && isReady(queue.peek())) {
      const next = take();
      yield next;
      const { entries, isSettled } = next.group;
      if (isSettled && entries.every(({ position }) => position <= next.entry.position)) next.group.forgetRecords();
    }
  }
  grouper.end();
  while (queue.size) yield take();
  input.throwFailure();
}

export async function* capturesIn(records: AsyncIterable<WarcRecord>): AsyncGenerator<Capture> {
  const closed: Group[] = [];
  const grouper = new Grouper((group) => closed.push(group));
  const input = untilFailure(records);
  for await (const record of input) {
    grouper.add(record);
    for (const group of closed.splice(0)) yield group.toCapture();
  }
  grouper.end();
  for (const group of closed) yield group.toCapture();
  input.throwFailure();
}

/**
 * A stage from records to captures: each response with its request, metadata and segments. Every record is in exactly
 * one capture, so a warcinfo record or an unanswered request comes as one with no `response`.
 *
 * `WARC-Concurrent-To` decides, in either direction, between records up to 1,000 records and 64 MiB apart. Without it,
 * a request goes with the adjacent response of its URL. A capture comes out once that many more have been read.
 *
 * ```ts
 * for await (const { request, response } of readWarc(file).pipeThrough(recordsToCaptures())) {
 *   if (request?.http?.method === "POST") console.log(await request.body.json(), await response?.body.json());
 * }
 * ```
 */
export function recordsToCaptures(): Stage<WarcRecord, Capture> {
  return stage(capturesIn);
}

/**
 * A stage from captures to their records. To edit one, give it another `response` or `request`, which takes the place
 * of the one in `records`; undefined removes it.
 *
 * ```ts
 * await captures.pipeThrough(capturesToRecords()).pipeTo(writer.writable);
 * ```
 */
export function capturesToRecords(): Stage<Pick<Capture, "records"> & Partial<Capture>, WarcRecord> {
  return stage(async function* (captures) {
    for await (const capture of captures) {
      const stored = toCapture(capture.records);
      const { request, response } = { ...stored, ...capture };
      if (request && !stored.request) yield request;
      for (const record of stored.records) {
        const edited = record === stored.request ? request : record === stored.response ? response : record;
        if (edited) yield edited;
      }
      if (response && !stored.response) yield response;
    }
  });
}
