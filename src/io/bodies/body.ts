import { concat } from "../../platform/bytes.ts";
import { toStream } from "../async/to-stream.ts";
import { isUndecodable, WarcError } from "../errors.ts";
import { limits } from "../limits.ts";
import { decodeText } from "./text.ts";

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

/** What `body.start` gives. */
export interface BodyStart {
  /** At most as many bytes as were asked for. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** Whether the body goes on after them. */
  readonly hasMore: boolean;
  /** Why the body could not be decoded any further. */
  readonly error?: WarcError;
}

/** The codings and chunk framing that the bytes of an HTTP body still have. */
export interface Layers {
  /** In the order they were applied. */
  readonly names: readonly string[];
  /** The same body without them. */
  decoded(): Body;
}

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

  /** @internal Undefined for bytes that no HTTP head has ever called compressed or chunked. */
  layers(): Layers | undefined {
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

  /** The text, in the charset that a browser would use, and in UTF-8 if none is declared. See {@link decodeText}. */
  async text(options?: TextOptions): Promise<string> {
    const bytes = (options?.maxSize === undefined && this.held()) || (await this.bytes(options));
    return decodeText(bytes, { contentType: this.contentType(), charset: options?.charset });
  }

  /** The first `size` bytes. Nothing after them is decoded. If decoding fails, it gives what came before. */
  start(size: number): Promise<BodyStart> {
    return firstBytes(this.chunks(), size);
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

export async function firstBytes(chunks: AsyncIterable<Uint8Array>, limit: number): Promise<BodyStart> {
  const parts: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of chunks) {
      parts.push(chunk.subarray(0, limit - size));
      size += chunk.length;
      if (size > limit) break;
    }
  } catch (error) {
    if (!isUndecodable(error)) throw error;
    return { bytes: concat(parts), hasMore: false, error };
  }
  return { bytes: concat(parts), hasMore: size > limit };
}

/** A body that is worked out anew on each read. */
export class DerivedBody extends Body {
  readonly chunks: () => AsyncIterable<Uint8Array>;
  readonly #contentType: string | undefined;
  readonly #layers: Layers | undefined;

  constructor(chunks: () => AsyncIterable<Uint8Array>, contentType: string | undefined, layers?: Layers) {
    super();
    this.#layers = layers;
    this.chunks = chunks;
    this.#contentType = contentType;
  }

  override contentType(): string | undefined {
    return this.#contentType;
  }

  override layers(): Layers | undefined {
    return this.#layers;
  }
}
