import { MemoryStore, type Store } from "../../io/bodies/store.ts";
import { WarcError } from "../../io/errors.ts";
import { startsWith } from "../../platform/bytes.ts";
import type { Inflater } from "../../platform/kernel/inflater.ts";
import { inflateMember } from "../members/gzip-format.ts";
import type { Header } from "../warc/header.ts";
import { SEPARATOR } from "../warc/separator.ts";

/** The block of a record whose member is still compressed. It is inflated and checked when its bytes are first needed. */
export class SkimmedBlock implements Store {
  readonly size: number;
  readonly #inflater: Inflater;
  readonly #member: Uint8Array;
  readonly #offset: number;
  readonly #headerSize: number;
  /** What skimming has seen of it. */
  readonly #opening: Uint8Array;
  #whole?: MemoryStore | WarcError;

  constructor(inflater: Inflater, member: Uint8Array, offset: number, header: Header, opening: Uint8Array) {
    this.size = header.length;
    this.#inflater = inflater;
    this.#member = member;
    this.#offset = offset;
    this.#headerSize = header.size;
    this.#opening = opening;
  }

  /** Damage is left for `chunks` to raise, so that only reading fails. */
  get start(): Uint8Array {
    const whole = this.#inflated();
    return whole instanceof WarcError ? this.#opening : whole.start;
  }

  async *chunks(start: number, end: number): AsyncGenerator<Uint8Array> {
    const whole = this.#inflated();
    if (whole instanceof WarcError) throw whole;
    yield* whole.chunks(start, end);
  }

  release(): void {}

  #inflated(): MemoryStore | WarcError {
    if (this.#whole) return this.#whole;
    const member = inflateMember(this.#inflater, this.#inflater.open(this.#member), this.#member, 0);
    const end = this.#headerSize + this.size;
    const at = { offset: this.#offset };
    if (member?.end !== this.#member.length)
      this.#whole = new WarcError("bad-gzip", "a gzip member is damaged after its heads", at);
    else if (!startsWith(member.bytes, SEPARATOR, end))
      this.#whole = new WarcError("bad-length", "no separator follows a skimmed record's block", at);
    else this.#whole = new MemoryStore(member.bytes.slice(this.#headerSize, end));
    return this.#whole;
  }
}
