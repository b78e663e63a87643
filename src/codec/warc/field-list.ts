import { quote, WarcError } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import { fromByteString, toByteString, utf8 } from "../../platform/bytes.ts";
import { Fields } from "./fields.ts";

/** A field's value. An array repeats the field; `null` or `undefined` leaves it out. */
export type FieldValue = string | number | readonly string[] | null | undefined;

/** Fields as an object, or as pairs such as a `Headers` or another record's `headers`. */
export type FieldsInit = Record<string, FieldValue> | Iterable<readonly [string, string]>;

export const TOKEN = /^[!#$%&'*+.^_`|~\w-]+$/;

/** One line of a head, with a character for each byte, so that stored lines survive an edit as they are. */
interface Line {
  key: string;
  text: string;
}

/** Text that is safe inside one line of a head, with a character for each byte. */
export function lineText(what: string, text: string, isBytes = false): string {
  if (/^[ -~]*$/.test(text)) return text;
  if (/[\r\n\0]/.test(text)) throw new WarcError("invalid-field", `${what} contains CR, LF or NUL: ${quote(text)}`);
  return isBytes ? text : toByteString(utf8(text));
}

function line(name: string, value: string | number, isBytes = false): Line {
  if (!TOKEN.test(name)) throw new WarcError("invalid-field", `${quote(name)} is not a valid field name`);
  return { key: name.toLowerCase(), text: `${name}: ${lineText(name, String(value), isBytes)}` };
}

function lineValue({ text }: Line): string {
  return text.slice(text.indexOf(":") + 1).replace(/^[\t-\r ]+|(?<![\t-\r ])[\t-\r ]+$/g, "");
}

function linesOf(init: FieldsInit): Line[] {
  if (init instanceof Fields) {
    return init.rawLines().map((text) => ({ key: text.slice(0, text.indexOf(":")).trim().toLowerCase(), text }));
  }
  // `Headers` holds the bytes that the server sent, not text.
  if (Symbol.iterator in init)
    return Array.from(init as Iterable<[string, string]>, ([name, value]) =>
      line(name, value, init instanceof Headers),
    );
  const lines: Line[] = [];
  for (const [name, value] of Object.entries(init)) {
    if (Array.isArray(value)) for (const one of value) lines.push(line(name, one));
    else if (value !== null && value !== undefined) lines.push(line(name, value as string | number));
  }
  return lines;
}

/** Fields that are being put together or edited. */
export class FieldList {
  #lines: Line[];

  constructor(init?: FieldsInit) {
    this.#lines = init ? linesOf(init) : [];
  }

  get(name: string): string | undefined {
    const index = this.#indexOf(name.toLowerCase());
    return index < 0 ? undefined : lineValue(this.#lines[index]);
  }

  getAll(name: string): string[] {
    const key = name.toLowerCase();
    return this.#indexOf(key) < 0 ? [] : this.#lines.filter((line) => line.key === key).map(lineValue);
  }

  clone(): FieldList {
    const copy = new FieldList();
    copy.#lines = [...this.#lines];
    return copy;
  }

  /** Replaces the field in its place, or adds it at the end. */
  set(name: string, value: string | number | undefined): void {
    this.#replace(name.toLowerCase(), value === undefined ? [] : [line(name, value)]);
  }

  /** As `set`, for values that have a character for each byte, as those from `get` do. */
  setBytes(name: string, values: string[]): void {
    this.#replace(
      name.toLowerCase(),
      values.map((value) => line(name, value, true)),
    );
  }

  /** Each field's name as it is spelled. */
  names(): string[] {
    return this.#lines.map(({ text }) => text.slice(0, text.indexOf(":")).trim());
  }

  setDefault(name: string, value: string | undefined): void {
    if (this.get(name) === undefined && value !== undefined) this.#lines.push(line(name, value));
  }

  /** Replaces the fields that `init` names, and keeps the rest. */
  patch(init: FieldsInit): void {
    const lines = linesOf(init);
    const keys = Symbol.iterator in init ? lines.map(({ key }) => key) : Object.keys(init).map((n) => n.toLowerCase());
    for (const key of new Set(keys)) {
      const named = lines.filter((line) => line.key === key);
      this.#replace(key, named);
    }
  }

  /** Takes the lines of that name from `other`. */
  copy(name: string, other: FieldList): void {
    const key = name.toLowerCase();
    const named = other.#lines.filter((line) => line.key === key);
    this.#replace(key, named);
  }

  addPrefix(name: string, prefix: string): void {
    const key = name.toLowerCase();
    this.#lines = this.#lines.map((line) =>
      line.key === key ? { key: prefix.toLowerCase() + key, text: prefix + line.text } : line,
    );
  }

  /** The lines, each with its CRLF, with a character for each byte. */
  toString(): string {
    let text = "";
    for (const line of this.#lines) text += `${line.text}\r\n`;
    return text;
  }

  /** The head: `startLine`, the fields and the empty line. One that the reader would refuse is refused here. */
  toBytes(startLine: string): Uint8Array {
    const text = `${startLine}\r\n${this}\r\n`;
    if (text.length > limits.headerSize || this.#lines.length > limits.fieldCount) {
      throw new WarcError(
        "limit",
        `a head may have ${limits.headerSize} bytes and ${limits.fieldCount} fields at most`,
      );
    }
    return fromByteString(text);
  }

  #indexOf(key: string): number {
    for (let index = 0; index < this.#lines.length; index++) if (this.#lines[index].key === key) return index;
    return -1;
  }

  #replace(key: string, lines: Line[]): void {
    const index = this.#indexOf(key);
    if (index < 0) this.#lines.push(...lines);
    else
      this.#lines = this.#lines.slice(0, index).concat(
        lines,
        this.#lines.slice(index).filter((line) => line.key !== key),
      );
  }
}
