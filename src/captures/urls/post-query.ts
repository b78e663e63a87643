import { toByteString, utf8 } from "../../platform/bytes.ts";
import { boundaryOf, jsonFields, multipartFields, nameOfField } from "../form-fields.ts";

/** The most characters of a request's body that go into a key. */
const QUERY_LIMIT = 4096;
/** The most of a request's body that is looked at. */
export const POST_BODY_LIMIT = 1 << 20;

const strictUtf8 = new TextDecoder("utf-8", { fatal: true });

/** Percent-encodes bytes as Python's `urlencode` does. */
function formEncode(bytes: string): string {
  const escaped = bytes.replace(
    /[^\w.~ -]/g,
    (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`,
  );
  return escaped.replaceAll(" ", "+");
}

function encodePairs(pairs: [string, string][]): string {
  return pairs.map((pair) => pair.map((part) => formEncode(part.slice(0, QUERY_LIMIT))).join("=")).join("&");
}

/** Each scalar under its nearest member's name. */
function flattenJson(text: string): [string, string][] {
  JSON.parse(text);
  const bytesOf = (value: string) => toByteString(utf8(value));
  const pairs: [string, string][] = [];
  const counts = new Map<string, number>();
  for (const field of jsonFields(text) ?? []) {
    const name = nameOfField(field);
    if (!name || /^[[{]/.test(field.value)) continue;
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    const value = /^-?\d+$/.test(field.value) ? field.value : `${JSON.parse(field.value)}`;
    if (pairs.push([bytesOf(count > 1 ? `${name}.${count}_` : name), bytesOf(value)]) > QUERY_LIMIT) break;
  }
  return pairs;
}

function queryOf(contentType: string, body: Uint8Array): string {
  const type = contentType.toLowerCase();
  const boundary = boundaryOf(contentType);
  try {
    if (type.startsWith("application/x-www-form-urlencoded")) {
      return new URLSearchParams(`=${strictUtf8.decode(body).replaceAll("&", "%26")}`).get("") as string;
    }
    if (boundary)
      return encodePairs(multipartFields(toByteString(body), boundary).map((one) => [nameOfField(one), one.value]));
    if (type.startsWith("application/json") || type.startsWith("text/plain"))
      return encodePairs(flattenJson(strictUtf8.decode(body)));
  } catch {
    if (type.startsWith("application/json")) return "";
  }
  return `__wb_post_data=${btoa(toByteString(body.subarray(0, QUERY_LIMIT)))}`;
}

/** The query that stands for a request's body in an index key, as pywb makes it. */
export function postQuery(method: string, contentType: string | undefined, body: Uint8Array): string {
  if ((method !== "POST" && method !== "PUT") || !body.length) return "";
  return queryOf(contentType ?? "", body.subarray(0, POST_BODY_LIMIT)).slice(0, QUERY_LIMIT);
}

/** The URL whose `surt` is the key of a request other than GET. */
export function postUrl(url: string, method: string, query: string): string {
  const [address] = url.split("#", 1);
  return `${address}${address.includes("?") ? "&" : "?"}__wb_method=${method}${query && `&${query}`}`;
}
