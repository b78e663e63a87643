import type { Warning } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import { CR, LF, toByteString } from "../../platform/bytes.ts";

const COLON = 58;
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Oddities that a scan notes, as bits. */
export const QUIRK = { bareLf: 1, folded: 2, malformed: 4, unterminated: 8 };

/** Where the lines of a head lie, counted from its first byte. */
export interface Layout {
  /** The whole head, with the empty line that ends it. */
  size: number;
  /** The end of the start line's text. */
  startLine: number;
  /** For each field: its start, its colon, and the end of its value. */
  spans: number[];
  quirks: number;
}

/**
 * Finds the lines of the head at `start`: a start line if `hasStartLine`, then fields up to the first empty line.
 * If `end` comes first, or the limit on fields is passed, the layout is marked as unterminated.
 */
export function scanHead(bytes: Uint8Array, start: number, end: number, hasStartLine = true): Layout {
  const spans: number[] = [];
  let startLine = hasStartLine ? -1 : 0;
  let quirks = QUIRK.unterminated;
  let at = start;
  for (let lines = 0; at < end && lines <= limits.fieldCount + 1; lines++) {
    const line = at;
    while (at < end && bytes[at] !== COLON && bytes[at] !== LF) at++;
    const colon = at < end && bytes[at] === COLON ? at : line;
    // Four bytes for each turn of the loop make it nearly twice as quick.
    while (at + 4 <= end && bytes[at] !== LF && bytes[at + 1] !== LF && bytes[at + 2] !== LF && bytes[at + 3] !== LF)
      at += 4;
    while (at < end && bytes[at] !== LF) at++;
    const textEnd = at > line && bytes[at - 1] === CR ? at - 1 : at;
    if (at < end && textEnd === at) quirks |= QUIRK.bareLf;
    at++;
    if (startLine < 0) startLine = textEnd - start;
    else if (textEnd === line) {
      if (at <= end) quirks &= ~QUIRK.unterminated;
      break;
    } else if (isSpace(bytes[line]) && spans.length) {
      spans[spans.length - 1] = textEnd - start;
      quirks |= QUIRK.folded;
    } else if (colon > line) spans.push(line - start, colon - start, textEnd - start);
    else quirks |= QUIRK.malformed;
  }
  return { size: Math.min(at, end) - start, startLine: Math.max(startLine, 0), spans, quirks };
}

function isSpace(byte: number): boolean {
  return byte === 32 || byte === 9;
}

function lowerCase(code: number): number {
  return code >= 65 && code <= 90 ? code + 32 : code;
}

/** Header bytes have no declared charset: servers send UTF-8 or Latin-1. */
function decodeText(bytes: Uint8Array): string {
  const text = decoder.decode(bytes);
  return text.includes("\ufffd") ? toByteString(bytes) : text;
}

/** Header fields in stored order, with repeats. Names are matched in any letter case. */
export class Fields implements Iterable<[string, string]> {
  /** Memory that starts with the head, and may go on. */
  readonly #bytes: Uint8Array;
  readonly #layout: Layout;
  #ascii?: string;

  /** @internal */
  constructor(bytes: Uint8Array, layout: Layout) {
    this.#bytes = bytes;
    this.#layout = layout;
  }

  /** @internal */
  static parse(bytes: Uint8Array, hasStartLine = true): Fields {
    return new Fields(bytes, scanHead(bytes, 0, bytes.length, hasStartLine));
  }

  /** The number of fields. */
  get size(): number {
    return this.#layout.spans.length / 3;
  }

  /** The first value of that name, trimmed. */
  get(name: string): string | undefined {
    const index = this.#indexOf(name, 0);
    return index < 0 ? undefined : this.#value(index);
  }

  /** Every value of that name. */
  getAll(name: string): string[] {
    const values: string[] = [];
    for (let index = this.#indexOf(name, 0); index >= 0; index = this.#indexOf(name, index + 3)) {
      values.push(this.#value(index));
    }
    return values;
  }

  /** Whether there is a field of that name. */
  has(name: string): boolean {
    return this.#indexOf(name, 0) >= 0;
  }

  /** Each name, as it is spelled, with its value. */
  *[Symbol.iterator](): IterableIterator<[string, string]> {
    const { spans } = this.#layout;
    for (let index = 0; index < spans.length; index += 3) {
      yield [this.#text(spans[index], spans[index + 1]), this.#value(index)];
    }
  }

  /** A copy of the head exactly as stored, from its start line to the empty line that ends it. */
  bytes(): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.raw);
  }

