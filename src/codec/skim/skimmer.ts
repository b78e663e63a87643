import { limits } from "../../io/limits.ts";
import { concatPrivately, KiB } from "../../platform/bytes.ts";
import type { Task } from "../../platform/threads/task.ts";
import { WHOLE_MEMBER_LIMIT } from "../members/gzip-format.ts";
import type { InflatedRun } from "../members/inflate-run.ts";
import type { SourcePiece } from "../members/piece.ts";
import { blockInSource } from "../warc/large-block.ts";
import { HeadReader } from "./head-reader.ts";
import { possibleEndsIn } from "./member-end.ts";
import type { Heads, SkimPlan } from "./skim-run.ts";
import { headsIn, openingAt, skimRun } from "./skim-run.ts";

// Both are loaded lazily, as one file.
export { HeadReader };

const LEAST_LOOKAHEAD = 256 * KiB;
/** Copying members larger than this to a helper takes longer than skimming them. */
const WORTH_SENDING = 8 * KiB;

/** Gives members with only their heads inflated, wherever their end can be told without the rest. */
export class Skimmer extends HeadReader {
  protected override lookahead = LEAST_LOOKAHEAD;
  /** How much of the source has been searched in vain. A limit on it keeps wrong lengths from taking quadratic time. */
  #wasted = 0;
  #hasLargeMembers = false;
  /** By offset: the heads that runs on this thread have found. */
  readonly #parsed = new Map<number, Heads>();

  override async next(): Promise<SourcePiece[]> {
    const { reader, inflater } = this;
    const start = reader.position;
    const pieces = await super.next();
    for (const offset of this.#parsed.keys()) if (offset < reader.position) this.#parsed.delete(offset);
    this.#hasLargeMembers = reader.position - start > pieces.length * WORTH_SENDING;
    this.lookahead = Math.max(Math.floor(this.lookahead * 0.75), LEAST_LOOKAHEAD);
    const opening = pieces.length ? undefined : openingAt(inflater, inflater.open(reader.view()), reader.view(), 0);
    if (!opening?.heads) return pieces;
    if (opening.heads.size > WHOLE_MEMBER_LIMIT) return this.#skimLarge();
    // The run has stopped because it could not see to the end of this member's stretch.
    this.lookahead = Math.max(this.lookahead, opening.to);
    return super.next();
  }

  protected override taskFor(start: number, end: number): Task<InflatedRun> {
    const { reader, inflater } = this;
    const seen = Math.min(end + this.lookahead, reader.end);
    const plan: SkimPlan = { end: end - start, isLast: reader.ended && seen === reader.end };
    const bytes = () => reader.view(start, seen);
    return {
      name: "skim",
      plan,
      staysHere: this.#hasLargeMembers,
      input: () => [bytes()],
      here: () => skimRun(inflater, bytes(), plan, (at, heads) => this.#parsed.set(start + at, heads)),
    };
  }

  /** `skimRun` has matched the size already, and to inflate a body only when it is read is never slower. */
  protected override usableHeads(opening: Uint8Array): Heads | undefined {
    return opening.length ? headsIn(concatPrivately([opening])) : this.#parsed.get(this.reader.position);
  }

  /** Its bytes are not kept, so it needs a source that can give them again. */
  async #skimLarge(): Promise<SourcePiece[]> {
    const { reader, inflater } = this;
    const { source } = this.options;
    const offset = reader.position;
    if (!source || source.sequentialOnly || this.#wasted > 4 * offset) return [];
    await reader.fill(2 * limits.headerSize);
    const opening = openingAt(inflater, inflater.open(reader.view()), reader.view(), 0, [limits.headerSize]);
    if (!opening?.heads) return [];
    const [end, other] = await possibleEndsIn(
      inflater,
      source,
      opening.heads.size,
      offset + opening.from,
      offset + opening.to,
    );
    if (end === undefined || other !== undefined) {
      this.#wasted += Math.min(opening.to, (await source.size()) - offset);
      return [];
    }
    const { heads } = opening;
    const block = blockInSource(source, { header: heads.header, offset, isPlain: false }, heads.opening);
    const piece = this.skimmedPiece(heads, end, block, () => source.chunks(offset, end));
    await reader.jumpTo(end, source);
    return [piece];
  }
}
