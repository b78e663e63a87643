import { WarcError } from "../../io/errors.ts";
import { CR, CRLF, KiB, LF, toByteString, utf8 } from "../../platform/bytes.ts";

const LINE_LIMIT = 16 * KiB;
const SIZE_LINE = /^[ \t]*(?:0x)?0*([\da-f]{1,13})[ \t]*(?:;.*)?\r?$/i;
const STRICT_SIZE_LINE = /^[\da-f]+\r$/i;

/** Takes the framing off a chunked body, pushed in parts of any size. */
export class Dechunker {
  /** "done": the last chunk and its trailers have been read. "invalid": the bytes are not chunks. */
  state: "size" | "data" | "after-data" | "trailers" | "done" | "invalid" = "size";
  /** Data chunks that were whole, with standard line ends. */
  wholeChunks = 0;
  /** Whether there were extensions, trailers, odd size lines or bytes after the end. */
  sloppy = false;
  /** Whether anything but line ends came after the last chunk, other than trailers. */
  surplus = false;
  /** The bytes that the current chunk still lacks. */
  remaining = 0;
  /** The bytes that belonged to the chunked body. */
  used = 0;
  /** The trailer lines, with a character for each byte. */
  trailers = "";
  #line = "";

  /** The content among `bytes`, as views of them. */
  push(bytes: Uint8Array): Uint8Array[] {
    const content: Uint8Array[] = [];
    let at = 0;
    while (at < bytes.length && this.state !== "invalid" && this.state !== "done") {
      if (this.state === "data") {
        const part = bytes.subarray(at, at + this.remaining);
        content.push(part);
        at += part.length;
        this.remaining -= part.length;
        if (!this.remaining) this.state = "after-data";
        continue;
      }
      const text = bytes.subarray(at, at + LINE_LIMIT + 1);
      const end = text.indexOf(LF);
      this.#line += toByteString(end < 0 ? text : text.subarray(0, end));
      at += end < 0 ? text.length : end + 1;
      if (this.#line.length > LINE_LIMIT) this.state = "invalid";
      else if (end >= 0) this.#takeLine();
    }
    this.used += at;
    if (this.state === "done" && bytes.subarray(at).some((byte) => byte !== CR && byte !== LF)) {
      this.surplus = this.sloppy = true;
    }
    return content;
  }

  /** Whether the input may end here without any content being cut. */
  get betweenChunks(): boolean {
    if (this.state === "after-data") return this.#line === "" || this.#line === "\r";
    return this.state === "trailers" || this.state === "done" || (this.state === "size" && /^0*\r?$/.test(this.#line));
  }

  #takeLine(): void {
    const line = this.#line;
    const empty = line === "\r" || line === "";
    this.#line = "";
    if (this.state === "after-data") {
      if (line === "\r") this.wholeChunks++;
      else this.sloppy = true;
      this.state = empty ? "size" : "invalid";
    } else if (this.state === "trailers") {
      if (empty) this.state = "done";
      else this.sloppy = true;
      if (!empty && this.trailers.length < LINE_LIMIT) this.trailers += `${line}\n`;
      if (!empty && !/^[\w-]+:/.test(line)) this.surplus = true;
    } else {
      const size = SIZE_LINE.exec(line)?.[1];
      if (!STRICT_SIZE_LINE.test(line)) this.sloppy = true;
      this.remaining = size === undefined ? 0 : Number.parseInt(size, 16);
      this.state = size === undefined ? "invalid" : this.remaining ? "data" : "trailers";
    }
  }
}

/** `mayBeCut` is for a record marked as truncated, whose content is whatever there is. */
export async function* removeChunks(
  chunks: AsyncIterable<Uint8Array>,
  mayBeCut: boolean,
  offset?: number,
  dechunker = new Dechunker(),
) {
  for await (const bytes of chunks) {
    for (const part of dechunker.push(bytes)) yield part;
    if (dechunker.state === "invalid") break;
  }
  if (dechunker.state === "invalid" || !(mayBeCut || dechunker.betweenChunks)) {
    const fault = dechunker.state === "invalid" ? "has invalid framing" : "is cut short";
    throw new WarcError("bad-chunk", `the chunked body ${fault} after ${dechunker.used} bytes`, { offset });
  }
}

export async function* addChunks(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const bytes of chunks) {
    if (bytes.length) yield* [utf8(`${bytes.length.toString(16)}\r\n`), bytes, CRLF];
  }
  yield utf8("0\r\n\r\n");
}
