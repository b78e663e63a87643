import { startsWith, utf8 } from "../platform/bytes.ts";
import type { Warning } from "../streams/errors.ts";
import { limits } from "../streams/limits.ts";
import type { Store } from "../streams/store.ts";
import { Fields, QUIRK, scanHead } from "../warc/fields.ts";

/** The head of an HTTP request or response, as stored. */
export interface HttpHead {
  /** Such as `"HTTP/1.1"`. */
  readonly version: string;
  /** The final status of a response. */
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

const HTTP = utf8("HTTP/");
const STATUS_LINE = /^(HTTP(?:\/[\d.]+)?|ICY)[ \t]+(\d{3})(?!\d)[ \t]*([^\n]*)$/i;
const REQUEST_LINE = /^([!#$%&'*+.^_`|~\w-]+)[ \t]+(\S[^\n]*)[ \t](HTTP\/[\d.]+)$/i;
const STRICT_LINE = /^(?:HTTP\/1\.[01] \d{3} .*|\S+ \S+ HTTP\/1\.[01])$/;
const NOT_HTTP: Message = { payload: 0, head: 0 };

export function parseStartLine(headers: Fields): HttpHead | undefined {
  const line = headers.startLine;
  if (line === "HTTP/1.1 200 OK") return { version: "HTTP/1.1", status: 200, statusText: "OK", headers };
  const response = STATUS_LINE.exec(line);
  if (response) return { version: response[1], status: Number(response[2]), statusText: response[3], headers };
  const request = REQUEST_LINE.exec(line);
  return request ? { version: request[3], method: request[1], target: request[2].trimEnd(), headers } : undefined;
}

/** Finds the HTTP head in a record's block, if the record is of a kind that has one. */
export function parseMessage(warc: { get(name: string): string | undefined }, block: Store): Message {
  const type = warc.get("warc-type")?.toLowerCase();
  if (type !== "response" && type !== "request" && type !== "revisit") return NOT_HTTP;
  const bytes = block.start;
  const end = Math.min(bytes.length, limits.headerSize);
  let at = 0;
  while (at < Math.min(end, 4) && (bytes[at] === 13 || bytes[at] === 10)) at++;
  for (;;) {
    const layout = scanHead(bytes, at, end);
    const http = parseStartLine(new Fields(at ? bytes.subarray(at) : bytes, layout));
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
    const isInterim = http.status !== undefined && http.status < 200 && http.status !== 101;
    if (!isInterim || !startsWith(bytes, HTTP, payload)) return { http: Object.freeze(http), head: at, payload };
    at = payload;
  }
}

export function messageWarnings({ http, head, fault }: Message): Warning[] {
  if (fault === "huge")
    return [{ code: "no-http-head", message: "the HTTP head is past the limits, and was not read" }];
  if (!http) return fault ? [{ code: "no-http-head", message: "the block has no HTTP head, and is all body" }] : [];
  const warnings = http.headers.quirks("the HTTP head");
  if (fault) warnings.push({ code: "http-head", message: "no empty line ends the HTTP head" });
  if (!STRICT_LINE.test(http.headers.startLine + (http.statusText === "" && http.headers.raw[12] === 32 ? " " : ""))) {
    warnings.push({ code: "http-head", message: "the first line of the HTTP head is not in the standard form" });
  }
  if (head > 4) warnings.push({ code: "interim-response", message: "a 1xx response comes before the final one" });
  else if (head > 0) warnings.push({ code: "http-head", message: "an empty line comes before the HTTP head" });
  return warnings;
}
