import { unlessStalled } from "../../io/async/iterate.ts";
import { MemoryStore, type Store } from "../../io/bodies/store.ts";
import { WarcError } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import type { ByteReader } from "../../io/sources/byte-reader.ts";
import { CR, concatPrivately, KiB, MiB, NO_BYTES, startsWith } from "../../platform/bytes.ts";
import type { DeflateInput, Inflater } from "../../platform/kernel/inflater.ts";
import type { Message } from "../http/head.ts";
import { parseMessage } from "../http/head.ts";
import { headerEnd, inflateMember, WHOLE_MEMBER_LIMIT } from "../members/gzip-format.ts";
import { WARC_MAGIC } from "../members/magic.ts";
import type { MemberOptions } from "../members/member-reader.ts";
import type { Skimmed } from "../members/piece.ts";
import { type SourcePiece, wholeMember } from "../members/piece.ts";
import { readMembers } from "../members/read.ts";
import type { Header } from "../warc/header.ts";
import { parseWarcHeader } from "../warc/header.ts";
import { blockInSource } from "../warc/large-block.ts";
import { SEPARATOR } from "../warc/separator.ts";
import { possibleEnds, possibleEndsIn, stretchFor } from "./member-end.ts";
import { SkimmedBlock } from "./skimmed-block.ts";

/** How much is inflated to find both heads. Most lie within the first of these. */
const OPENINGS = [1024, 8 * KiB, 64 * KiB];
/** A member with less content is inflated, which is as quick. */
const SMALLEST_SKIMMED = 4 * KiB;
/** The input that is looked at in one go. */
const BATCH = 256 * KiB;

/** The first of a member's content, with what its heads say. */
interface Opening {
  bytes: Uint8Array;
  header: Header;
  message: Message;
  /** The member's content, if the header is right. */
  size: number;
  /** Where the search for its end starts, counted from the member's start. */
  searchFrom: number;
  /** Where that search ends. */
  stretch: number;
}

/** The heads, if they are regular and end well inside `content`. */
function headsIn(content: Uint8Array): Pick<Opening, "bytes" | "header" | "message"> | undefined {
  const bytes = concatPrivately([content]);
  try {
    const header = startsWith(bytes, WARC_MAGIC) && parseWarcHeader({ view: () => bytes, offset: 0 });
    if (!header || !(header.length >= SMALLEST_SKIMMED)) return undefined;
    const start = bytes.subarray(header.size);
    const message = parseMessage(header.fields, { size: header.length, start });
    // What follows a head can show that it is an interim one, or has a spare line.
    const isSettled = !message.fault && message.payload + 8 < start.length && start[message.payload] !== CR;
    return isSettled ? { bytes, header, message } : undefined;
  } catch (error) {
    if (error instanceof WarcError) return undefined;
    throw error;
  }
}

/** Gives members with only their heads inflated, wherever their end can be told without the rest. */
export class Skimmer {
  readonly #reader: ByteReader;
  readonly #inflater: Inflater;
  readonly #options: MemberOptions;
  /** How much of the source has been searched in vain. A limit on it keeps wrong lengths from taking quadratic time. */
  #wasted = 0;

  constructor(reader: ByteReader, inflater: Inflater, options: MemberOptions) {
    this.#reader = reader;
    this.#inflater = inflater;
    this.#options = options;
  }

  /** Some members from the reader's position on. With none, the next one must be read as a stream. */
  async next(): Promise<SourcePiece[]> {
    const reader = this.#reader;
    await this.#buffer(2 * MiB);
    const pieces = this.#skimBuffered();
    const opening = pieces.length ? undefined : this.#openingAt(this.#inflater.open(reader.view()), reader.view(), 0);
    if (!opening) return pieces;
    if (opening.size > WHOLE_MEMBER_LIMIT) return this.#skimLarge();
    await this.#buffer(opening.stretch);
    return this.#skimBuffered(true);
  }

