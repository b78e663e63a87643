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

export const CDX9_LEGEND = " CDX N b a m s k r V g";
/** What the Wayback Machine's server gives. */
const CDX7_LEGEND = " CDX N b a m s k S";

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

/** A CDXJ line with the named fields, in that order. */
export function cdxjLine(
  entry: Pick<IndexEntry, "key" | "timestamp">,
  names: readonly string[],
  values: object = entry,
): string {
  let json = "";
  for (const name of names) {
    const value = (values as Record<string, unknown>)[name];
    if (value !== undefined)
      json += `${json && ", "}${asciiJson(name)}: ${typeof value === "number" ? `"${value}"` : asciiJson(`${value}`)}`;
  }
  return `${entry.key} ${entry.timestamp} {${json}}`;
}

/** The entry as a CDXJ line, without its line feed, spelled as cdxj-indexer spells it. */
export function formatCdxj(entry: IndexEntry): string {
  return cdxjLine(entry, JSON_FIELDS);
}

export function formatCdx9(entry: IndexEntry): string {
  return formatCdx11(entry).split(" ").toSpliced(7, 2).join(" ");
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

/** The members of a JSON object. Text that is not one has none. */
export function jsonIn(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

export function toEntry(fields: Record<string, unknown>, line: string): IndexEntry {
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
    return toEntry({ ...jsonIn(json), key, timestamp }, line);
  }
  const delimiter = legend?.[0] === "C" ? " " : (legend?.[0] ?? " ");
  const values = line.split(delimiter);
  const letters = (legend ?? { 7: CDX7_LEGEND, 9: CDX9_LEGEND }[values.length] ?? CDX11_LEGEND)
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
