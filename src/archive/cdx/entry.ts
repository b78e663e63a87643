import { escapeColumn, keyOf } from "../../captures/urls/surt.ts";
import { quote, WarcError } from "../../io/errors.ts";

/** One line of an index. */
export interface IndexEntry {
  /** The SURT key. */
  key: string;
  /** The time of capture in UTC, as 14 digits, or as 17 with milliseconds. */
  timestamp: string;
  /** The URL. */
  url: string;
  /** The MIME type without parameters, or `warc/revisit`. */
  mime?: string;
  /** The HTTP status. */
  status?: number;
  /** The payload digest. */
  digest?: string;
  /** The record's size in its file. */
  length?: number;
  /** Where the record starts. */
  offset?: number;
  /** The file that holds it. */
  filename?: string;
  /** The query that stands for the request's body. */
  requestBody?: string;
  /** The request's method, when it is known and is not GET. */
  method?: string;
}

/** The first line of a classic CDX file with 11 columns, as `formatCdx11` writes them. */
export const CDX11_LEGEND = " CDX N b a m s k r M S V g";

const JSON_FIELDS = [
  "url",
  "mime",
  "status",
  "digest",
  "length",
  "offset",
  "filename",
  "requestBody",
  "method",
] as const;
const COLUMNS: Record<string, keyof IndexEntry> = {
  N: "key",
  A: "key",
  b: "timestamp",
  a: "url",
  m: "mime",
  s: "status",
  k: "digest",
  S: "length",
  V: "offset",
  g: "filename",
};

/** A JSON string in ASCII, as Python writes it. */
export function asciiJson(text: string): string {
  if (/^[ !#-[\]-~]*$/.test(text)) return `"${text}"`;
  return JSON.stringify(text).replace(
    /[^ -~]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The entry as a CDXJ line, without its line feed, spelled as cdxj-indexer spells it. */
export function formatCdxj(entry: IndexEntry): string {
  let json = "";
  for (const name of JSON_FIELDS) {
    const value = entry[name];
    if (value !== undefined)
      json += `${json && ", "}"${name}": ${typeof value === "number" ? `"${value}"` : asciiJson(value)}`;
  }
  return `${entry.key} ${entry.timestamp} {${json}}`;
}

/** The entry as a line under {@link CDX11_LEGEND}, without its line feed. */
export function formatCdx11({
  key,
  timestamp,
  url,
  mime,
  status,
  digest,
  length,
  offset,
  filename,
}: IndexEntry): string {
  const columns = [
    key,
    timestamp,
    url,
    mime,
    status,
    digest?.replace(/^sha1:/, ""),
    "-",
    "-",
    length,
    offset,
    filename,
  ];
  return columns.map((value) => escapeColumn(`${value ?? ""}`) || "-").join(" ");
}

function toEntry(fields: Record<string, unknown>, line: string): IndexEntry {
  const entry: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(fields)) {
    if (value === "-" || value === null || value === undefined) continue;
    entry[name] = name === "status" || name === "length" || name === "offset" ? Number(value) : `${value}`;
  }
  if (Number.isNaN(entry.status)) delete entry.status;
  if (
    !entry.url ||
    !/^\d{4,17}$/.test(`${entry.timestamp}`) ||
    Number.isNaN(entry.offset) ||
    Number.isNaN(entry.length)
  ) {
    throw new WarcError("bad-index", `this is not an index line: ${quote(line)}`);
  }
  entry.key ??= keyOf(`${entry.url}`);
  return entry as unknown as IndexEntry;
}

/** Reads a CDXJ line, or a classic CDX line whose columns `legend` names. */
export function parseIndexLine(line: string, legend?: string): IndexEntry {
  const [, key, timestamp, json] = (!legend && /^(\S+) (\d+) (\{.*)$/s.exec(line)) || [];
  if (json) {
    let fields: object = {};
    try {
      fields = JSON.parse(json);
    } catch {}
    return toEntry({ ...fields, key, timestamp }, line);
  }
  const delimiter = legend?.[0] === "C" ? " " : (legend?.[0] ?? " ");
  const values = line.split(delimiter);
  const letters = (legend ?? (values.length === 9 ? CDX11_LEGEND.replace(" M S", "") : CDX11_LEGEND))
    .replace(/^.?CDX./, "")
    .trim()
    .split(delimiter);
  const pairs = letters.flatMap((letter, at) =>
    Object.hasOwn(COLUMNS, letter) ? [[COLUMNS[letter], values[at]]] : [],
  );
  return toEntry(values.length < letters.length ? {} : Object.fromEntries(pairs), line);
}

export function isLegend(line: string): boolean {
  return /^.?CDX\W\w(\W|$)/.test(line);
}

/** Whether a line is an entry, rather than blank, a legend or a `!meta` line. */
export function isEntryLine(line: string): boolean {
  return line.trim() !== "" && line[0] !== "!" && !isLegend(line);
}
