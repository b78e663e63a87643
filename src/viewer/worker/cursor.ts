import { type RandomAccess, type Records, readWarc, type WarcRecord } from "../../index.ts";

interface Wish {
  ordinal: number;
  signal: AbortSignal;
  resolve(record: WarcRecord): void;
  reject(reason: unknown): void;
}

/** An idle reading holds buffers, and one of the few connections that a browser allows. */
const IDLE_LIMIT = 10_000;

/** Finds records that have no offset by counting from the start. One pass serves all who wait, and is kept to go on. */
export class Cursor {
  readonly #source: RandomAccess;
  #wishes: Wish[] = [];
  #records?: Records;
  #position = 0;
  #isRunning = false;
  #idle?: ReturnType<typeof setTimeout>;

  constructor(source: RandomAccess) {
    this.#source = source;
  }

  recordAt(ordinal: number, signal: AbortSignal): Promise<WarcRecord> {
    return new Promise((resolve, reject) => {
      this.#wishes.push({ ordinal, signal, resolve, reject });
      if (!this.#isRunning) this.#run();
    });
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    clearTimeout(this.#idle);
    try {
      while (this.#wishes.length) await this.#step();
    } catch (error) {
      for (const wish of this.#wishes.splice(0)) wish.reject(error);
      this.#rewind();
    }
    this.#isRunning = false;
    this.#idle = setTimeout(() => this.#rewind(), IDLE_LIMIT);
  }

  async #step(): Promise<void> {
    if (this.#wishes.every(({ ordinal }) => ordinal < this.#position)) this.#rewind();
    // The scan has reported the damage, and skipped it in the same way.
    this.#records ??= readWarc(this.#source, { skim: true, recover: true, onDamage() {} });
    const { value: record } = await this.#records.next();
    if (!record) throw new Error("the file has changed since it was scanned");
    const position = this.#position++;
    if (!this.#wishes.some(({ ordinal }) => ordinal === position)) record.release();
    this.#wishes = this.#wishes.filter(({ ordinal, signal, resolve, reject }) => {
      if (ordinal === position) resolve(record);
      else if (signal.aborted) reject(signal.reason);
      return ordinal !== position && !signal.aborted;
    });
  }

  #rewind(): void {
    this.#records?.return().catch(() => {});
    this.#records = undefined;
    this.#position = 0;
  }
}