  /** The fields as pairs, for `JSON.stringify`. */
  toJSON(): [string, string][] {
    return [...this];
  }

  /** @internal */
  get raw(): Uint8Array {
    return this.#bytes.subarray(0, this.#layout.size);
  }

  /** @internal */
  get startLine(): string {
    return this.#text(0, this.#layout.startLine);
  }

  /** @internal Each field's line, with a character for each byte. */
  rawLines(): string[] {
    const { spans } = this.#layout;
    const text = toByteString(this.raw);
    return Array.from({ length: this.size }, (_, field) => text.slice(spans[field * 3], spans[field * 3 + 2]));
  }

  /** @internal The value as a whole number, without making a string: undefined if absent, NaN if it is no number. */
  integer(name: string): number | undefined {
    const index = this.#indexOf(name, 0);
    if (index < 0) return undefined;
    const end = this.#layout.spans[index + 2];
    let at = this.#layout.spans[index + 1] + 1;
    while (at < end && this.#bytes[at] <= 32) at++;
    const start = at;
    let value = 0;
    for (; at < end && this.#bytes[at] >= 48 && this.#bytes[at] <= 57; at++) value = value * 10 + this.#bytes[at] - 48;
    const digits = at - start;
    while (at < end && this.#bytes[at] <= 32) at++;
    return digits && at === end && Number.isSafeInteger(value) ? value : Number.NaN;
  }

  /** @internal */
  quirks(what: string): Warning[] {
    const { quirks } = this.#layout;
    const warnings: Warning[] = [];
    if (quirks & QUIRK.bareLf) warnings.push({ code: "bare-lf", message: `${what} has lines that end in a bare LF` });
    if (quirks & QUIRK.folded) warnings.push({ code: "folded-line", message: `${what} has a folded line` });
    if (quirks & QUIRK.malformed)
      warnings.push({ code: "malformed-line", message: `${what} has a line that is no field` });
    if (!this.#asciiText() && decoder.decode(this.raw).includes("\ufffd")) {
      warnings.push({ code: "not-utf8", message: `${what} has bytes that are not UTF-8; they are read as Latin-1` });
    }
    return warnings;
  }

  #indexOf(name: string, from: number): number {
    const bytes = this.#bytes;
    const { spans } = this.#layout;
    for (let index = from; index < spans.length; index += 3) {
      const start = spans[index];
      let end = spans[index + 1];
      while (end > start && isSpace(bytes[end - 1])) end--;
      if (end - start !== name.length) continue;
      let at = name.length - 1;
      while (at >= 0 && lowerCase(bytes[start + at]) === lowerCase(name.charCodeAt(at))) at--;
      if (at < 0) return index;
    }
    return -1;
  }

  #value(index: number): string {
    const { spans, quirks } = this.#layout;
    const value = this.#text(spans[index + 1] + 1, spans[index + 2]);
    if (!(quirks & QUIRK.folded)) return value;
    const lines = value.split("\n").map((line) => line.trim());
    return lines.filter(Boolean).join(" ");
  }

  #text(from: number, to: number): string {
    let start = from;
    let end = to;
    while (start < end && isSpace(this.#bytes[start])) start++;
    while (start < end && isSpace(this.#bytes[end - 1])) end--;
    const text = this.#asciiText();
    return text ? text.slice(start, end) : decodeText(this.#bytes.subarray(start, end));
  }

  /** The whole head, if it is all ASCII, so that its places are those of the bytes. Otherwise empty. */
  #asciiText(): string {
    if (this.#ascii === undefined) {
      const text = decoder.decode(this.raw);
      this.#ascii = text.length === this.#layout.size && !text.includes("\ufffd") ? text : "";
    }
    return this.#ascii;
  }
}
