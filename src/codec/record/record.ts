import { Block } from "../../io/bodies/block.ts";
import type { Layers } from "../../io/bodies/body.ts";
import { type Body, type BodyOptions, DerivedBody } from "../../io/bodies/body.ts";
import { MemoryStore } from "../../io/bodies/store.ts";
import type { Warning } from "../../io/errors.ts";
import { WarcError } from "../../io/errors.ts";
import { statedLayers } from "../http/codings.ts";
import { type HttpHead, type Message, messageWarnings, parseMessage } from "../http/head.ts";
import { Payload } from "../http/payload.ts";
import { Fields } from "../warc/fields.ts";
import { RecordHeader, type Stored } from "../warc/stored.ts";
import { edit } from "./edit.ts";
import type { RecordChanges } from "./init.ts";

/**
 * One record: an immutable value. Keep it, reorder it, drop it, and read its body twice or never.
 *
 * ```ts
 * if (record.http?.status === 200) console.log(record.url, record.date, await record.body.text());
 * const edited = record.with({ http: { headers: { "Set-Cookie": null } } });
 * ```
 */
export class WarcRecord extends RecordHeader {
  readonly #stored: Stored;
  #message?: Message;
  #payload?: Payload;

  /** Not for calling: `createRecord` makes a record, and `readWarc` reads them. */
  constructor(useCreateRecord: never);
  /** @internal `twin` is a record of the same bytes, whose parsed head is shared. */
  constructor(stored: Stored, twin?: WarcRecord);
  constructor(stored: Stored, twin?: WarcRecord) {
    if (!stored?.block)
      throw new WarcError("invalid-argument", "make a record with createRecord, not with new WarcRecord");
    super(stored.headers);
    this.#stored = stored;
    if (!twin) return;
    this.#message = twin.#message;
    this.#payload = twin.#payload;
  }

  /** @internal */
  get stored(): Stored {
    return this.#stored;
  }

  /** @internal */
  get message(): Message {
    if (this.#message) return this.#message;
    const { headers, block, complete, message } = this.#stored;
    this.#message = message ?? parseMessage(headers, complete ? new MemoryStore(block.start) : block);
    return this.#message;
  }

  /** @internal */
  get payload(): Payload {
    this.#payload ??= new Payload(this.#stored, this.message);
    return this.#payload;
  }

  /** Where the record starts in its source, as CDXJ counts it. Undefined if it is new or shares a compressed member. */
  get offset(): number | undefined {
    return this.#stored.offset;
  }

  /** Its size in the source, as CDXJ counts it: the whole member, or in a plain file, the header and block. */
  get length(): number | undefined {
    return this.#stored.length;
  }

  /** The HTTP head as stored, or undefined if the block has none. */
  get http(): HttpHead | undefined {
    return this.message.http;
  }

  /** The block, exactly as stored. */
  get block(): Block {
    return new Block(this.#stored.block, 0, this.#stored.block.size, this.headers);
  }

  /** The content: what follows the HTTP head, without chunks and decoded. With no HTTP head, the block. */
  get body(): Body {
    return this.bodyWith();
  }

  /** What follows the HTTP head, exactly as stored: still compressed, and chunked if it was. */
  get encodedBody(): Body {
    return this.bodyWith(Number.POSITIVE_INFINITY);
  }

  /** @internal The body with its first `kept` layers left on. */
  bodyWith(kept?: number): Body {
    const { complete } = this.#stored;
    if (!complete) return this.payload.body(kept);
    return new DerivedBody(
      async function* () {
        yield* new WarcRecord(await complete()).bodyWith(kept).chunks();
      },
      (this.http?.headers ?? this.headers).get("content-type"),
      this.#layersAsStated(kept),
    );
  }

  /** Before a record's body has been read in, only its head can say what layers that has. */
  #layersAsStated(kept = 0): Layers | undefined {
    const names = this.http ? statedLayers(this.http.headers) : [];
    return names.length && kept ? { names: names.slice(0, kept), decoded: () => this.bodyWith() } : undefined;
  }

  /** The record's quirks. None of them lost anything. `unfinished-coding` shows only once `body` has been read. */
  get warnings(): Warning[] {
    const { headers, version } = this;
    const warnings = [...(this.#stored.notes ?? []), ...headers.quirks("the WARC header")];
    if (headers.startLine !== "WARC/1.0" && headers.startLine !== "WARC/1.1") {
      warnings.push({ code: "old-version", message: `the version is ${version}, not WARC/1.0 or WARC/1.1` });
    }
    if (headers.get("warc-target-uri")?.startsWith("<")) {
      warnings.push({ code: "bracketed-uri", message: "the target URI is stored in angle brackets" });
    }
    if (headers.has("warc-segment-number")) {
      warnings.push({ code: "segment", message: "the block is one segment of a record; joinSegments() joins them" });
    }
    return this.#stored.complete ? warnings : [...warnings, ...messageWarnings(this.message), ...this.payload.warnings];
  }

  /** The block, read as `application/warc-fields`: the form of most warcinfo and metadata records. */
  async fields(options?: BodyOptions): Promise<Fields> {
    return Fields.parse(await this.block.bytes(options), false);
  }

  /** An edited copy, with its HTTP head, length and digests corrected. */
  with(changes: RecordChanges): WarcRecord {
    return new WarcRecord(edit(this.#stored, changes));
  }

  /**
   * The record with its length and digests filled in. Only one whose body is a `Blob`, a stream or a large block lacks
   * them; this reads that body, once. Writers call it themselves.
   */
  async complete(): Promise<WarcRecord> {
    return this.#stored.complete ? new WarcRecord(await this.#stored.complete()) : this;
  }

  /** Frees the temporary file of a large block now, rather than at garbage collection. That block is then unreadable. */
  release(): void {
    this.#stored.block.release();
  }

  /** A summary, for `JSON.stringify`. */
  toJSON(): object {
    const { type, url, id, date, offset, length, headers, http } = this;
    return { type, url, id, date, offset, length, headers, http };
  }

  /** @internal Getters do not show in `console.log`. */
  [Symbol.for("nodejs.util.inspect.custom")](): object {
    const { type, url, id, date, offset, length } = this;
    return { type, url, id, date, offset, length, status: this.http?.status, method: this.http?.method };
  }
}

export const toRecord = (stored: Stored): WarcRecord => new WarcRecord(stored);
