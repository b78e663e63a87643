import type { Store } from "../../io/bodies/store.ts";
import { isInMemory } from "../../io/bodies/store.ts";
import type { Warning } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import { CR, CRLF, startsWith, utf8 } from "../../platform/bytes.ts";
import { digestMatches } from "../warc/digest.ts";
import { Fields, QUIRK, scanHead } from "../warc/fields.ts";

/** The head of an HTTP request or response, as stored. */
export interface HttpHead {
  /** Such as `"HTTP/1.1"`. It is empty if a request's first line has none. */
  readonly version: string;
  /** The final status of a response, or 0 if its writer had none. */
  readonly status?: number;
  /** The reason phrase of a response, which may be empty. */
  readonly statusText?: string;
  /** The method of a request. */
  readonly method?: string;
  /** The target in a request's first line. */
  readonly target?: string;
  /** The fields. */
  readonly headers: Fields;
}

/** A block, split into an HTTP head and a payload. */
export interface Message {
  readonly http?: HttpHead;
  /** Where the payload starts. */
  readonly payload: number;
  /** Where the final head starts, after any interim ones. */
  readonly head: number;
  /** "missing": the record should have had a head. "open": no empty line ends it. "huge": it is past the limits. */
  readonly fault?: "missing" | "open" | "huge";
}

type FieldSource = { get(name: string): string | undefined };

const HTTP = utf8("HTTP/");
const STATUS_LINE = /^(HTTP(?:\/[\d.]+)?|ICY)[ \t]+(\d{1,3})(?!\d)[ \t]*([^\n]*)$/i;
/** What crawlers write when a browser gives them no status. */
const NO_STATUS_LINE = /^(HTTP\/[\d.]+)(?:[ \t]+(?:undefined|null|NaN|-1)\b[ \t]*([^\n]*))?$/;
const REQUEST_LINE = /^([!#$%&'*+.^_`|~\w-]+)[ \t]+(\S[^\n]*)[ \t](HTTP\/[\d.]+)$/i;
const VERSIONLESS_REQUEST_LINE = /^([A-Z-]+)[ \t]+((?:[/*]|[a-z\d.+-]+:)[^\n]*)$/;
const STRICT_LINE = /^(?:HTTP\/1\.[01] \d{3} .*|\S+ \S+ HTTP\/1\.[01])$/;
const NOT_HTTP: Message = { payload: 0, head: 0 };

export function parseStartLine(headers: Fields, isRequest = false): HttpHead | undefined {
  const line = headers.startLine;
  if (line === "HTTP/1.1 200 OK") return { version: "HTTP/1.1", status: 200, statusText: "OK", headers };
  const response = STATUS_LINE.exec(line);
  if (response) return { version: response[1], status: Number(response[2]), statusText: response[3], headers };
  const request = REQUEST_LINE.exec(line) ?? (isRequest ? VERSIONLESS_REQUEST_LINE.exec(line) : null);
  if (request) return { version: request[3] ?? "", method: request[1], target: request[2].trimEnd(), headers };
  const bare = NO_STATUS_LINE.exec(line);
  return bare ? { version: bare[1], status: 0, statusText: bare[2] ?? "", headers } : undefined;
}

/** Finds the HTTP head in a record's block, if the record is of a kind that has one. */
export function parseMessage(warc: FieldSource, block: Pick<Store, "size" | "start">): Message {
  const type = warc.get("warc-type")?.toLowerCase();
  if (type !== "response" && type !== "request" && type !== "revisit") return NOT_HTTP;
  const bytes = block.start;
  const end = Math.min(bytes.length, limits.headerSize);
  let at = 0;
  while (at < Math.min(end, 4) && (bytes[at] === 13 || bytes[at] === 10)) at++;
  for (;;) {
    const layout = scanHead(bytes, at, end);
    const http = parseStartLine(new Fields(at ? bytes.subarray(at) : bytes, layout), type === "request");
    if (!http) {
      if (at > 4) return { payload: 0, head: 0, fault: "missing" };
      const expected = block.size > 0 && /^<?https?:/i.test(warc.get("warc-target-uri") ?? "");
      return expected ? { ...NOT_HTTP, fault: "missing" } : NOT_HTTP;
    }
    const payload = at + layout.size;
    if (layout.quirks & QUIRK.unterminated) {
      return payload < block.size
        ? { ...NOT_HTTP, fault: "huge" }
        : { http: Object.freeze(http), head: at, payload, fault: "open" };
    }
    if (!isInterim(http.status) || !startsWith(bytes, HTTP, payload)) {
      const spare = bytes[payload] === CR && hasSpareCrlf(warc, block, http, payload) ? CRLF.length : 0;
      return { http: Object.freeze(http), head: at, payload: payload + spare };
    }
    at = payload;
  }
}

export function isInterim(status = 0): boolean {
  return status >= 100 && status < 200 && status !== 101;
}

/** Common Crawl's files of August 2018 have one. A body may also start that way, so two things must show it. */
function hasSpareCrlf(
  warc: FieldSource,
  block: Pick<Store, "size" | "start">,
  { headers }: HttpHead,
  payload: number,
): boolean {
  const body = block.start.subarray(payload + CRLF.length);
  if (!isInMemory(block) || !startsWith(block.start, CRLF, payload)) return false;
  return (
    headers.integer("content-length") === body.length && digestMatches(warc.get("warc-payload-digest"), body) === true
  );
}

export function messageWarnings({ http, head, payload, fault }: Message): Warning[] {
  if (fault === "huge")
    return [{ code: "no-http-head", message: "the HTTP head is past the limits, and was not read" }];
  if (!http) return fault ? [{ code: "no-http-head", message: "the block has no HTTP head, and is all body" }] : [];
  const warnings = http.headers.quirks("the HTTP head");
  if (fault) warnings.push({ code: "http-head", message: "no empty line ends the HTTP head" });
  if (!STRICT_LINE.test(http.headers.startLine + (http.statusText === "" && http.headers.raw[12] === 32 ? " " : ""))) {
    warnings.push({ code: "http-head", message: "the first line of the HTTP head is not in the standard form" });
  }
  if (payload > head + http.headers.raw.length)
    warnings.push({ code: "spare-crlf", message: "a spare empty line comes before the body, and is not part of it" });
  if (head > 4) warnings.push({ code: "interim-response", message: "a 1xx response comes before the final one" });
  else if (head > 0) warnings.push({ code: "http-head", message: "an empty line comes before the HTTP head" });
  return warnings;
}

/** Whether a response holds only a part of its resource. A 206 may hold all of it, as for `Range: bytes=0-`. */
export function isPartialContent(http: (Pick<HttpHead, "status"> & { headers: FieldSource }) | undefined): boolean {
  if (http?.status !== 206) return false;
  const [, last, total] = /^bytes[ =]0-(\d+)\/(\d+)$/i.exec(http.headers.get("content-range") ?? "") ?? [];
  return Number(last) + 1 !== Number(total);
}

/** `Headers` from lines with a character for each byte. Lines that `Headers` cannot hold are left out. */
export function toHeaders(lines: Iterable<string>): Headers {
  const headers = new Headers();
  for (const line of lines) {
    const colon = line.indexOf(":");
    try {
      headers.append(line.slice(0, colon).trim(), line.slice(colon + 1).replace(/\s*[\r\n]\s*/g, " "));
    } catch {}
  }
  return headers;
}
