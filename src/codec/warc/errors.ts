import { quote, WarcError } from "../../io/errors.ts";
import { toByteString } from "../../platform/bytes.ts";
import { QUIRK } from "./fields.ts";
import type { Header } from "./header.ts";
import { TEXT_MODE } from "./header.ts";
import type { PieceWindow } from "./window.ts";

/** The error for a window that can get no more bytes inside `what`. */
export function cutShort(window: PieceWindow, what: string, offset: number): unknown {
  return window.failure?.reason ?? new WarcError("truncated", `the data ends inside ${what}`, { offset });
}

/** A header with bare LFs, whose length does not hold, has most likely lost the CRs of its block too. */
function lineEndHint({ layout }: Header): string {
  return layout && layout.quirks & QUIRK.bareLf ? `. Its lines end in a bare LF, so perhaps ${TEXT_MODE}` : "";
}

export function wrongLength(header: Header, offset: number): WarcError {
  const reason = Number.isNaN(header.length)
    ? "a record has no valid Content-Length"
    : `a record's length of ${header.length} bytes is wrong: its block does not end there`;
  return new WarcError("bad-length", reason + lineEndHint(header), { offset });
}

export function blockCutShort(window: PieceWindow, header: Header, offset: number): unknown {
  return cutShort(window, `a record's block${lineEndHint(header)}`, offset);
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
  [
    /^(\xff\xfe|\xfe\xff)|^W\0A\0R\0C/,
    "a file that was converted to UTF-16, as by PowerShell's >; copy it again as binary",
  ],
  [/^\x1f(\xef\xbf\xbd|\xc2\x8b|\?)\x08/, "gzip that was converted as text; copy it again as binary"],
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
