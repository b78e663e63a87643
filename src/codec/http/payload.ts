import { Block } from "../../io/bodies/block.ts";
import type { Layers } from "../../io/bodies/body.ts";
import { Body, collectChunks } from "../../io/bodies/body.ts";
import { isInMemory } from "../../io/bodies/store.ts";
import { quote, WarcError, type Warning } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import { concat, NO_BYTES, plainView } from "../../platform/bytes.ts";
import { lazy } from "../../platform/lazy.ts";
import type { Stored } from "../warc/stored.ts";
import { Dechunker, removeChunks } from "./chunks.ts";
import { isStoredPlain, listCodings, withoutChunked } from "./codings.ts";
import { STALE_PREFIX } from "./framing.ts";
import type { Message } from "./head.ts";
import { isPartialContent } from "./head.ts";

const loadDecoders = lazy(() => import("./decode.ts"));

/** The bytes after a record's HTTP head, and the layers that they really have, whatever the head says. */
export class Payload {
  /** Codings in the order they were applied, then "chunked". */
  readonly layers: string[] = [];
  /** How many of the layers cannot be removed: a part of a compressed body does not decode. */
  readonly fixed: number = 0;
  readonly stored: Block;
  readonly #record: Stored;
  readonly #message: Message;
  readonly #notes: Warning[] = [];
  /** The content of the chunks, when the payload is in memory and its framing is sound. */
  #dechunked?: Uint8Array[];

  constructor(record: Stored, message: Message) {
    const { http, payload } = message;
    const { block } = record;
    this.#record = record;
    this.#message = message;
    this.stored = new Block(block, payload, block.size, http?.headers ?? record.headers);
    if (!http || payload === block.size) return;
    const { headers } = http;
    if (!headers.has("content-encoding") && !headers.has("transfer-encoding")) return;

    const content = listCodings(headers.getAll("content-encoding").join());
    const transfer = listCodings(headers.getAll("transfer-encoding").join());
    let start = block.start.subarray(payload);
    const chunks = transfer.includes("chunked") && this.#sniffChunks(start);
    if (chunks) start = chunks[0]?.length >= 512 ? chunks[0] : concat(chunks.slice(0, 512));
    this.layers = [...content, ...withoutChunked(transfer)];
    if (isPartialContent(http)) this.fixed = content.length;
    while (this.layers.length > this.fixed && this.layers.length <= limits.codings) {
      const coding = this.layers[this.layers.length - 1];
      if (!isStoredPlain(coding, start)) break;
      this.layers.pop();
      this.#notes.push({ code: "not-encoded", message: `the head says ${coding}, but the body is stored without it` });
    }
    if (chunks) this.layers.push("chunked");
  }

  get offset(): number | undefined {
    return this.#record.offset;
  }

