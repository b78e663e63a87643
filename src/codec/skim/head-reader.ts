import { MemoryStore, type Store } from "../../io/bodies/store.ts";
import type { ByteReader } from "../../io/sources/byte-reader.ts";
import { concatPrivately, NO_BYTES, readUint } from "../../platform/bytes.ts";
import type { Inflated, Inflater } from "../../platform/kernel/inflater.ts";
import type { Task } from "../../platform/threads/task.ts";
import { statedLayers } from "../http/codings.ts";
import { inflateMember } from "../members/gzip-format.ts";
import { GzipRuns } from "../members/gzip-runs.ts";
import type { InflatedRun } from "../members/inflate-run.ts";
import type { MemberOptions } from "../members/member-reader.ts";
import type { Skimmed, SourcePiece } from "../members/piece.ts";
import { readMembers } from "../members/read.ts";
import { blockInSource } from "../warc/large-block.ts";
import { headsRun } from "./heads-run.ts";
import type { Heads } from "./skim-run.ts";
import { headsIn } from "./skim-run.ts";
import { SkimmedBlock } from "./skimmed-block.ts";

/** A member that must be inflated again costs about as much as leaving this many bodies behind saves. */
const COST_OF_A_MISS = 8;

/** Whether a listing can do without the body. Only its bytes show which layers it really has, or give a missing digest. */
function headsSuffice({ header, message }: Heads): boolean {
  return header.fields.has("warc-payload-digest") && !(message.http && statedLayers(message.http.headers).length);
}

/** Checks members whole, but keeps only their heads. A body that is asked for is inflated again. */
export class HeadReader extends GzipRuns {
  protected readonly options: MemberOptions;
  /** What leaving bodies behind has saved so far. Below zero, the rest of the file is read as usual. */
  #gain = 4 * COST_OF_A_MISS;

  constructor(reader: ByteReader, inflater: Inflater, options: MemberOptions) {
    super(reader, inflater);
    this.options = options;
  }

  protected override taskFor(start: number, end: number): Task<InflatedRun> {
    if (this.#gain < 0) return super.taskFor(start, end);
    const bytes = () => this.reader.view(start, end);
    return { name: "heads", input: () => [bytes()], here: () => headsRun(this.inflater, bytes()) };
  }

  protected override toPiece(content: Uint8Array, end: number, isOpening: boolean): SourcePiece {
    if (!isOpening) return super.toPiece(content, end, false);
    const offset = this.reader.position;
    const heads = this.usableHeads(content, end);
    if (!heads) return super.toPiece(this.#inflateAgain(end), end, false);
    this.#gain++;
    const { opening } = heads;
    const { source, rereadBodies } = this.options;
    if (rereadBodies && source && !source.sequentialOnly && headsSuffice(heads)) {
      const block = blockInSource(source, { header: heads.header, offset, isPlain: false }, opening);
      return this.skimmedPiece(heads, end, block, () => source.chunks(offset, end));
    }
    const member = concatPrivately([this.reader.view(offset, end)]);
    const block = new SkimmedBlock(this.inflater, member, offset, heads.header, opening.subarray(heads.header.size));
    return this.skimmedPiece(heads, end, block, () => new MemoryStore(member).chunks(0, member.length));
  }

  /** The heads of the member that ends at `end`, if they suffice, and the size in its trailer shows it to be one record. */
  protected usableHeads(opening: Uint8Array, end: number): Heads | undefined {
    const heads = headsIn(concatPrivately([opening]));
    return heads?.size === readUint(this.reader.view(end - 4, end), 0, 4) && headsSuffice(heads) ? heads : undefined;
  }

  #inflateAgain(end: number): Uint8Array {
    this.#gain -= COST_OF_A_MISS;
    const bytes = this.reader.view(this.reader.position, end);
    return (inflateMember(this.inflater, this.inflater.open(bytes), bytes, 0) as Inflated).bytes.slice();
  }

  protected skimmedPiece(
    { header, message, size }: Heads,
    end: number,
    block: Store,
    compressed: () => AsyncIterable<Uint8Array>,
  ): SourcePiece {
    const offset = this.reader.position;
    const skimmed: Skimmed = {
      size,
      stored: { headers: header.fields, message, block, offset, length: end - offset, isArc: false },
      expand: () => readMembers(compressed(), { offset, recover: this.options.recover }),
    };
    return { bytes: NO_BYTES, first: true, last: true, compression: "gzip", offset, end, stray: 0, skimmed };
  }
}
