import type { HttpHead } from "../../codec/http/head.ts";
import { assemble } from "../../codec/record/assemble.ts";
import { WarcRecord } from "../../codec/record/record.ts";
import { canonicalDigest, toHex } from "../../codec/warc/digest.ts";
import { FieldList } from "../../codec/warc/field-list.ts";
import { IDENTICAL_PAYLOAD, markPayloadLeftOut, NOT_MODIFIED } from "../../codec/warc/required.ts";
import { MemoryStore } from "../../io/bodies/store.ts";
import { NO_BYTES, utf8 } from "../../platform/bytes.ts";
import { createHash } from "../../platform/hash.ts";
import { computedDigest, payloadDigestOf } from "../capture.ts";

/** What a revisit needs to know of the record that it refers to. It is plain JSON. */
export interface Original {
  /** Its `WARC-Record-ID`. */
  id: string;
  /** Its `WARC-Target-URI`. */
  url: string;
  /** Its `WARC-Date`. */
  date: string;
  /** Its payload digest. */
  digest: string;
  /** The `ETag` of the latest capture, for a later 304. */
  etag?: string;
  /** Likewise its `Last-Modified`. */
  lastModified?: string;
}

/** Where originals are remembered. A `Map` or a Keyv will do. */
export interface DedupeStore {
  /** What was set under the key, or undefined. */
  get(key: string): Original | undefined | Promise<Original | undefined>;
  /** Remembers a value. */
  set(key: string, value: Original): unknown;
}

function isWholeResponse({ type, http, headers }: WarcRecord): boolean {
  return (
    type === "response" &&
    http !== undefined &&
    !headers.has("warc-truncated") &&
    !headers.has("warc-segment-number") &&
    headers.has("warc-record-id")
  );
}

/** Equal for records whose payloads are equal, by SHA-256, and are read the same way. Undefined if it can be no original. */
export async function payloadKey(record: WarcRecord): Promise<string | undefined> {
  if (!isWholeResponse(record) || !record.payload.stored.size) return undefined;
  const { layers, fixed, stored } = record.payload;
  const hash = createHash("sha256");
  hash.update(utf8(`${layers} ${fixed}\n`));
  for await (const chunk of stored.chunks()) hash.update(chunk);
  return `payload:${toHex(hash.digest())}`;
}

/** The key under which a later 304 would look for this capture, if it could be the answer to one. */
export function validatorKey(record: WarcRecord): string | undefined {
  const { type, http, url } = record;
  const isWhole = type === "revisit" || (isWholeResponse(record) && record.payload.stored.size > 0);
  return isWhole && http?.status === 200 && (http.headers.has("etag") || http.headers.has("last-modified"))
    ? `url:${url}`
    : undefined;
}

/**
 * What a later revisit of this capture is to refer to. For a revisit of its own URL, that is its original. One of
 * another URL stands for itself, since a 304 needs its head as well as the payload.
 */
export async function originalOf(record: WarcRecord): Promise<Original> {
  const { type, headers, url } = record;
  const passesOn =
    type === "revisit" && headers.has("warc-refers-to") && headers.get("warc-refers-to-target-uri") === url;
  const field = (own: string, referred: string) => headers.get(passesOn ? referred : own) ?? "";
  return {
    id: field("warc-record-id", "warc-refers-to"),
    url: record.url ?? "",
    date: field("warc-date", "warc-refers-to-date"),
    digest: record.headers.get("warc-payload-digest") ?? (await computedDigest(record)),
    etag: record.http?.headers.get("etag"),
    lastModified: record.http?.headers.get("last-modified"),
  };
}

export function referenceFields({ id, url, date }: Original) {
  return { "WARC-Refers-To": id, "WARC-Refers-To-Target-URI": url, "WARC-Refers-To-Date": date || null };
}

function toRevisit(record: WarcRecord, original: Original, profile: string): WarcRecord {
  const { headers, version, http } = record;
  const fields = new FieldList(headers);
  fields.patch({
    "WARC-Type": "revisit",
    "WARC-Profile": version === "1.1" ? profile : profile.replace("1.1", "1.0"),
    ...referenceFields(original),
    "WARC-Payload-Digest": original.digest,
  });
  markPayloadLeftOut(fields);
  const head = (http as HttpHead).headers.raw;
  const digest = headers.get("warc-block-digest")?.startsWith("sha256") ? "sha256" : "sha1";
  return new WarcRecord(
    assemble({ version: headers.startLine, fields, digest, head: () => head }, new MemoryStore(NO_BYTES)),
  );
}

/** Whether a 304 is about the very capture that was stored, and not about a copy that the client has from elsewhere. */
function confirms(original: Original, { http }: WarcRecord, request: WarcRecord | undefined): boolean {
  const sent = request?.http?.headers;
  // A server may spell the tag otherwise in a 304, as Apache does without its "-gzip".
  const tags = [http?.headers.get("etag"), sent?.get("if-none-match")].filter((tag) => tag !== undefined);
  if (tags.length) return tags.some((tag) => tag.replace(/^W\//, "") === original.etag?.replace(/^W\//, ""));
  const date = http?.headers.get("last-modified") ?? sent?.get("if-modified-since");
  return date !== undefined && date === original.lastModified;
}

/** The record to write in place of `record`, and the keys under which to remember it once it has been. */
export async function deduplicate(
  record: WarcRecord,
  find: DedupeStore["get"],
  request?: WarcRecord,
): Promise<{ record: WarcRecord; keys: string[] }> {
  if (isWholeResponse(record) && record.http?.status === 304 && !record.payload.stored.size) {
    const original = await find(`url:${record.url}`);
    return {
      record: original && confirms(original, record, request) ? toRevisit(record, original, NOT_MODIFIED) : record,
      keys: [],
    };
  }
  let key = await payloadKey(record);
  if (!key) return { record, keys: [] };
  let original = await find(key);
  // Other revisits may know this record only by its digest, so its original must have the same.
  const digest = original && (payloadDigestOf(record) ?? (await computedDigest(record)));
  if (original && canonicalDigest(original.digest) !== digest) {
    key += ` ${digest}`;
    original = await find(key);
  }
  const result = original && original.id !== record.id ? toRevisit(record, original, IDENTICAL_PAYLOAD) : record;
  return {
    record: result,
    keys: [original ? undefined : key, validatorKey(result)].filter((one) => one !== undefined),
  };
}
