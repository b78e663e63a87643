import { quote, WarcError, type Warning } from "../../io/errors.ts";
import { limits } from "../../io/limits.ts";
import { CR, find, LF, startsWith, toByteString } from "../../platform/bytes.ts";
import { nestedArchiveStart, WARC_MAGIC } from "../members/magic.ts";
import { Fields, type Layout, QUIRK, scanHead } from "./fields.ts";
import type { PieceWindow } from "./window.ts";

const VERSION_LINE = /^WARC\/\d\.\d\d?[ \t]*\r?\n/i;

/** The header at the start of the window. */
export interface Header {
  /** Valid only until the window changes, unless this is an ARC header. */
  fields: Fields;
  /** Undefined for ARC, whose WARC header is made up. */
  layout?: Layout;
  /** Its bytes in the source. */
  size: number;
  /** The size of the block: NaN when the header does not state a valid one. */
  length: number;
  notes?: Warning[];
}

export function startsWarc(bytes: Uint8Array, at = 0): boolean {
  return (
    startsWith(bytes, WARC_MAGIC, at) ||
    (bytes[at] === 119 && VERSION_LINE.test(toByteString(bytes.subarray(at, at + 12))))
  );
}

/** Where the next version line starts, or -1. After a crash it need not start a line. */
export function findVersionLine(bytes: Uint8Array, from = 0): number {
  let at = find(bytes, WARC_MAGIC, from);
  while (at >= 0 && !VERSION_LINE.test(toByteString(bytes.subarray(at, at + 12)))) at = find(bytes, WARC_MAGIC, at + 1);
  return at;
}

export const TEXT_MODE =
  "the file's line ends were converted as text, as by FTP, git or an editor; copy it again as binary";

/** The error for a version line that does not end in CRLF or LF. */
function convertedAsText(header: Uint8Array, offset: number): WarcError {
  const start = toByteString(header.subarray(0, 40));
  const ending = /^.{8}\r\r/.test(start) ? "CR CR LF" : /^.{8}\r[\w-]/.test(start) ? "a bare CR" : undefined;
  const fault = ending ? `has lines that end in ${ending}: ${TEXT_MODE}` : `starts with ${quote(start)}`;
  return new WarcError("bad-header", `a WARC header ${fault}`, { offset });
}

/** Whether a line ends in a version, as when a header was cut by a crash and another record appended. */
function runsIntoNext(bytes: Uint8Array, { spans, quirks }: Layout, fields: Fields): boolean {
  let suspect = (quirks & QUIRK.malformed) !== 0;
  for (let index = 2; index < spans.length && !suspect; index += 3)
    suspect = startsWith(bytes, WARC_MAGIC, spans[index] - 8);
  if (!suspect || findVersionLine(fields.raw, 1) < 0) return false;
  const once = ["warc-type", "warc-record-id", "warc-date", "warc-target-uri", "content-type", "content-length"];
  return (quirks & QUIRK.malformed) !== 0 || once.some((name) => fields.getAll(name).length > 1);
}

/** Parses the WARC header that starts the window. Undefined if more bytes are needed. */
export function parseWarcHeader(window: Pick<PieceWindow, "view" | "offset">): Header | undefined {
  const bytes = window.view(0, limits.headerSize);
  if (bytes[8] === CR && bytes.length > 9 && bytes[9] !== LF) throw convertedAsText(bytes, window.offset);
  const layout = scanHead(bytes, 0, bytes.length);
  if (layout.quirks & QUIRK.unterminated) {
    if (layout.size === bytes.length && bytes.length < limits.headerSize) return undefined;
    const over = layout.size < bytes.length ? `${limits.fieldCount} fields` : `${limits.headerSize} bytes`;
    throw new WarcError("limit", `a WARC header has more than ${over}`, { offset: window.offset });
  }
  const fields = new Fields(bytes, layout);
  const usualVersion = layout.startLine === 8 && bytes[5] === 49 && bytes[6] === 46 && bytes[7] >> 1 === 24;
  let fault: string | undefined;
  if (!usualVersion && !VERSION_LINE.test(`${fields.startLine}\n`)) fault = `starts with ${quote(fields.startLine)}`;
  else if (runsIntoNext(bytes, layout, fields)) fault = "breaks off where another record starts";
  else if (!fields.has("warc-type")) fault = "has no WARC-Type";
  if (fault) throw new WarcError("bad-header", `a WARC header ${fault}`, { offset: window.offset });
  return { fields, layout, size: layout.size, length: fields.integer("content-length") ?? Number.NaN };
}

/** Whether other records start in the block, though it is no archive: the sign of a length that reaches too far. */
export function swallowsRecords(window: PieceWindow, header: Header, end: number): boolean {
  return findVersionLine(window.view(header.size, end)) >= 0 && nestedArchiveStart(window.view(0, end)) < 0;
}