  /** A slow source must not hold back the members that are here. */
  async #buffer(size: number): Promise<void> {
    const reader = this.#reader;
    while (reader.size < size && (await unlessStalled(reader.more())));
  }

  #openingAt(input: DeflateInput, bytes: Uint8Array, start: number, sizes = OPENINGS): Opening | undefined {
    const at = headerEnd(this.#inflater, bytes, start);
    for (const limit of at > 0 && at < bytes.length ? sizes : []) {
      const inflated = input.inflate(at, limit);
      if (inflated.state !== "full") return undefined;
      const heads = headsIn(inflated.bytes);
      if (!heads) continue;
      const size = heads.header.size + heads.header.length + SEPARATOR.length;
      return {
        bytes: heads.bytes,
        header: heads.header,
        message: heads.message,
        size,
        searchFrom: at - start,
        stretch: at - start + stretchFor(size),
      };
    }
    return undefined;
  }

  /** It stops at a member whose stretch is not all buffered, unless `hasWaited` for that. */
  #skimBuffered(hasWaited = false): SourcePiece[] {
    const reader = this.#reader;
    const inflater = this.#inflater;
    const bytes = reader.view();
    const input = inflater.open(bytes);
    const base = reader.position;
    const pieces: SourcePiece[] = [];
    for (let at = 0, content = 0; at < BATCH && content < WHOLE_MEMBER_LIMIT; at = reader.position - base) {
      const opening = this.#openingAt(input, bytes, at);
      const isBuffered = opening && at + opening.stretch <= bytes.length;
      if (opening && (opening.size > WHOLE_MEMBER_LIMIT || (!isBuffered && !reader.ended && !(hasWaited && at === 0))))
        break;
      // Where the file ends within the stretch, it may have been cut before the true end.
      const ends = isBuffered
        ? possibleEnds(input, bytes, opening.size, at + opening.searchFrom, at + opening.stretch)
        : [];
      if (opening && ends.length === 1) {
        const member = new Uint8Array(bytes.subarray(at, ends[0]));
        const offset = base + at;
        const block = () =>
          new SkimmedBlock(inflater, member, offset, opening.header, opening.bytes.subarray(opening.header.size));
        pieces.push(
          this.#piece(opening, base + ends[0], block, () => new MemoryStore(member).chunks(0, member.length)),
        );
        content += opening.bytes.length;
      } else {
        const member = inflateMember(inflater, input, bytes, at);
        if (!member) break;
        pieces.push(wholeMember(concatPrivately([member.bytes]), "gzip", base + at, base + member.end));
        content += member.bytes.length;
      }
      reader.seek(pieces[pieces.length - 1].end);
    }
    return pieces;
  }

  /** Its bytes are not kept, so it needs a source that can give them again. */
  async #skimLarge(): Promise<SourcePiece[]> {
    const reader = this.#reader;
    const { source } = this.#options;
    const offset = reader.position;
    const opening = this.#openingAt(this.#inflater.open(reader.view()), reader.view(), 0, [limits.headerSize]);
    if (!source || source.sequentialOnly || !opening || this.#wasted > 4 * offset) return [];
    const [end, other] = await possibleEndsIn(
      this.#inflater,
      source,
      opening.size,
      offset + opening.searchFrom,
      offset + opening.stretch,
    );
    if (end === undefined || other !== undefined) {
      this.#wasted += Math.min(opening.stretch, (await source.size()) - offset);
      return [];
    }
    const block = () => blockInSource(source, { header: opening.header, offset, isPlain: false }, opening.bytes);
    const piece = this.#piece(opening, end, block, () => source.chunks(offset, end));
    await reader.jumpTo(end, source);
    return [piece];
  }

  #piece(
    { header, message, size }: Opening,
    end: number,
    block: () => Store,
    compressed: () => AsyncIterable<Uint8Array>,
  ): SourcePiece {
    const offset = this.#reader.position;
    const skimmed: Skimmed = {
      size,
      headers: header.fields,
      toStored: () => ({
        headers: header.fields,
        message,
        block: block(),
        offset,
        length: end - offset,
        isArc: false,
      }),
      expand: () => readMembers(compressed(), { offset, recover: this.#options.recover }),
    };
    return { bytes: NO_BYTES, first: true, last: true, compression: "gzip", offset, end, stray: 0, skimmed };
  }
}
