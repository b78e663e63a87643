/** Two independent unsigned halves of a 64-bit hash. */
export type Hash64 = [number, number];

function avalanche(state: number): number {
  const once = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}

/** Quick, and not cryptographic. Saved Bloom filters depend on it, so a change needs a new version of their format. */
export function hash64(text: string): Hash64 {
  let high = 0x6a09e667;
  let low = 0x3c6ef372;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    high = Math.imul(high ^ code, 0x9e3779b1);
    high ^= high >>> 15;
    low = Math.imul(low ^ code, 0x5bd1e995);
    low ^= low >>> 13;
  }
  const first = avalanche(high + text.length);
  return [first, avalanche(low + first)];
}

/** A number for each text, in 12 bytes a slot: only the text's hash is kept. */
export class HashCounts {
  /** Two halves of a hash, then its count. A count of 0 marks a free slot. */
  #slots = new Uint32Array(3 * 256);
  #size = 0;

  get([high, low]: Hash64): number {
    return this.#slots[this.#find(high, low) + 2];
  }

  increase([high, low]: Hash64): void {
    const at = this.#find(high, low);
    this.#slots[at] = high;
    this.#slots[at + 1] = low;
    if (this.#slots[at + 2]++ === 0 && ++this.#size * 4 > this.#slots.length) this.#grow();
  }

  #find(high: number, low: number): number {
    const slots = this.#slots;
    let at = (low & (slots.length / 3 - 1)) * 3;
    while (slots[at + 2] && (slots[at] !== high || slots[at + 1] !== low)) at = at + 3 === slots.length ? 0 : at + 3;
    return at;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Uint32Array(old.length * 2);
    for (let from = 0; from < old.length; from += 3) {
      if (!old[from + 2]) continue;
      const to = this.#find(old[from], old[from + 1]);
      for (let word = 0; word < 3; word++) this.#slots[to + word] = old[from + word];
    }
  }
}

/** A map that forgets all but the keys set lately: at least `size` of them, and at most twice that. */
export class RecentMap<Value> {
  readonly #size: number;
  #newer = new Map<number, Value>();
  #older = new Map<number, Value>();

  constructor(size: number) {
    this.#size = size;
  }

  get(key: string): Value | undefined {
    const hash = asNumber(key);
    return this.#newer.get(hash) ?? this.#older.get(hash);
  }

  delete(key: string): void {
    for (const map of [this.#newer, this.#older]) map.delete(asNumber(key));
  }

  set(key: string, value: Value): void {
    if (this.#newer.size >= this.#size) [this.#older, this.#newer] = [this.#newer, new Map()];
    this.#newer.set(asNumber(key), value);
  }
}

/** A string cut from a header or a page would keep all of that text alive. */
function asNumber(key: string): number {
  const [high, low] = hash64(key);
  return high * 2 ** 21 + (low >>> 11);
}
