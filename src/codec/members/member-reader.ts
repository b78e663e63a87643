import { WarcError } from "../../io/errors.ts";
import { CHUNK_SIZE } from "../../io/limits.ts";
import type { ByteReader } from "../../io/sources/byte-reader.ts";
import type { RandomAccess } from "../../io/sources/source.ts";
import { concat, find, NO_BYTES, startsWith } from "../../platform/bytes.ts";
import type { Inflater } from "../../platform/kernel/inflater.ts";
import { loadInflater } from "../../platform/kernel/load-inflater.ts";
import { lazy } from "../../platform/lazy.ts";
import type { Framing } from "./framing.ts";
import { gzipFraming } from "./gzip.ts";
import { GZIP_MAGIC, SMALLEST_MEMBER, WHOLE_MEMBER_LIMIT } from "./gzip-format.ts";
import { GzipRuns } from "./gzip-runs.ts";
import { compressedMagic, isBlank, WARC_MAGIC, ZSTD_DICTIONARY_FRAME } from "./magic.ts";
import { lostPiece, type SourcePiece, wholeMember } from "./piece.ts";
import type { MemberRecovery } from "./search.ts";

// Each lookup needs it, and Node resolves the name anew for each `import()`.
const loadZstd = lazy(() => import("./zstd.ts"));

export interface MemberOptions {
  recover?: boolean;
  /** The source offset of the first byte. */
  offset?: number;
  /** The whole source, where there is one. */
  source?: RandomAccess;
  /** Only the first member or so is wanted: inflate nothing ahead. */
  single?: boolean;
  /** Under `single`: that member is too large to be inflated in one call. */
  isLarge?: boolean;
  /** Bodies will seldom be read, so they need not be kept. */
  rereadBodies?: boolean;
  /** Stands in for the usual way through sound gzip members. */
  fastPath?: (
    reader: ByteReader,
    inflater: Inflater,
    options: MemberOptions,
  ) => Promise<{ next(): Promise<SourcePiece[]> }>;
}

/** The framing that `magic` announces at the reader's position. */
export async function openFraming(magic: Uint8Array, reader: ByteReader, source?: RandomAccess): Promise<Framing> {
  return magic === GZIP_MAGIC ? gzipFraming() : (await loadZstd()).openZstd(reader, source);
}

/** Turns the members or frames of one file into pieces. */
export class MemberReader {
  readonly #reader: ByteReader;
  readonly #framing: Framing;
  /** Stray bytes that no piece has reported yet. */
  #stray = 0;
  /** The first content of the member being streamed, which shows what a damaged one held. */
  #opening?: Uint8Array;
  #recovery?: MemberRecovery;

  constructor(reader: ByteReader, framing: Framing) {
    this.#reader = reader;
    this.#framing = framing;
  }

