import { unlessStalled } from "../../io/async/iterate.ts";
import type { ByteReader } from "../../io/sources/byte-reader.ts";
import { find, KiB, MiB, readUint } from "../../platform/bytes.ts";
import type { MemberRun, Zlib } from "../../platform/zlib.ts";
import { SMALLEST_MEMBER, WHOLE_MEMBER_LIMIT } from "./gzip.ts";
import { GZIP_MAGIC } from "./magic.ts";
import { type SourcePiece, wholeMember } from "./piece.ts";

/** The content that a run aims for. */
const RUN_SIZE = MiB;
const RUNS_IN_FLIGHT = 4;
/** A member that takes more input than this is not waited for. */
const MEMBER_INPUT_LIMIT = 4 * MiB;
/** A lone run with less content than this is not worth a trip to the thread pool. */
const BLOCKING_LIMIT = 256 * KiB;
/** Deflate cannot shrink anything by more. */
const BEST_RATIO = 1032;

interface Run extends Omit<MemberRun, "bytes"> {
  start: number;
  end: number;
  /** Resolves when `contents` is set, or when it is clear that it will not be. */
  settled?: Promise<void>;
  contents?: Uint8Array[];
}

/**
 * The fast path for gzip: guesses where members lie, and inflates runs of them side by side.
 *
 * Every possible header counts as a boundary, with the four bytes before it as the size of the member that ends there.
 * The guess is proved when zlib uses the whole run and the sizes, none of them zero, add up to the output: all true
 * boundaries are among those counted, so one false one would make the sum too large. The only headers passed over
 * follow a size larger than any run, which a true boundary in a proved run cannot have.
 */
export class GzipRuns {
  readonly #reader: ByteReader;
  readonly #zlib: Zlib;
  readonly #queue: Run[] = [];
  /** The run being gathered, and how far the search for headers has come. */
  #open: Run;
  #scanned = 0;

  constructor(reader: ByteReader, zlib: Zlib) {
    this.#reader = reader;
    this.#zlib = zlib;
    this.#open = emptyRun(reader.position);
  }

  /** The members from the reader's position on, or undefined if the next one must be read the exact way. */
  async next(): Promise<SourcePiece[] | undefined> {
    const reader = this.#reader;
    const queue = this.#queue;
    while (queue.length && queue[0].start < reader.position) queue.shift();
    if (this.#open.start < reader.position) this.#open = emptyRun(reader.position);

    for (;;) {
      if ((queue[0] ?? this.#open).start !== reader.position) return undefined;
      this.#plan();
      const head = queue[0];
      const hungry = !reader.ended && queue.length < RUNS_IN_FLIGHT && reader.end - this.#open.end < MEMBER_INPUT_LIMIT;
      if (head?.settled) await (hungry ? Promise.race([head.settled, reader.more()]) : head.settled);
      else if (head) break;
      else if (!hungry || (await unlessStalled(reader.more())) === undefined) return undefined;
    }

    const { start, end, ends, contents } = queue.shift() as Run;
    if (!contents) return undefined;
    reader.seek(end);
    this.#plan();
    return contents.map((bytes, index) =>
      wholeMember(bytes, "gzip", start + (ends[index - 1] ?? 0), start + ends[index]),
    );
  }

  /** Launches the runs that the buffered input allows. */
  #plan(): void {
    const reader = this.#reader;
    const base = this.#open.start;
    const bytes = reader.view(base);
    while (this.#queue.length < RUNS_IN_FLIGHT) {
      const from = this.#open.end;
      const boundary = this.#nextBoundary(bytes, base);
      if (boundary === undefined) {
        if (reader.ended || !this.#queue.length) this.#launch();
        return;
      }
      const size = readUint(bytes, boundary - base - 4, 4);
      const plausible = size > 0 && size <= (boundary - from) * BEST_RATIO && boundary - from >= SMALLEST_MEMBER;
      if (!plausible || this.#open.total + size > WHOLE_MEMBER_LIMIT) this.#launch();
      if (!plausible || size > WHOLE_MEMBER_LIMIT) {
        this.#queue.push({ ...emptyRun(from), end: boundary });
        this.#open = emptyRun(boundary);
        continue;
      }
      const run = this.#open;
      run.end = boundary;
      run.ends.push(boundary - run.start);
      run.sizes.push(size);
      run.total += size;
      if (run.total >= RUN_SIZE || run.end - run.start >= RUN_SIZE) this.#launch();
    }
  }

  #nextBoundary(bytes: Uint8Array, base: number): number | undefined {
    const from = this.#open.end;
    let at = find(bytes, GZIP_MAGIC, Math.max(this.#scanned, from + 4) - base);
    for (; at >= 0 && at + 3 < bytes.length; at = find(bytes, GZIP_MAGIC, at + 1)) {
      if (bytes[at + 3] < 32 && readUint(bytes, at - 4, 4) <= WHOLE_MEMBER_LIMIT) return base + at;
    }
    this.#scanned = base + bytes.length - 3;
    return this.#reader.ended && this.#reader.end >= from + 4 ? this.#reader.end : undefined;
  }

  #launch(): void {
    const run = this.#open;
    if (!run.total) return;
    const bytes = this.#reader.view(run.start, run.end);
    const blocking = run.total < BLOCKING_LIMIT && !this.#queue.length;
    run.settled = this.#zlib.inflateRun({ ...run, bytes }, blocking).then((contents) => {
      run.contents = contents;
      run.settled = undefined;
    });
    this.#queue.push(run);
    this.#open = emptyRun(run.end);
  }
}

function emptyRun(start: number): Run {
  return { start, end: start, ends: [], sizes: [], total: 0 };
}
