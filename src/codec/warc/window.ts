import type { WarcError } from "../../io/errors.ts";
import { NO_BYTES } from "../../platform/bytes.ts";
import type { Compression, Skimmed, SourcePiece } from "../members/piece.ts";

/** A member's place in the source (`offset`, `end`) and among the uncompressed bytes (`from`, `to`). */
export interface Member {
  readonly offset: number;
  end: number;
  readonly from: number;
  /** Infinity until its checksum has been checked. */
  to: number;
  /** How many bytes before it belong to no member. */
  readonly stray: number;
}

/** Why the window can get no more bytes for now: a failed source, or a `lost` piece that recovery can step over. */
export interface InputFailure {
  reason: unknown;
  lost?: SourcePiece;
}

/** The uncompressed bytes that the parser is looking at, and the members that they came from. */
export class PieceWindow {
  /** The unread bytes lie from `start` to `end`. A lone piece is used where it is; several are joined in `#own`. */
  bytes: Uint8Array = NO_BYTES;
  start = 0;
  end = 0;
  /** How many uncompressed bytes come before `start`. */
  position = 0;
  compression: Compression = "none";
  /** How far the source has been read. */
  sourceEnd = 0;
  failure?: InputFailure;
  /** The position of the end of input, once it has been seen. */
  finalPosition = Number.POSITIVE_INFINITY;
  /** How many bytes have been put back. */
  reread = 0;
  /** How many bytes follow the last member. */
  trailingStray = 0;

  /** Undefined once it has ended. */
  #input?: AsyncIterator<SourcePiece[]>;
  #batch: SourcePiece[] = [];
  #taken = 0;
  #pending?: Promise<void>;
  /** While a skimmed member is inflated after all: its pieces, and the rest of its batch. */
  #expanding?: { pieces: AsyncIterator<SourcePiece[]>; rest: SourcePiece[] };
  #own: Uint8Array = NO_BYTES;
  /** The piece that was joined last, until its source may have reused it. */
  #lastJoined: Uint8Array = NO_BYTES;
  readonly #members: Member[] = [];
  /** In an uncompressed source, add this to `position` to get the offset in the source. */
  #plainBase = 0;

  constructor(batches: AsyncIterable<SourcePiece[]>) {
    this.#input = batches[Symbol.asyncIterator]();
  }

  get size(): number {
    return this.end - this.start;
  }

  /** Whether views are of memory that later pieces will overwrite. */
  get isJoined(): boolean {
    return this.bytes === this.#own;
  }

  view(from = 0, to = this.size): Uint8Array {
    return this.bytes.subarray(this.start + from, Math.min(this.start + to, this.end));
  }

