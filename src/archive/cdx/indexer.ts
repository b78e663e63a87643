import { computedDigest, isResponse, methodOf, sentBody, statedMimeType } from "../../captures/capture.ts";
import { withGroups } from "../../captures/stages.ts";
import { POST_BODY_LIMIT, postQuery, postUrl } from "../../captures/urls/post-query.ts";
import { keyOf } from "../../captures/urls/surt.ts";
import type { Place } from "../../codec/encode.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { timestampOf } from "../../codec/warc/dates.ts";
import { digestOfChunks, formatDigest } from "../../codec/warc/digest.ts";
import type { RecordHeader } from "../../codec/warc/stored.ts";
import { inBatches } from "../../io/async/batches.ts";
import { WarcError } from "../../io/errors.ts";
import type { SeekableSource } from "../../io/sources/source.ts";
import { toRandomAccess } from "../../io/sources/source.ts";
import { type Stage, stage } from "../../stages/stage.ts";
import { CDX9_LEGEND, CDX11_LEGEND, cdxjLine, formatCdx9, formatCdx11, formatCdxj, type IndexEntry } from "./entry.ts";
import { fieldOf, longName, needsRequests, shortName, USUAL_FIELDS } from "./fields.ts";

/** Options for indexing records. */
export interface IndexOptions {
  /** The `filename` of every entry. */
  filename?: string;
  /** Files a capture whose request was not a GET under a key that holds its method and body. */
  postAppend?: boolean;
  /** `"cdx11"` and `"cdx9"` give classic CDX, with its legend first. Default: `"cdxj"`. */
  format?: "cdxj" | "cdx11" | "cdx9";
  /**
   * All the fields of a CDXJ line, as cdxj-indexer names them: the usual ones, `referrer`, `method`, `recordDigest`, a
   * WARC field, or `http:` or `req.http:` and a header's name.
   */
  fields?: string[];
  /** The types of the records to list. Default: responses, revisits, and resources and metadata that hold content. */
  types?: string[] | "all";
  /** The file that the records are from, which `recordDigest` needs. */
  source?: SeekableSource;
}

/** The key that this library gives an entry. */
export function keyOfEntry({
  url,
  method,
  requestBody = "",
}: Pick<IndexEntry, "url" | "method" | "requestBody">): string {
  return keyOf(method && method !== "GET" ? postUrl(url, method, requestBody) : url);
}

export function isIndexed(record: RecordHeader): boolean {
  const { type } = record;
  if (type === "response" || type === "revisit") return record.headers.has("warc-target-uri");
  const isFields = () => /^application\/warc-fields/i.test(record.headers.get("content-type") ?? "");
  return (type === "resource" || type === "metadata") && record.headers.has("warc-target-uri") && !isFields();
}

export function indexedMimeType(record: WarcRecord): string | undefined {
  return record.type === "revisit" ? "warc/revisit" : statedMimeType(record);
}

/** The entry for a record at `place`. `request` is its request, when that should count in the key. */
export async function entryFor(
  record: WarcRecord,
  place: Partial<Place>,
  filename?: string,
  request?: WarcRecord,
): Promise<IndexEntry> {
  const { offset, length } = place;
  if (offset === undefined) {
    const reason =
      "a record shares its compressed member with others, so it has no offset; `warc-streams recompress` mends that";
    throw new WarcError("bad-index", reason);
  }
  const { type, http, headers } = record;
  const url = record.url?.replaceAll(" ", "%20") as string;
  const entry: IndexEntry = {
    key: url === undefined ? "-" : keyOf(url),
    timestamp: timestampOf(record),
    url,
    mime: indexedMimeType(record),
    status: http?.status,
    digest: headers.get("warc-payload-digest") ?? (type === "revisit" ? undefined : await computedDigest(record)),
    length,
    offset,
    filename,
  };
  const method = methodOf(request);
  if (!request || method === "GET") return entry;
  const { bytes } = await sentBody(request).start(POST_BODY_LIMIT);
  const requestBody = postQuery(method, request.http?.headers.get("content-type"), bytes);
  return { ...entry, key: keyOfEntry({ url, method, requestBody }), requestBody, method };
}

export const legendFor = ({ format }: IndexOptions) =>
  ({ cdxj: undefined, cdx11: CDX11_LEGEND, cdx9: CDX9_LEGEND })[format ?? "cdxj"];

/** The SHA-256 of a record's bytes in its file. */
async function recordDigest(
  { offset = 0, length = 0 }: IndexEntry,
  source: SeekableSource | undefined,
): Promise<string> {
  if (!source) throw new WarcError("invalid-argument", "the field recordDigest needs the file as `source`");
  return formatDigest("sha256", await digestOfChunks("sha256", toRandomAccess(source).chunks(offset, offset + length)));
}

/** Gives the line of a record. `request` is its request, if that is known. */
function lineMaker({ filename, postAppend, format, fields, source }: IndexOptions) {
  const formatUsual = format === "cdx11" ? formatCdx11 : format === "cdx9" ? formatCdx9 : formatCdxj;
  const names = fields && [...new Set([...fields.map(shortName), "requestBody", "method"])];
  const more = fields?.map(shortName).filter((name) => !USUAL_FIELDS.includes(name)) ?? [];
  return async (record: WarcRecord, request?: WarcRecord) => {
    const entry = await entryFor(record, record, filename, postAppend && isResponse(record) ? request : undefined);
    if (!names) return formatUsual(entry);
    const values: Record<string, unknown> = { ...entry };
    for (const name of more)
      values[name] =
        name === "recordDigest"
          ? await recordDigest(entry, source)
          : fieldOf(record, longName(name).toLowerCase(), request);
    return cdxjLine(entry, names, values);
  };
}

/** The lines for some records, in their order. */
async function* linesFor(records: AsyncIterable<WarcRecord>, options: IndexOptions): AsyncGenerator<string> {
  const { postAppend, fields, types } = options;
  if (fields && legendFor(options)) throw new WarcError("invalid-argument", "classic CDX has fixed fields");
  const isWanted = types ? ({ type }: WarcRecord) => types === "all" || types.includes(type) : isIndexed;
  const lineFor = lineMaker(options);
  if (postAppend || needsRequests(fields)) {
    for await (const { record, group } of withGroups(records, isResponse))
      if (isWanted(record))
        yield lineFor(
          record,
          record.type === "request" ? record : isResponse(record) ? group.request?.record : undefined,
        );
  } else for await (const record of records) if (isWanted(record)) yield lineFor(record);
}

/** Indexes a file: its lines, without line feeds, in batches and in the order of its records. */
export function indexLines(records: AsyncIterable<WarcRecord>, options: IndexOptions): AsyncGenerator<string[]> {
  return inBatches(linesFor(records, options));
}

/**
 * A stage from records to index lines, each with its line feed, in the order of the records.
 *
 * ```ts
 * const lines = readWarc(file).pipeThrough(recordsToCdxj({ filename: "crawl.warc.gz" })).pipeThrough(sortLines());
 * ```
 */
export function recordsToCdxj(options: IndexOptions = {}): Stage<WarcRecord, string> {
  return stage(async function* (records) {
    if (legendFor(options)) yield `${legendFor(options)}\n`;
    for await (const line of linesFor(records, options)) yield `${line}\n`;
  });
}
