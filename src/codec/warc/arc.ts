import type { Warning } from "../../io/errors.ts";
import { fromByteString, KiB, LF, startsWith, toByteString, utf8 } from "../../platform/bytes.ts";
import { hashOf } from "../../platform/hash.ts";
import { parseTimestamp } from "./dates.ts";
import { toUuid } from "./digest.ts";
import { Fields } from "./fields.ts";
import type { Header } from "./header.ts";
import type { PieceWindow } from "./window.ts";

export const ARC_LINE_LIMIT = 64 * KiB;
const ARC_FILE_START = utf8("filedesc:");

// URLs and MIME types may hold spaces, so the address and the date anchor the columns.
const ADDRESS_AND_DATE = / ([\d.]{1,15}|[\da-f]{0,4}:[\da-f:.]{1,43}|-) (\d{8,28}) /i;
const VERSION_2_COLUMNS = 5;

/** Reads the header line of an ARC record as a WARC header. Undefined if the line is not one. */
function parseArcLine(line: Uint8Array, place: number): { headers: Fields; notes: Warning[] } | undefined {
  const text = toByteString(line).trimEnd();
  const anchor = /^[a-z][a-z\d+.-]*:/i.test(text) && !/[\r\0]/.test(text) && ADDRESS_AND_DATE.exec(text);
  if (!anchor) return undefined;
  const [matched, address, digits] = anchor;
  const url = text.slice(0, anchor.index);
  const date = parseTimestamp(digits.slice(0, 14));
  const columns = text.slice(anchor.index + matched.length).split(" ");
  const length = columns.pop() ?? "";
  if (!/^\d{1,15}$/.test(length) || Number.isNaN(date.getTime())) return undefined;
  const isVersion2 = columns.length > VERSION_2_COLUMNS && /^(\d+|-)$/.test(columns.at(-VERSION_2_COLUMNS) ?? "");
  const mime = (isVersion2 ? columns.slice(0, -VERSION_2_COLUMNS) : columns).join(" ");

  const opensFile = url.startsWith("filedesc:");
  const isHttp = /^https?:/i.test(url) && mime !== "alexa/dat";
  // Derived, so that every reading gives a record the same ID.
  const uuid = toUuid(hashOf("sha1", utf8(`${place} ${text}`)), 8);
  const header = [
    "WARC/1.0",
    `WARC-Type: ${opensFile ? "warcinfo" : "response"}`,
    `WARC-Record-ID: <urn:uuid:${uuid}>`,
    `WARC-Date: ${date.toISOString().replace(".000", "")}`,
    opensFile ? `WARC-Filename: ${url.replace(/^filedesc:\/*/, "")}` : `WARC-Target-URI: ${url}`,
    ...(!opensFile && /[.:]/.test(address) ? [`WARC-IP-Address: ${address}`] : []),
    `Content-Type: ${isHttp ? "application/http;msgtype=response" : url.startsWith("dns:") ? "text/dns" : mime}`,
    `Content-Length: ${length}`,
    "\r\n",
  ];
  const odd = url.includes(" ") || mime.includes(" ") || digits.length !== 14;
  return {
    headers: Fields.parse(fromByteString(header.join("\r\n"))),
    notes: odd ? [{ code: "arc-header", message: "the ARC header has spaces in a column, or an odd date" }] : [],
  };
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
