import { abortable } from "../io/async/iterate.ts";
import { toStream } from "../io/async/to-stream.ts";
import type { SpoolOptions } from "../io/bodies/spool.ts";
import type { Warning } from "../io/errors.ts";
import {
  openSource,
  type RandomAccess,
  type SeekableSource,
  type Source,
  toRandomAccess,
} from "../io/sources/source.ts";
import { memberOptions } from "./member-options.ts";
import { readMembers } from "./members/read.ts";
import type { WarcRecord } from "./record/record.ts";
import { toRecord } from "./record/record.ts";
import { readRecords } from "./warc/read.ts";
import type { Damage } from "./warc/recover.ts";
import type { RecordHeader } from "./warc/stored.ts";

/** Options for turning bytes into records. */
export interface ParseOptions {
  /** Sees each WARC header before any block is kept, and answers at once. Records that it refuses are still checked. */
  filter?: (header: RecordHeader) => unknown;
  /** After damage, go on with the next true record instead of failing. */
  recover?: boolean;
  /** Under `recover`, is told of each lost range, in order. Default: a line through `console.warn`. */
  onDamage?: (damage: Damage) => void;
  /** Is told of a quirk that belongs to no record: padding or a little junk after the last one. */
  onWarning?: (warning: Warning, offset: number) => void;
  /** Stops the reading and lets go of the source. */
  signal?: AbortSignal;
  /** Where large blocks are kept when the source cannot seek. */
  spool?: SpoolOptions;
  /**
   * For `readWarc` on gzip: inflates only each record's heads, which makes listing several times as quick. A body is
   * inflated and checked when it is read, so damage inside one that is never read goes unseen.
   */
  skim?: boolean;
  /** For `readWarc` on gzip: keeps only heads, and reads a body from the source again if it is asked for. Quicker where few are. */
  rereadBodies?: boolean;
  /** @internal No record will be kept for long, and the source does not reuse its buffers. */
  borrow?: boolean;
}

/** Options for `readWarc`. */
export interface ReadOptions extends ParseOptions {
  /**
   * Reads only the records that start from `start` up to, but not at, `end`. The source must be seekable, with one
   * gzip member for each record. Any partition of a file gives each record exactly once.
   */
  range?: {
    /** Default: 0. */
    start?: number;
    /** Default: the end of the file. */
    end?: number;
  };
}

/** Records to loop over with `for await`, or to pipe. Either can be done once. */
export interface Records<Item = WarcRecord> extends AsyncGenerator<Item, void> {
  /** The records as a stream. */
  stream(): ReadableStream<Item>;
  /** Short for `stream().pipeThrough(…)`. */
  pipeThrough: ReadableStream<Item>["pipeThrough"];
  /** Short for `stream().pipeTo(…)`. */
  pipeTo: ReadableStream<Item>["pipeTo"];
}

/** Adds the stream methods. `letGo` frees the source even if the generator has not started, or is waiting. */
function pipeable<Item>(generator: AsyncGenerator<Item, void>, letGo?: () => void): Records<Item> {
  const stream = () => toStream(generator, { onEnd: letGo });
  const methods: Pick<Records<Item>, "stream" | "pipeThrough" | "pipeTo"> = {
    stream,
    pipeThrough: (transform, options) => stream().pipeThrough(transform, options),
    pipeTo: (destination, options) => stream().pipeTo(destination, options),
  };
  const finish = generator.return.bind(generator);
  const stop = () => {
    letGo?.();
    return finish();
  };
  return Object.assign(generator, methods, { return: stop }, Symbol.asyncDispose && { [Symbol.asyncDispose]: stop });
}

/**
 * Reads the records of a WARC or ARC: plain, gzip or zstd. Damage is a `WarcError` with an offset, raised after every
 * good record before it. Leaving the loop lets go of the source.
 *
 * ```ts
 * for await (const record of readWarc(file)) console.log(record.type, record.url);
 * ```
 */
export function readWarc(source: Source, options: ReadOptions = {}): Records {
  if (options.range) {
    const access = toRandomAccess(source as SeekableSource);
    return pipeable(
      (async function* () {
        yield* (await import("./read-split.ts")).readSplit(access, options);
      })(),
    );
  }
  return readChunks(openSource(source), 0, options);
}

/** The records from `offset` on, where one is known to start. */
export function readFrom(access: RandomAccess, offset: number, options: ParseOptions = {}): Records {
  return readChunks({ access, chunks: access.chunks(offset) }, offset, options);
}

function readChunks({ chunks, access }: ReturnType<typeof openSource>, offset: number, options: ParseOptions): Records {
  const input = abortable(chunks, options.signal);
  const letGo = async () => void (await input.return?.());
  const members = readMembers(input, memberOptions(options, access, offset));
  return pipeable(readRecords(members, { ...options, source: access }, toRecord, letGo), letGo);
}
