import type { Capture, WarcRecord } from "../../index.ts";
import { captureFacts, type Damage, type RandomAccess, readWarc, recordsToCaptures, stage } from "../../index.ts";
import type { Pair } from "../rows/batch.ts";
import { type Batch, BatchBuilder } from "../rows/batch.ts";
import { type JobContext, messageOf } from "./job.ts";
import { type ArchiveAddress, accessTo, type Input, membersOf } from "./sources.ts";

/** Bytes that gave no record. A file that could not be read at all, or any further, has no range. */
export interface Loss {
  file: string;
  reason: string;
  range?: { offset: number; length: number };
}

export interface ScanUpdate {
  rows?: { archive: ArchiveAddress; batch: Batch };
  /** These come later than their rows. */
  pairs: Pair[];
  losses: Loss[];
  /** Of all the inputs together. */
  bytesRead: number;
}

const REPORT_EVERY = 80;
/** A screenful is sent without waiting for the timer. */
const FIRST_ROWS = 40;

function watched(source: RandomAccess, onRead: (end: number) => void): RandomAccess {
  return {
    size: () => source.size(),
    async *chunks(start, end) {
      let at = start;
      for await (const chunk of source.chunks(start, end)) {
        at += chunk.length;
        onRead(at);
        yield chunk;
      }
    },
  };
}

async function archivesIn(input: Input, index: number) {
  const source = accessTo(input);
  const members = await membersOf(source);
  if (!members) return [{ archive: { key: `${index}`, name: input.name, input }, source }];
  return members.map(({ name, source }, member) => ({
    archive: { key: `${index}/${member}`, name: `${input.name}/${name}`, input, member },
    source,
  }));
}

/** Reads every input once, and reports its rows and losses as they are found. */
export async function scan(inputs: Input[], { report }: JobContext<ScanUpdate>): Promise<void> {
  const builder = new BatchBuilder();
  const losses: Loss[] = [];
  const pairs: Pair[] = [];
  let current: ArchiveAddress | undefined;
  let bytesRead = 0;
  let found = 0;

  function flush() {
    const rows = current && builder.count ? { archive: current, batch: builder.take() } : undefined;
    report({ rows, pairs: pairs.splice(0), losses: losses.splice(0), bytesRead });
  }

  async function scanArchive(archive: ArchiveAddress, source: RandomAccess) {
    current = archive;
    const before = bytesRead;
    const onRead = (end: number) => {
      bytesRead = Math.max(bytesRead, before + end);
    };
    const onDamage = ({ offset, length, error }: Damage) =>
      losses.push({ file: archive.name, reason: error.reason, range: { offset, length } });
    const rowOf = new Map<WarcRecord, number>();
    const listing = stage(async function* (records: AsyncIterable<WarcRecord>) {
      for await (const record of records) {
        builder.add(record, await captureFacts(record));
        rowOf.set(record, found);
        record.release();
        if (++found === FIRST_ROWS || builder.isFull) flush();
        yield record;
      }
    });
    const pairing = stage(async function* (captures: AsyncIterable<Capture>) {
      for await (const { request, response, records } of captures) {
        const isGet = (request?.http?.method?.toUpperCase() ?? "GET") === "GET";
        if (request && response)
          pairs.push({ request: rowOf.get(request) as number, response: rowOf.get(response) as number, isGet });
        for (const record of records) rowOf.delete(record);
      }
      yield;
    });
    try {
      await readWarc(watched(source, onRead), { recover: true, onDamage })
        .pipeThrough(listing)
        .pipeThrough(recordsToCaptures())
        .pipeThrough(pairing)
        .pipeTo(new WritableStream());
    } catch (error) {
      losses.push({ file: archive.name, reason: messageOf(error) });
    }
    flush();
  }

  const timer = setInterval(flush, REPORT_EVERY);
  for (const [index, input] of inputs.entries()) {
    const end = bytesRead + input.size;
    try {
      for (const { archive, source } of await archivesIn(input, index)) await scanArchive(archive, source);
    } catch (error) {
      losses.push({ file: input.name, reason: messageOf(error) });
    }
    bytesRead = end;
  }
  clearInterval(timer);
  flush();
}
