import { unlessStalled } from "../../io/async/iterate.ts";
import type { ByteReader } from "../../io/sources/byte-reader.ts";
import { find, KiB, MiB, readUint } from "../../platform/bytes.ts";
import type { Inflater } from "../../platform/kernel/inflater.ts";
import type { Task } from "../../platform/threads/task.ts";
import { Workload } from "../../platform/threads/workload.ts";
import { GZIP_MAGIC, isGzipHeader, WHOLE_MEMBER_LIMIT } from "./gzip-format.ts";
import { type InflatedRun, inflateRun, LARGE_MEMBER } from "./inflate-run.ts";
import { type SourcePiece, wholeMember } from "./piece.ts";

/** What a run aims for. It stays in the processor's cache until it is parsed. */
const RUN = { content: MiB, members: 512, input: 512 * KiB };
/** A member that takes more input than this is not waited for. */
const MEMBER_INPUT_LIMIT = 4 * MiB;
/** Bytes that go to a helper and back in a millisecond. Stored blocks, as of video, are inflated sooner than that. */
const SENT_PER_MS = MiB;

interface Run {
  start: number;
  end: number;
  inflated: InflatedRun | Promise<InflatedRun>;
}

/**
 * The fast path for gzip: cuts the input at what look like headers, and has the runs of members between them inflated
 * side by side. A run counts only if the member before it has truly ended at its start, so a wrong guess costs time alone.
 */
export class GzipRuns {
  protected readonly reader: ByteReader;
  protected readonly inflater: Inflater;
  readonly #workload: Workload;
  readonly #queue: Run[] = [];
  /** The input for one run. The first is small, since a reader may want only the first records. */
  #runSize = 16 * KiB;
  /** How much input a run needs after its end. */
  protected lookahead = 0;
  /** How far the search for a header has come. */
  #scanned = 0;
  /** Whether the last run was hardly compressed. */
  #isDense = false;

  constructor(reader: ByteReader, inflater: Inflater) {
    this.reader = reader;
    this.inflater = inflater;
    this.#workload = new Workload(inflater.isKernel);
  }

  /** Some members from the reader's position on. With none, the next one must be read as a stream. */
  async next(): Promise<SourcePiece[]> {
    const reader = this.reader;
    const queue = this.#queue;
    const { position } = reader;
    while (queue.length && queue[0].start < position) queue.shift();
    if (queue[0]?.start > position) queue.unshift(await this.#launch(position, queue[0].start));
    while (queue.length < this.#workload.width) {
      const start = queue.at(-1)?.end ?? position;
      const end = this.#headerAfter(start + this.#runSize);
      if (end) queue.push(await this.#launch(start, end));
      // A slow source must not hold back the members that are here.
      else if (
        reader.end - start > MEMBER_INPUT_LIMIT ||
        reader.ended ||
        (await unlessStalled(reader.more())) === undefined
      ) {
        if (!queue.length) queue.push(await this.#launch(start, reader.end));
        break;
      }
    }
    const { members, buffers } = await (queue.shift() as Run).inflated;
    await this.#workload.breathe();

    const small = buffers.pop() as Uint8Array;
    const pieces: SourcePiece[] = [];
    let total = 0;
    for (let at = 0, large = 0, staged = 0; at < members.length; at += 3) {
      const size = members[at + 1];
      const bytes = size >= LARGE_MEMBER ? buffers[large++] : small.subarray(staged, staged + size);
      pieces.push(this.toPiece(bytes, position + members[at], members[at + 2] === 1));
      reader.seek(position + members[at]);
      if (size < LARGE_MEMBER) staged += size;
      total += size;
    }
    const content = pieces.reduce((sum, { skimmed, bytes }) => sum + (skimmed?.size ?? bytes.length), 0);
    this.#isDense = content < 1.5 * (reader.position - position);
    const growth = Math.min(RUN.content / total, RUN.members / pieces.length);
    if (total) this.#runSize = Math.min(Math.ceil((reader.position - position) * growth), RUN.input);
    return pieces;
  }

  /** The piece for the member at the reader's position. */
  protected toPiece(content: Uint8Array, end: number, _isOpening: boolean): SourcePiece {
    return wholeMember(content, "gzip", this.reader.position, end);
  }

  protected taskFor(start: number, end: number): Task<InflatedRun> {
    // The reader may have moved its bytes by the time that they are needed.
    const bytes = () => this.reader.view(start, end);
    return { name: "inflate", input: () => [bytes()], here: () => inflateRun(this.inflater, bytes()) };
  }

  /** Archives inside payloads have headers too, but most other chance ones follow an unlikely size. */
  #headerAfter(from: number): number | undefined {
    const reader = this.reader;
    const bytes = reader.view();
    let at = find(bytes, GZIP_MAGIC, Math.max(from, this.#scanned) - reader.position);
    for (; at >= 0; at = find(bytes, GZIP_MAGIC, at + 1))
      if (isGzipHeader(bytes, at) && readUint(bytes, at - 4, 4) <= WHOLE_MEMBER_LIMIT) return reader.position + at;
    if (from < reader.end) this.#scanned = reader.end - GZIP_MAGIC.length;
    return undefined;
  }

  async #launch(start: number, end: number): Promise<Run> {
    await this.reader.fill(end + this.lookahead - this.reader.position);
    const sendingTime = this.#isDense ? (end - start) / SENT_PER_MS : 0;
    return { start, end, inflated: this.#workload.perform(this.taskFor(start, end), sendingTime) };
  }
}
