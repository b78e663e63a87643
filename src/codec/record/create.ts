import { MemoryStore } from "../../io/bodies/store.ts";
import { fromByteString, NO_BYTES } from "../../platform/bytes.ts";
import { speedUpHashes } from "../../platform/hash-wasm.ts";
import { toWarcDate } from "../warc/dates.ts";
import { toUuid } from "../warc/digest.ts";
import { FieldList, type FieldsInit } from "../warc/field-list.ts";
import { enforceRules } from "../warc/field-rules.ts";
import { IDENTICAL_PAYLOAD, markPayloadLeftOut, NOT_MODIFIED } from "../warc/required.ts";
import type { RecordType } from "../warc/stored.ts";
import { assemble, type BodySource, type Plan } from "./assemble.ts";
import { checkDigest, checkRequired, givenBody, headFor, invalid, type RecordChanges, startLine } from "./init.ts";
import { WarcRecord } from "./record.ts";

// A record is made at once, with its digests, so in a browser the quick hashes must be loaded before the first.
speedUpHashes();

/** What a new record is made from. */
export interface RecordInit extends RecordChanges {
  /** `WARC-Type`. */
  type: RecordType;
  /** `WARC-Target-URI`. All types but warcinfo and metadata need one. */
  url?: string | URL;
  /** `WARC-Date`. Text with no zone is in UTC. Default: now. */
  date?: Date | string;
  /** `WARC-Record-ID`. Default: a new UUID. */
  id?: string;
  /** In place of `body`: the lines of an `application/warc-fields` block, as in warcinfo and metadata records. */
  fields?: FieldsInit;
}

/** A new `WARC-Record-ID`. */
export function newRecordId(): string {
  // Pages that are not served securely lack `randomUUID`.
  return `<urn:uuid:${crypto.randomUUID?.() ?? toUuid(crypto.getRandomValues(new Uint8Array(16)), 4)}>`;
}

/** `isOwn` says that the ID and `headers` are the library's, and need no checking. */
function warcFields({ type, url, date, id, headers, http }: RecordInit, isOwn = false): FieldList {
  if (typeof type !== "string" || !/^[\w.-]+$/.test(type)) throw invalid('a record needs a type, such as "response"');
  const fields = new FieldList();
  fields.set("WARC-Type", type);
  fields.set("WARC-Record-ID", id === undefined ? newRecordId() : id);
  fields.set("WARC-Date", toWarcDate(date ?? new Date()));
  if (url !== undefined) fields.set("WARC-Target-URI", `${url}`);
  if (headers && isOwn) fields.patch(headers);
  else if (headers) {
    const named = fields.clone();
    fields.patch(headers);
    const given = { "WARC-Type": type, "WARC-Record-ID": id, "WARC-Date": date, "WARC-Target-URI": url };
    for (const [name, value] of Object.entries(given))
      if (value !== undefined && fields.get(name) !== named.get(name)) fields.copy(name, named);
  }
  if (type === "revisit") {
    const hasDigest = fields.get("WARC-Payload-Digest") !== undefined;
    fields.setDefault("WARC-Profile", http?.status === 304 ? NOT_MODIFIED : hasDigest ? IDENTICAL_PAYLOAD : undefined);
    if (!hasDigest && fields.get("WARC-Profile")?.includes("identical-payload")) {
      throw invalid("a revisit of an identical payload needs the original's WARC-Payload-Digest");
    }
    if (http) markPayloadLeftOut(fields);
  }
  checkRequired(fields);
  // What was filled in above is in the standard's form already.
  enforceRules(fields, !isOwn && (headers || id !== undefined) ? fields.names() : ["WARC-Target-URI"]);
  return fields;
}

/** As `createRecord`, with a body that the library already holds, and that has the given layers or exact head. */
export function createRecordOver(
  init: RecordInit,
  held?: { source: BodySource; layers?: string[]; head?: Uint8Array; hasOwnFields?: boolean },
): WarcRecord {
  const fields = warcFields(init, held?.hasOwnFields);
  const { type, http } = init;
  const plan: Plan = { version: "WARC/1.1", fields, digest: checkDigest(init.digest ?? "sha1") };
  const headers = http && new FieldList(http.headers);
  let body = held ?? givenBody(init, headers ?? fields, http);
  if (init.fields) {
    if (body) throw invalid("give fields or body, not both");
    body = { source: new MemoryStore(fromByteString(`${new FieldList(init.fields)}`)), layers: [] };
  }
  if (init.fields || type === "warcinfo") fields.setDefault("Content-Type", "application/warc-fields");
  const exactHead = held?.head;
  if (exactHead) plan.head = () => exactHead;
  else if (headers) {
    if (type !== "response" && type !== "request" && type !== "revisit")
      throw invalid(`a ${type} record has no HTTP head`);
    const isRequest = type === "request";
    const line = startLine(http, isRequest, fields.get("WARC-Target-URI") ?? "");
    const status = isRequest ? undefined : (http.status ?? 200);
    const headOnly = !isRequest && http.method?.toUpperCase() === "HEAD";
    plan.head = headFor(line, headers, fields, { status, headOnly, layers: body ? body.layers : [] });
  }
  return new WarcRecord(assemble(plan, body?.source ?? new MemoryStore(NO_BYTES)));
}

/**
 * Makes a WARC 1.1 record. The ID, date, content type, length and digests are filled in; a missing field that cannot
 * be is refused, as is one that breaks the standard. A body from a `Blob` or a stream is read when it is first needed.
 *
 * ```ts
 * const http = { status: 200, headers: { "Content-Type": "text/plain" } };
 * const record = createRecord({ type: "response", url: "https://example.com/", http, body: "hello" });
 * ```
 */
export function createRecord(init: RecordInit): WarcRecord {
  return createRecordOver(init);
}
