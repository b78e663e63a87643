import { Body } from "../../io/bodies/body.ts";
import { charsetOf } from "../../io/bodies/charset.ts";
import type { SpoolOptions } from "../../io/bodies/spool.ts";
import { MemoryStore } from "../../io/bodies/store.ts";
import { quote, WarcError } from "../../io/errors.ts";
import { limits, MEMORY_BLOCK } from "../../io/limits.ts";
import { blobSource, chunksOf, readRange, toBytes } from "../../io/sources/source.ts";
import { utf8 } from "../../platform/bytes.ts";
import type { DigestAlgorithm } from "../../platform/hash.ts";
import { lazy } from "../../platform/lazy.ts";
import { listCodings } from "../http/codings.ts";
import { type BodyFacts, describeBody } from "../http/framing.ts";
import { isPartialContent } from "../http/head.ts";
import { type FieldList, type FieldsInit, lineText, TOKEN } from "../warc/field-list.ts";
import { missingFields } from "../warc/required.ts";
import type { BodySource } from "./assemble.ts";

// Loaded late, so that a bundle which only reads does without it.
const loadSpool = lazy(() => import("../../io/bodies/spool.ts"));

/** A body going in. A string is stored as UTF-8. Another record's `body` or `block` will do too. */
export type BodyInit =
  string | ArrayBufferView | ArrayBuffer | Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

/** An HTTP head going in. Another record's `http` will do. */
export interface HttpInit {
  /** Default for a response: 200. */
  status?: number;
  /** Default: the usual phrase for the commonest statuses, and otherwise none. */
  statusText?: string;
  /** Default for a request: `"GET"`. On a response, `"HEAD"` says that the head describes a body that was not sent. */
  method?: string;
  /** Default for a request: the path and query of the record's URL. */
  target?: string;
  /** Default: `"HTTP/1.1"`. */
  version?: string;
  /** The fields. */
  headers?: FieldsInit;
}

/** What `createRecord` and `record.with` both take. */
export interface RecordChanges {
  /** WARC fields. In `with`, they replace the fields of the same name, and `null` removes one. */
  headers?: FieldsInit;
  /** The HTTP head. In `with`, an object of `headers` changes those it names, and a list of pairs replaces them all. */
  http?: HttpInit;
  /** Decoded bytes, or another record's `body`. Fields that describe another form of them are renamed. Without an HTTP head, this is the block. */
  body?: BodyInit | null;
  /** In place of `body`: bytes that are compressed and chunked just as the HTTP head says. */
  encodedBody?: BodyInit | null;
  /** Default: `"sha1"`, or in `with`, the one that the record has. */
  digest?: DigestAlgorithm;
  /** Where a large body from a stream is kept. */
  spool?: SpoolOptions;
  /** @internal `headers` come from a stored record, and stay as they are even if they break the standard. */
  isCopied?: boolean;
}

const REASONS: Record<number, string> = {
  200: "OK",
  204: "No Content",
  206: "Partial Content",
  301: "Moved Permanently",
  302: "Found",
  304: "Not Modified",
  403: "Forbidden",
  404: "Not Found",
  500: "Internal Server Error",
};

export function invalid(reason: string): WarcError {
  return new WarcError("invalid-field", reason);
}

export function bodySource(body: BodyInit, spool?: SpoolOptions): BodySource {
  if (typeof body === "string") return new MemoryStore(utf8(body));
  if (ArrayBuffer.isView(body) || body instanceof ArrayBuffer) return new MemoryStore(toBytes(body));
  if (body instanceof Blob) {
    const { chunks } = blobSource(body);
    return async () => {
      const start = await readRange(blobSource(body), 0, body.size > MEMORY_BLOCK ? limits.headerSize : body.size);
      return { size: body.size, start, chunks, release() {} };
    };
  }
  const held = body instanceof Body && body.held();
  if (held) return new MemoryStore(held);
  if (typeof body !== "object" || !("getReader" in body || Symbol.asyncIterator in body)) {
    throw new WarcError("invalid-argument", "a body is a string, bytes, a Blob or a stream");
  }
  return async () => (await loadSpool()).Spool.from(body instanceof Body ? body.chunks() : chunksOf(body), spool);
}