  consume(count: number): void {
    this.start += count;
    this.position += count;
    // Past the seam, records are cut from their piece again, and need no copy.
    if (this.isJoined && this.size < this.#lastJoined.length) this.#use(this.#lastJoined, this.size);
    // The member that ends here stays, for the record that ends with it.
    while (this.#members.length > 1 && this.#members[0].to < this.position) this.#members.shift();
  }

  /** The member that holds the byte `ahead` of the start; undefined in an uncompressed source. */
  memberAt(ahead: number): Member | undefined {
    const members = this.#members;
    let low = 0;
    for (let high = members.length - 1; low < high; ) {
      const middle = (low + high) >> 1;
      if (members[middle].to > this.position + ahead) high = middle;
      else low = middle + 1;
    }
    return members[low];
  }

  /** The source offset of the first unread byte, or of the member that holds it. */
  get offset(): number {
    if (this.compression === "none") return this.#plainBase + this.position;
    const member = this.memberAt(0);
    return member && member.to > this.position ? member.offset : this.sourceEnd;
  }

  /** Where files of two kinds were joined, the first ends for the parser before the second starts. */
  get #hasPiece(): boolean {
    const piece = this.#batch[this.#taken];
    return piece !== undefined && !this.failure && (piece.compression === this.compression || !this.size);
  }

  /** Adds the next piece, if one is at hand. */
  take(): boolean {
    if (!this.#hasPiece) return false;
    const piece = this.#batch[this.#taken++];
    if (piece.damage) {
      this.failure = { reason: piece.damage, lost: piece };
      return false;
    }
    if (piece.skimmed) {
      this.#expanding = {
        pieces: piece.skimmed.expand()[Symbol.asyncIterator](),
        rest: this.#batch.splice(this.#taken),
      };
      return false;
    }
    if (piece.stray && !piece.first) {
      this.trailingStray = piece.stray;
      this.sourceEnd = piece.end;
      return true;
    }
    const from = this.position + this.size;
    this.compression = piece.compression;
    this.sourceEnd = piece.end;
    if (piece.compression === "none") {
      this.#plainBase = piece.offset - from;
      this.#members.length = 0;
    } else {
      if (piece.first) this.#members.push({ offset: piece.offset, end: 0, from, to: Infinity, stray: piece.stray });
      const member = this.#members[this.#members.length - 1];
      member.end = piece.end;
      if (piece.last) member.to = from + piece.bytes.length;
    }
    if (this.size) this.#join(piece.bytes);
    else this.#use(piece.bytes, piece.bytes.length);
    return true;
  }

  /** Steps over the next piece if it is a skimmed member and nothing before it is unread. */
  takeSkimmed(): Skimmed | undefined {
    const piece = this.#batch[this.#taken];
    if (!piece?.skimmed || this.size || this.failure) return undefined;
    this.#taken++;
    this.#members.length = 0;
    this.position += piece.skimmed.size;
    this.compression = piece.compression;
    this.sourceEnd = piece.end;
    return piece.skimmed;
  }

  /** Waits for the next piece and adds it. False at the end of input or when the input has failed. */
  async pull(): Promise<boolean> {
    while (!this.take()) {
      if (!(await this.ready())) return false;
    }
    return true;
  }

  /** Waits until a piece is at hand, and leaves the unread bytes as they are. */
  async ready(): Promise<boolean> {
    while (this.#taken === this.#batch.length && !this.failure && this.#input) {
      this.#pending ??= this.#receive();
      await this.#pending;
    }
    return this.#hasPiece;
  }

  async fill(count: number): Promise<boolean> {
    while (this.size < count) if (!this.take() && !(await this.pull())) return false;
    return true;
  }

  /** Steps over a lost piece, dropping what is left of the member that it cut off. */
  clear(): { damage: WarcError; offset: number; end: number } {
    const { damage, offset, end } = (this.failure as InputFailure).lost as Required<SourcePiece>;
    this.consume(this.size);
    this.#members.length = 0;
    this.failure = undefined;
    this.sourceEnd = end;
    return { damage, offset, end };
  }

  /** Gives up all that is unread, for `reinterpret` to make new input of. That starts `back` bytes earlier. */
  restart(reinterpret: (rest: AsyncIterable<Uint8Array>) => AsyncIterable<SourcePiece[]>, back = 0): void {
    const input = this.#input;
    const atHand = [this.view().slice(), ...this.#batch.slice(this.#taken).map(({ bytes }) => bytes)];
    async function* rest() {
      yield* atHand;
      if (input)
        for await (const batch of { [Symbol.asyncIterator]: () => input }) for (const { bytes } of batch) yield bytes;
    }
    this.#input = reinterpret(rest())[Symbol.asyncIterator]();
    this.reread += back;
    this.position -= back;
    this.start = this.end;
    this.#taken = this.#batch.length;
  }

  async close(): Promise<void> {
    const closing = this.#input?.return?.().catch(() => {});
    if (!this.#pending) await closing;
  }

  async #receive(): Promise<void> {
    // A source may reuse its buffer for the next chunk.
    if (this.size) this.#join(NO_BYTES);
    try {
      const expanding = this.#expanding;
      const next = await (expanding?.pieces ?? (this.#input as AsyncIterator<SourcePiece[]>)).next();
      if (next.done && expanding) this.#expanding = undefined;
      else if (next.done) {
        this.#input = undefined;
        this.finalPosition = this.position + this.size;
      }
      this.#batch = next.done ? (expanding?.rest ?? []) : next.value;
      this.#taken = 0;
    } catch (reason) {
      this.failure = { reason };
    }
    this.#pending = undefined;
  }

  /** Makes the last `size` of these bytes the unread ones. */
  #use(bytes: Uint8Array, size: number): void {
    this.bytes = bytes;
    this.end = bytes.length;
    this.start = this.end - size;
  }

  #join(bytes: Uint8Array): void {
    const { size } = this;
    this.#lastJoined = bytes;
    if (!this.isJoined || this.end + bytes.length > this.#own.length) {
      const unread = this.view();
      if (this.#own.length < size * 2 + bytes.length) this.#own = new Uint8Array((size + bytes.length) * 2);
      this.#own.set(unread);
      this.bytes = this.#own;
      this.start = 0;
      this.end = size;
    }
    this.bytes.set(bytes, this.end);
    this.end += bytes.length;
  }
}
