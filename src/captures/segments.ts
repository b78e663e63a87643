import { assemble } from "../codec/record/assemble.ts";
import { WarcRecord } from "../codec/record/record.ts";
import { FieldList } from "../codec/warc/field-list.ts";
import { Spool, type SpoolOptions } from "../io/bodies/spool.ts";
import { WarcError } from "../io/errors.ts";
import { type Stage, stage } from "../stages/stage.ts";

const SEGMENT_FIELDS = { "WARC-Segment-Number": null, "WARC-Segment-Total-Length": null };

function broken(reason: string, record: WarcRecord): WarcError {
  return new WarcError("bad-segment", `the segmented record ${reason}`, { offset: record.offset });
}

async function join(segments: WarcRecord[], spool?: SpoolOptions): Promise<WarcRecord> {
  const [first] = segments;
  const last = segments[segments.length - 1];
  const size = segments.reduce((sum, segment) => sum + segment.block.size, 0);
  const stated = last.headers.integer("warc-segment-total-length");
  if (size !== stated) throw broken(`${first.id} has ${size} bytes, but states ${stated}`, last);

  const fields = new FieldList(first.headers);
  fields.patch({ ...SEGMENT_FIELDS, "WARC-Truncated": last.headers.get("warc-truncated") });
  async function* blocks() {
    for (const segment of segments) yield* segment.block.chunks();
  }
  const plan = { version: first.headers.startLine, fields, digest: "sha1" as const };
  const joined = await new WarcRecord(assemble(plan, await Spool.from(blocks(), spool))).complete();
  // The first segment's digest is of the whole payload: keeping it lets `verifyRecord` check the join.
  const digest = first.headers.get("warc-payload-digest");
  return digest ? joined.with({ headers: { "WARC-Payload-Digest": digest } }) : joined;
}

/** The core of `joinSegments`. */
export async function* joinedSegments(
  records: AsyncIterable<WarcRecord>,
  spool?: SpoolOptions,
): AsyncGenerator<WarcRecord> {
  const open = new Map<string, WarcRecord[]>();
  for await (const record of records) {
    const number = record.headers.integer("warc-segment-number");
    if (number === undefined) {
      yield record;
      continue;
    }
    const origin = record.headers.get("warc-segment-origin-id") ?? record.id;
    const segments = open.get(origin) ?? [];
    if (number !== segments.length + 1) throw broken(`${origin} lacks segment ${segments.length + 1}`, record);
    open.set(origin, [...segments, record]);
    if (record.headers.has("warc-segment-total-length")) {
      open.delete(origin);
      yield await join([...segments, record], spool);
    }
  }
  for (const [origin, segments] of open) throw broken(`${origin} lacks segment ${segments.length + 1}`, segments[0]);
}

/**
 * A stage that replaces the segments of a record with the whole record, in the place of the last. Pipe the records of
 * all the files through it, in order. A missing segment is an error.
 *
 * ```ts
 * for await (const record of readWarc(file).pipeThrough(joinSegments())) console.log(record.block.size);
 * ```
 */
export function joinSegments(options: { spool?: SpoolOptions } = {}): Stage<WarcRecord, WarcRecord> {
  return stage((records) => joinedSegments(records, options.spool));
}
