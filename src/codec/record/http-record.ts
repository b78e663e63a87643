import { type Body, DerivedBody } from "../../io/bodies/body.ts";
import { Spool } from "../../io/bodies/spool.ts";
import { addLayer } from "../http/encode.ts";
import { edit } from "./edit.ts";
import type { RecordChanges } from "./init.ts";
import { WarcRecord } from "./record.ts";

/** A record between the HTTP stages. Its `body` has just the `layers` listed, while `http` stays as stored. */
export class HttpRecord extends WarcRecord {
  readonly #record: WarcRecord;
  /** Undefined for the layers that the record is stored with. */
  readonly #layers?: readonly string[];

  /** @internal */
  constructor(record: WarcRecord, layers?: readonly string[]) {
    super(record.stored, record);
    this.#record = record instanceof HttpRecord ? record.#record : record;
    this.#layers = layers;
  }

  /** What `body` still has, in the order it was applied, such as `["gzip", "chunked"]`. */
  get layers(): readonly string[] {
    return this.#layers ?? this.payload.layers;
  }

  /** The bytes after the HTTP head, with `layers` on them. With no HTTP head, the block. */
  override get body(): Body {
    if (!this.#layers) return this.encodedBody;
    const kept = this.#keptLayers;
    const base = this.bodyWith(kept);
    if (kept === this.#layers.length) return base;
    const added = this.#layers.slice(kept);
    return new DerivedBody(
      () => added.reduce((chunks, layer) => addLayer(layer, chunks), base.chunks()),
      base.contentType(),
      { names: this.#layers, decoded: () => this.bodyWith() },
    );
  }

  /** @internal Answers to HEAD, 304s and revisits have no body here, and a 206 or a truncated record only a part. */
  get takesLayers(): boolean {
    const { http, payload } = this;
    if (!http || http.status === 206 || http.status === 304 || this.type === "revisit") return false;
    return !payload.isPartial && payload.stored.size > 0;
  }

  /** An edited copy. Its `body` is the decoded one if the edit gave one, and otherwise has the same layers. */
  override with(changes: RecordChanges): HttpRecord {
    const keepsBody = changes.body === undefined && changes.encodedBody === undefined;
    return new HttpRecord(super.with(changes), keepsBody ? this.#layers : undefined);
  }

  /** @internal Removing a layer is no edit, so the stored record stands unless one was added. */
  toRecord(): WarcRecord {
    const layers = this.#layers;
    if (!layers || this.#keptLayers === layers.length) return this.#record;
    const source = () => Spool.from(this.body.chunks());
    return new WarcRecord(edit(this.stored, {}, { source, layers: [...layers] }));
  }

  /** The record that `httpToRecords` would give, with its length and digests filled in. */
  override complete(): Promise<WarcRecord> {
    return this.toRecord().complete();
  }

  /** How many of the stored layers `body` still has. */
  get #keptLayers(): number {
    const differs = this.layers.findIndex((layer, index) => layer !== this.payload.layers[index]);
    return differs < 0 ? this.layers.length : differs;
  }
}
