import { WARC_MAGIC } from "../members/magic.ts";
import { find, KiB, LF, startsWith, toByteString } from "../platform/bytes.ts";
import { quote, WarcError, type Warning } from "../streams/errors.ts";
import { limits } from "../streams/limits.ts";
import { ARC_FILE_START, parseArcLine } from "./arc.ts";
import { Fields, type Layout, QUIRK, scanHead } from "./fields.ts";
import type { PieceWindow } from "./window.ts";

export const ARC_LINE_LIMIT = 64 * KiB;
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
export function parseWarcHeader(window: PieceWindow): Header | undefined {
  const bytes = window.view(0, limits.headerSize);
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

/** Parses the ARC header line `ahead` of the window's start, if there is a whole one. */
export function parseArcHeader(window: PieceWindow, ahead = 0): Header | undefined {
  const size = window.view(ahead, ahead + ARC_LINE_LIMIT).indexOf(LF) + 1;
  const parsed = size ? parseArcLine(window.view(ahead, ahead + size), window.offset) : undefined;
  return (
    parsed && {
      fields: parsed.headers,
      size,
      length: Number(parsed.headers.integer("content-length")),
      notes: parsed.notes,
    }
  );
}

export function startsArcFile(bytes: Uint8Array): boolean {
  return startsWith(bytes, ARC_FILE_START);
}

/** Waits for the line `ahead` of the window's start to be whole, as far as an ARC header could go. */
export async function fillLine(window: PieceWindow, ahead = 0): Promise<void> {
  for (let searched = ahead; window.size - ahead < ARC_LINE_LIMIT && !window.view(searched).includes(LF); ) {
    searched = window.size;
    if (!(await window.pull())) return;
  }
}

/** Reads the WARC header that starts the window, waiting for its bytes. */
export async function readWarcHeader(window: PieceWindow): Promise<Header> {
  for (;;) {
    const header = parseWarcHeader(window);
    if (header) return header;
    // Scanning again only when an empty line may have come keeps this linear for tiny chunks.
    for (let searched = window.size; window.size < limits.headerSize; searched = window.size) {
      if (!(await window.pull())) throw cutShort(window, "a WARC header", window.offset);
      if (hasEmptyLine(window.view(Math.max(searched - 2, 0)))) break;
    }
  }
}

function hasEmptyLine(bytes: Uint8Array): boolean {
  return bytes.some((byte, at) => byte === LF && (bytes[at + 1] === LF || bytes[at + 2] === LF));
}

/** The error for a window that can get no more bytes inside `what`. */
export function cutShort(window: PieceWindow, what: string, offset: number): unknown {
  return window.blockage?.reason ?? new WarcError("truncated", `the data ends inside ${what}`, { offset });
}

const LOOKALIKES: [RegExp, string][] = [
  [/^PK\x03\x04/, "a ZIP file; a WACZ opens with openArchive or warc-streams/wacz"],
  [/^(\xef\xbb\xbf)?\s*</, "an HTML or XML page"],
  [/^ ?CDX |^\S+ \d{14,17} /, "a CDX index"],
  [/^\s*[[{]/, "JSON"],
  [/^HTTP\//, "a bare HTTP response"],
  [/^\x1f\x8b/, "a file that was gzipped twice"],
  [/^\x04\x22\x4d\x18/, "LZ4, which must be decompressed first"],
  [/^BZh|^\xfd7zXZ/, "bzip2 or xz, which must be decompressed first"],
  [/^%PDF/, "a PDF"],
  [/^[\s\S]{257}ustar/, "a tar file"],
  [/^[\t\n\r -~]+$/, "plain text"],
];

/** What bytes that are not a record look like. */
export function describe(bytes: Uint8Array): string {
  const text = toByteString(bytes.subarray(0, 300));
  const kind = LOOKALIKES.find(([pattern]) => pattern.test(text))?.[1] ?? "unknown binary data";
  return `it starts with ${quote(text.slice(0, 24))}, and looks like ${kind}`;
}