  async *read(options: MemberOptions): AsyncGenerator<SourcePiece[]> {
    const { recover, single, isLarge, fastPath } = options;
    const reader = this.#reader;
    const framing = this.#framing;
    const inflater = framing.compression === "gzip" && !single ? await loadInflater() : undefined;
    const runs = inflater && ((await fastPath?.(reader, inflater, options)) ?? new GzipRuns(reader, inflater));
    let lastMember = reader.position;
    for (let first = true; reader.size || (await reader.fill(1)); first = false) {
      let offset = reader.position;
      this.#opening = undefined;
      if (!first && !startsWith(reader.view(), framing.magic)) {
        await reader.fill(SMALLEST_MEMBER);
        const other = compressedMagic(reader.view());
        // A zstd dictionary counts only at the start of a file.
        if (
          startsWith(reader.view(), WARC_MAGIC) ||
          (other && other !== framing.magic && other !== ZSTD_DICTIONARY_FRAME)
        )
          return;
      }
      try {
        if (!first || framing.skipFiller) await this.#skipToMember();
        offset = reader.position;
        if (!reader.size) continue;
        lastMember = offset;
        // Stray bytes are reported by the parser, which a skimmed member passes by.
        const pieces = (!this.#stray && (await runs?.next())) || (isLarge ? [] : this.#wholeMembers(!runs && !single));
        if (pieces.length) yield this.#withStray(pieces);
        else yield* this.#streamMember(single ? CHUNK_SIZE : WHOLE_MEMBER_LIMIT);
      } catch (error) {
        if (!recover || !(error instanceof WarcError) || reader.failure) throw error;
        this.#stray = 0;
        this.#recovery ??= new (await import("./search.ts")).MemberRecovery(reader, framing);
        await this.#recovery.skipDamage(offset, error, this.#opening);
        yield [lostPiece(error, framing.compression, offset, reader.position)];
      }
    }
    reader.throwFailure();
    const end = wholeMember(NO_BYTES, framing.compression, lastMember, reader.position);
    if (this.#stray) yield [{ ...end, first: false, last: false, stray: this.#stray }];
  }

  #wholeMembers(many: boolean): SourcePiece[] {
    const reader = this.#reader;
    const pieces: SourcePiece[] = [];
    for (let total = 0; total < CHUNK_SIZE && (many || !pieces.length); ) {
      const member = this.#framing.whole(reader.view());
      if (!member) break;
      pieces.push(wholeMember(member.bytes, this.#framing.compression, reader.position, reader.position + member.used));
      reader.skip(member.used);
      total += member.bytes.length + member.used;
    }
    return pieces;
  }

  /** Content is held back until its checksum is checked, unless there is too much of it. */
  async *#streamMember(heldLimit: number): AsyncGenerator<SourcePiece[]> {
    const reader = this.#reader;
    const { compression } = this.#framing;
    const offset = reader.position;
    let held: SourcePiece[] = [];
    let size = 0;
    const hold = (bytes: Uint8Array) => {
      held.push({ bytes, first: size === 0, last: false, compression, offset, end: reader.position, stray: 0 });
      size += bytes.length;
    };
    try {
      for await (const bytes of this.#framing.stream(reader)) {
        this.#opening ??= bytes;
        if (size > heldLimit) yield this.#withStray(held.splice(0));
        hold(bytes);
      }
    } catch (error) {
      // What comes before a cut is sound, and may hold whole records.
      if (held.length && (reader.failure || (error as WarcError).code === "truncated")) yield this.#withStray(held);
      throw error;
    }
    if (size <= heldLimit) {
      held = [wholeMember(concat(held.map((piece) => piece.bytes)), compression, offset, reader.position)];
    } else held.push({ ...(held.pop() as SourcePiece), last: true, end: reader.position });
    yield this.#withStray(held);
  }

  /** Stray bytes go with the member after them, so that no member waits for input that may be long in coming. */
  #withStray(pieces: SourcePiece[]): SourcePiece[] {
    if (this.#stray && pieces.length) {
      pieces[0] = { ...pieces[0], stray: this.#stray };
      this.#stray = 0;
    }
    return pieces;
  }

  async #skipToMember(): Promise<void> {
    if (startsWith(this.#reader.view(), this.#framing.magic)) return;
    await this.#framing.skipFiller?.(this.#reader);
    await this.#skipStray();
  }

  /** Skips padding, and junk that is too short to be the remains of a member. */
  async #skipStray(): Promise<void> {
    const reader = this.#reader;
    const { magic, skipFiller } = this.#framing;
    const start = reader.position;
    await reader.fill(SMALLEST_MEMBER);
    // A skippable frame is no stray.
    if (skipFiller && reader.view()[3] === 0x18) return;
    const junk = find(reader.view(start, start + SMALLEST_MEMBER), magic);
    if (junk > 0) reader.skip(junk);
    while (await reader.fill(1)) {
      const end = reader.view().findIndex((byte) => !isBlank(byte));
      reader.skip(end < 0 ? reader.size : end);
      if (end >= 0) break;
    }
    // Zeros that stop inside a member have wiped its start: the damage begins where they do.
    if ((await reader.fill(magic.length)) && !startsWith(reader.view(), magic)) reader.seek(start);
    this.#stray += reader.position - start;
  }
}
