import type { WarcRecord } from "../codec/record/record.ts";
import { toHex } from "../codec/warc/digest.ts";
import { limits } from "../io/limits.ts";
import { toByteString, utf8 } from "../platform/bytes.ts";
import { hashOf } from "../platform/hash.ts";
import { isTruncated, sentBody } from "./capture.ts";
import type { FormField, NamePatterns } from "./form-fields.ts";
import { bodyFields, boundaryOf, matchesName, nameOfField, queryFields } from "./form-fields.ts";

/** Which differences between two requests do not matter. */
export interface MatchOptions {
  /**
   * When the exact request was not captured, accepts another scheme, the host with or without `www`, another order of
   * parameters or JSON keys, and other cache-busting values. Every other parameter must still be equal.
   */
  loose?: boolean;
  /** Query parameters that may differ or be absent. */
  ignoreParams?: (string | RegExp)[];
  /** Fields of a JSON, form or multipart body that may differ or be absent: a name at any depth, or a path such as `meta.id`. */
  ignoreFields?: (string | RegExp)[];
}

/** A request's body, with what says how to read it. */
export interface RequestBody {
  bytes: Uint8Array;
  contentType: string;
}

/** A stored request's body. Undefined if it is cut, cannot be read, or is longer than `limit`. */
export async function storedBody(request: WarcRecord, limit = limits.bodySize): Promise<RequestBody | undefined> {
  const { bytes, hasMore, error } = await sentBody(request).start(limit);
  return hasMore || error || isTruncated(request)
    ? undefined
    : { bytes, contentType: request.http?.headers.get("content-type") ?? "" };
}

const CACHE_BUSTER = /^(_+|_?cb|_dc|_?(cache[-_]?)?bust(er)?|cache[-_]?breaker|no[-_]?cache|_?(rnd|rand))$/i;
/** These may also choose the content, so their value must be a random fraction or the time of the request. */
const POSSIBLE_CACHE_BUSTER = /^_*(t|ts|time|timestamp|now|r|v|random)$/i;
const CLOCK_TOLERANCE = 60_000;

/** `time` is when the request was made. */
function isCacheBuster(field: FormField, time: number): boolean {
  const name = nameOfField(field);
  if (CACHE_BUSTER.test(name)) return true;
  // A bare number, as in "?1700000000000".
  const value = field.value === "" ? name : POSSIBLE_CACHE_BUSTER.test(name) ? field.value.replaceAll('"', "") : "";
  if (/^0\.\d{10,}$/.test(value)) return true;
  return /^\d{10}(\d{3})?$/.test(value) && Math.abs(Number(value.padEnd(13, "0")) - time) < CLOCK_TOLERANCE;
}

export const pathText = ({ path }: FormField) => path.join(".");

function isNamed(patterns: NamePatterns, field: FormField): boolean {
  if (!patterns.length) return false;
  const names = field.path.filter((step) => typeof step === "string");
  return names.some(
    (name, at) => matchesName(patterns, name) || matchesName(patterns, names.slice(0, at + 1).join(".")),
  );
}

/** Whether a field counts, for a request made at `time`. */
export function matters(field: FormField, ignored: NamePatterns = [], loose = false, time = Date.now()): boolean {
  return !isNamed(ignored, field) && !(loose && isCacheBuster(field, time));
}

/** The fields that matter, as text. Repeats of a name keep their order, which can be a list's. */
function meaningful(fields: FormField[], ignored: NamePatterns, loose: boolean, time: number): string {
  const kept = fields
    .filter((field) => matters(field, ignored, loose, time))
    .map(({ path, value }) => [JSON.stringify(path), value]);
  return JSON.stringify(loose ? kept.sort(([a], [b]) => (a < b ? -1 : Number(a > b))) : kept);
}

/** A URL up to its query, and the fields of that. */
export function splitUrl(url: string): { address: string; fields: FormField[] } {
  const at = url.indexOf("?");
  return at < 0
    ? { address: url, fields: [] }
    : { address: url.slice(0, at), fields: queryFields(url.slice(at + 1), at + 1) };
}

/** Equal for two URLs that match under the options. `time` is when this one was requested. */
export function urlIdentity(url: string, time: number, { loose = false, ignoreParams = [] }: MatchOptions): string {
  if (!loose && !ignoreParams.length) return url;
  const { address, fields } = splitUrl(url);
  return `${loose ? address.replace(/^https?:\/\/(www\d*\.)?/, "") : address} ${meaningful(fields, ignoreParams, loose, time)}`;
}

/** Equal for two bodies that match under the options. Forms are equal whatever boundary each was given. */
export function bodyIdentity({ bytes, contentType }: RequestBody, time: number, options: MatchOptions = {}): string {
  if (!bytes.length) return "";
  const { loose = false, ignoreFields = [] } = options;
  const text = toByteString(bytes);
  const parsed = loose || ignoreFields.length ? bodyFields(text, contentType) : undefined;
  const boundary = boundaryOf(contentType);
  const form = parsed ? meaningful(parsed, ignoreFields, loose, time) : boundary ? text.replaceAll(boundary, "") : text;
  return toHex(hashOf("sha256", utf8(form)));
}

export function hasNearMatches({ loose, ignoreParams, ignoreFields }: MatchOptions): boolean {
  return Boolean(loose || ignoreParams?.length || ignoreFields?.length);
}