  get warnings(): Warning[] {
    const { http } = this.#message;
    const stated = http?.headers.integer("content-length");
    if (stated === undefined || this.#record.complete || !this.stored.size || this.isPartial) return this.#notes;
    if (stated === this.stored.size || this.layers.includes("chunked")) return this.#notes;
    const length = quote(http?.headers.get("content-length") ?? "");
    const message = `the HTTP head states the length ${length}, but the body has ${this.stored.size} bytes`;
    return [...this.#notes, { code: "http-length", message }];
  }

  /** The body with only its first `kept` layers left on. */
  body(kept = this.fixed): Body {
    const isBare = !this.layers.length && this.#message.fault !== "huge";
    return isBare ? this.stored : new LayeredBody(this, Math.min(kept, this.layers.length));
  }

  async *chunks(kept: number): AsyncGenerator<Uint8Array> {
    const at = { offset: this.offset };
    if (this.#message.fault === "huge") {
      throw new WarcError(
        "limit",
        `an HTTP head is past ${limits.headerSize} bytes or ${limits.fieldCount} fields`,
        at,
      );
    }
    const layers = this.layers.slice(kept);
    const dechunker = layers.includes("chunked") ? new Dechunker() : undefined;
    const stored = this.stored.chunks();
    const { removeCodings } = await loadDecoders();
    yield* removeCodings(
      withoutChunked(layers),
      dechunker ? removeChunks(stored, this.isPartial, at.offset, dechunker) : stored,
      {
        ...at,
        acceptsUnfinished: (coding) => {
          if (!this.#isWholeMessage(dechunker)) return false;
          const message = `the server sent the whole body, but never finished its ${coding} stream`;
          if (!this.#notes.some(({ code }) => code === "unfinished-coding"))
            this.#notes.push({ code: "unfinished-coding", message });
          return true;
        },
      },
    );
  }

  /** Whether the message's own framing shows that nothing is missing. `dechunker` has read the body, if it is chunked. */
  #isWholeMessage(dechunker: Dechunker | undefined): boolean {
    const headers = this.#message.http?.headers;
    if (!headers || this.isPartial) return false;
    if (dechunker) return dechunker.state === "done" || dechunker.state === "trailers";
    if (headers.has("content-length")) return headers.integer("content-length") === this.stored.size;
    // The writer took the chunks off, and would have marked the record had the last one been missing.
    return /chunked/i.test(headers.get(`${STALE_PREFIX}Transfer-Encoding`) ?? "");
  }

  /** The same bytes as `chunks`, in new memory, when they can be had in one call. */
  async atOnce(kept: number): Promise<Uint8Array | undefined> {
    if (kept === this.layers.length) return undefined;
    const isChunked = this.layers.at(-1) === "chunked";
    const parts = isChunked ? this.#dechunked : [this.stored.held()];
    const codings = this.layers.length - kept - Number(isChunked);
    if (!parts?.[0] || codings > 1 || this.#message.fault) return undefined;
    if (codings === 0) return concat(parts as Uint8Array[]);
    const { removeCodingAtOnce } = await loadDecoders();
    return removeCodingAtOnce(this.layers[kept], parts.length === 1 ? parts[0] : concat(parts as Uint8Array[]));
  }

  /** Whether the record says that it holds only a part of the payload. */
  get isPartial(): boolean {
    return this.#record.headers.has("warc-truncated") || this.#record.headers.has("warc-segment-number");
  }

  /** The content of the chunks in `start`, or undefined if the body only claims to be chunked. */
  #sniffChunks(start: Uint8Array): Uint8Array[] | undefined {
    const dechunker = new Dechunker();
    const content = dechunker.push(start);
    const { state, wholeChunks, betweenChunks, surplus } = dechunker;
    const isWhole = isInMemory(this.#record.block);
    const ended = state === "done" || state === "trailers";
    const goesOn = state === "data" && (this.isPartial || start.length + dechunker.remaining < this.stored.size);
    if (!(wholeChunks > 0 || (ended && !surplus) || goesOn)) {
      this.#notes.push({
        code: "not-chunked",
        message: "the head says chunked, but the body is stored without chunks",
      });
      return undefined;
    }
    if (dechunker.sloppy || (isWhole && state !== "done" && betweenChunks && !this.isPartial)) {
      this.#notes.push({ code: "sloppy-chunks", message: "the chunks have extensions, trailers, odd lines or no end" });
    }
    if (isWhole && betweenChunks) this.#dechunked = content.length ? content : [NO_BYTES];
    return content;
  }
}

/** A payload with only its first `kept` layers left on. */
class LayeredBody extends Body {
  readonly #payload: Payload;
  readonly #kept: number;

  constructor(payload: Payload, kept: number) {
    super();
    this.#payload = payload;
    this.#kept = kept;
  }

  async *chunks(): AsyncGenerator<Uint8Array> {
    const whole = await this.#payload.atOnce(this.#kept);
    if (!whole) yield* this.#payload.chunks(this.#kept);
    else if (whole.length) yield plainView(whole);
  }

  override held(): Uint8Array | undefined {
    return this.#kept > 0 && this.#kept === this.#payload.layers.length ? this.#payload.stored.held() : undefined;
  }

  override layers(): Layers {
    return { names: this.#payload.layers.slice(0, this.#kept), decoded: () => this.#payload.body() };
  }

  override contentType(): string | undefined {
    return this.#payload.stored.contentType();
  }

  override tooLarge(maxSize: number): WarcError {
    return super.tooLarge(maxSize, this.#payload.offset);
  }

  override async collect(maxSize: number): Promise<Uint8Array<ArrayBuffer>> {
    const whole = await this.#payload.atOnce(this.#kept);
    if (!whole) return collectChunks(this.#payload.chunks(this.#kept), maxSize, () => this.tooLarge(maxSize));
    if (whole.length > maxSize) throw this.tooLarge(maxSize);
    // zlib's output may lie in a larger buffer.
    return (
      whole.length === whole.buffer.byteLength ? plainView(whole) : new Uint8Array(whole)
    ) as Uint8Array<ArrayBuffer>;
  }
}