/** A string is stored as UTF-8, whatever charset its page came in. */
function declareUtf8(text: string, headers: FieldList): void {
  const type = headers.get("Content-Type") ?? "";
  const charset = charsetOf(type);
  const isMisread =
    charset === undefined
      ? /html|xml|css/i.test(type) && /(charset|encoding)\s*[= ]\s*["']?(?!utf-?8)\w/i.test(text)
      : !/^utf-?8$/i.test(charset);
  if (isMisread && (/utf-?16|unicode|ucs/i.test(charset ?? "") || /[^\0-\x7f]/.test(text)))
    headers.set("Content-Type", `${type.replace(/;\s*charset[^;]*/i, "")}; charset=utf-8`);
}

/**
 * The body that `changes` gives, if any, and its layers: undefined if they are as the head says.
 * `headers` are the fields that describe it, and `http` is undefined for a record with no HTTP head.
 */
export function givenBody(
  { body, encodedBody, spool }: RecordChanges,
  headers: FieldList,
  http: HttpInit | undefined,
): { source: BodySource; layers: string[] | undefined } | undefined {
  if (body != null && encodedBody != null)
    throw new WarcError("invalid-argument", "give body or encodedBody, not both");
  const given = encodedBody ?? body;
  if (given === undefined) return undefined;
  const known = given instanceof Body ? given.layers() : undefined;
  if (known && http) return { source: bodySource(given ?? "", spool), layers: [...known.names] };
  if (encodedBody != null) return { source: bodySource(encodedBody, spool), layers: undefined };
  if (typeof body === "string") declareUtf8(body, headers);
  // A part of a compressed body cannot have been decoded.
  const layers = isPartialContent({ status: http?.status, headers })
    ? listCodings(headers.getAll("Content-Encoding").join())
    : [];
  return { source: bodySource(known?.decoded() ?? body ?? "", spool), layers };
}

export function startLine(http: HttpInit, isRequest: boolean, url: string): string {
  const { status = 200, method = "GET" } = http;
  const version = http.version || "HTTP/1.1";
  if (!/^HTTP\/[\d.]+$/.test(version)) throw invalid(`${quote(version)} is not an HTTP version`);
  if (isRequest) {
    if (!TOKEN.test(method)) throw invalid(`${quote(method)} is not an HTTP method`);
    const path = url.replace(/^[^/]*\/\/[^/?#]*|#.*/g, "").replaceAll(" ", "%20");
    return `${method} ${http.target ? lineText("the target", http.target) : path.replace(/^(?!\/)/, "/")} ${version}`;
  }
  // Browsers have the status 0 for an answer that they hide, and some crawlers store it.
  if (!Number.isInteger(status) || (status < 100 && status !== 0) || status > 999)
    throw invalid(`${quote(`${status}`)} is not an HTTP status`);
  return `${version} ${status} ${lineText("the status text", http.statusText ?? REASONS[status] ?? "")}`;
}

/** The `head` of a plan: the start line and fields, made to agree with the body. */
export function headFor(
  line: string,
  headers: FieldList,
  warc: FieldList,
  facts: Omit<BodyFacts, "size" | "truncated">,
) {
  const truncated = warc.get("WARC-Truncated") !== undefined;
  const headOnly = facts.headOnly || warc.get("WARC-Type") === "revisit";
  return (size: number | undefined): Uint8Array => {
    const described = headers.clone();
    describeBody(described, { ...facts, headOnly, size, truncated });
    return described.toBytes(line);
  };
}

/** Refuses a header that lacks a field which the standard requires. */
export function checkRequired(fields: FieldList): void {
  const type = fields.get("WARC-Type")?.toLowerCase();
  const missing = missingFields(fields)[0];
  if (missing)
    throw invalid(`a ${type ?? "WARC"} record needs ${missing}${missing === "WARC-Target-URI" ? " (url)" : ""}`);
}

export function checkDigest(digest: DigestAlgorithm): DigestAlgorithm {
  if (digest === "sha1" || digest === "sha256") return digest;
  throw new WarcError("invalid-argument", `digest is "sha1" or "sha256", not ${quote(`${digest}`)}`);
}
