import { concat, KiB, toByteString } from "../platform/bytes.ts";
import { quote, WarcError } from "./errors.ts";
import { limits } from "./limits.ts";
import { toStream } from "./to-stream.ts";

/** Options for reading a whole body. */
export interface BodyOptions {
  /** The most bytes to return. Default: 256 MiB. `stream()` has no limit. */
  maxSize?: number;
}

/** Options for reading a body as text. */
export interface TextOptions extends BodyOptions {
  /** Overrides the declared charset. */
  charset?: string;
}

const HEADER_CHARSET = /;\s*charset\s*=\s*["']?([^\s"';,]+)/i;
const MARKUP_CHARSET = /<(?:meta\s[^>]*?charset|\?xml\s[^>]*?encoding)\s*=\s*["']?([\w-]+)/i;

/** Bytes that can be read any number of times, in any form. Every read returns memory of its own. */
export abstract class Body implements AsyncIterable<Uint8Array> {
  /** @internal Memory that may be shared with the record. */
  abstract chunks(): AsyncIterable<Uint8Array>;

  /** @internal All the bytes, shared with the record, if they are at hand. */
  held(): Uint8Array | undefined {
    return undefined;
  }

  /** @internal The `Content-Type` that describes these bytes. */
  contentType(): string | undefined {
    return undefined;
  }

  /** @internal All the bytes, in new memory. */
  collect(maxSize: number): Promise<Uint8Array<ArrayBuffer>> {
    return collectChunks(this.chunks(), maxSize, () => this.tooLarge(maxSize));
  }

  /** @internal */
  tooLarge(maxSize: number, offset?: number): WarcError {
    return new WarcError("limit", `the body is larger than ${maxSize} bytes; use stream(), or raise maxSize`, {
      offset,
    });
  }

  /** All the bytes. */
  async bytes(options?: BodyOptions): Promise<Uint8Array<ArrayBuffer>> {
    const maxSize = options?.maxSize ?? limits.bodySize;
    const held = this.held();
    return held && held.length <= maxSize ? new Uint8Array(held) : await this.collect(maxSize);
  }

  /** The text, in the charset that `Content-Type` or the page's own markup declares, and otherwise in UTF-8. */
  async text(options?: TextOptions): Promise<string> {
    const bytes = (options?.maxSize === undefined && this.held()) || (await this.bytes(options));
    const charset = options?.charset ?? declaredCharset(this.contentType() ?? "", bytes) ?? "utf-8";
    let decoder: TextDecoder;
    try {
      decoder = new TextDecoder(charset);
    } catch (cause) {
      throw new WarcError("unknown-charset", `the charset ${quote(charset)} is unknown; pass { charset }`, { cause });
    }
    // In one call, Node reads windows-1252 as ISO 8859-1 and so loses "€" and curly quotes.
    if (decoder.encoding === "windows-1252") return decoder.decode(bytes, { stream: true });
    return decoder.decode(bytes);
  }

  /** The text, parsed as JSON. */
  async json<Value = unknown>(options?: TextOptions): Promise<Value> {
    return JSON.parse(await this.text(options));
  }

  /** A new stream of the bytes, in bounded memory. */
  stream(): ReadableStream<Uint8Array<ArrayBuffer>> {
    return toStream(this);
  }

  /** The same chunks as `stream()`, without the stream. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array<ArrayBuffer>> {
    for await (const chunk of this.chunks()) yield new Uint8Array(chunk);
  }
}

export async function collectChunks(chunks: AsyncIterable<Uint8Array>, maxSize: number, tooLarge: () => Error) {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > maxSize) throw tooLarge();
    parts.push(chunk);
  }
  return concat(parts);
}

export function declaredCharset(contentType: string, bytes: Uint8Array): string | undefined {
  const inHeader = HEADER_CHARSET.exec(contentType)?.[1];
  if (inHeader || !/html|xml/i.test(contentType)) return inHeader;
  const inMarkup = MARKUP_CHARSET.exec(toByteString(bytes.subarray(0, KiB)))?.[1];
  // Markup that could be read as ASCII is not in UTF-16, whatever it says.
  return inMarkup && /^utf-16/i.test(inMarkup) ? undefined : inMarkup;
}

/** A body that is worked out anew on each read. */
export class DerivedBody extends Body {
  readonly chunks: () => AsyncIterable<Uint8Array>;
  readonly #contentType: string | undefined;

  constructor(chunks: () => AsyncIterable<Uint8Array>, contentType: string | undefined) {
    super();
    this.chunks = chunks;
    this.#contentType = contentType;
  }

  override contentType(): string | undefined {
    return this.#contentType;
  }
}
