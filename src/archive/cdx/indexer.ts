import { computedDigest, isResponse, methodOf, sentBody, statedMimeType } from "../../captures/capture.ts";
import { withGroups } from "../../captures/stages.ts";
import { POST_BODY_LIMIT, postQuery, postUrl } from "../../captures/urls/post-query.ts";
import { keyOf } from "../../captures/urls/surt.ts";
import type { Place } from "../../codec/encode.ts";
import type { WarcRecord } from "../../codec/record/record.ts";
import { timestampOf } from "../../codec/warc/dates.ts";
import type { RecordHeader } from "../../codec/warc/stored.ts";
import { inBatches } from "../../io/async/batches.ts";
import { WarcError } from "../../io/errors.ts";
import { type Stage, stage } from "../../stages/stage.ts";
import { CDX11_LEGEND, formatCdx11, formatCdxj, type IndexEntry } from "./entry.ts";

/** Options for indexing records. */
export interface IndexOptions {
  /** The `filename` of every entry. */
  filename?: string;
  /** Files a capture whose request was not a GET under a key that holds its method and body. */
  postAppend?: boolean;
  /** `"cdx11"` gives classic CDX, with its legend first. Default: `"cdxj"`. */
  format?: "cdxj" | "cdx11";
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
  const url = (record.url as string).replaceAll(" ", "%20");
  const entry: IndexEntry = {
    key: keyOf(url),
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

/** The entries for some records, in their order. */
async function* indexEntries(
  records: AsyncIterable<WarcRecord>,
  { filename, postAppend }: IndexOptions,
): AsyncGenerator<IndexEntry> {
  if (!postAppend) {
    for await (const record of records) if (isIndexed(record)) yield entryFor(record, record, filename);
    return;
  }
  for await (const { record, group } of withGroups(records, isResponse)) {
    if (isIndexed(record))
      yield entryFor(record, record, filename, isResponse(record) ? group.request?.record : undefined);
  }
}

const formatFor = ({ format }: IndexOptions) => (format === "cdx11" ? formatCdx11 : formatCdxj);

/** Indexes a file: its lines, without line feeds, in batches and in the order of its records. */
export async function* indexLines(records: AsyncIterable<WarcRecord>, options: IndexOptions): AsyncGenerator<string[]> {
  for await (const entries of inBatches(indexEntries(records, options))) yield entries.map(formatFor(options));
}

/**
 * A stage from records to index lines, each with its line feed, in the order of the records.
 *
 * ```ts
 * const lines = readWarc(file).pipeThrough(recordsToCdxj({ filename: "crawl.warc.gz" })).pipeThrough(sortLines());
 * ```
 */
export function recordsToCdxj(options: IndexOptions = {}): Stage<WarcRecord, string> {
  const format = formatFor(options);
  return stage(async function* (records) {
    if (options.format === "cdx11") yield `${CDX11_LEGEND}\n`;
    for await (const entry of indexEntries(records, options)) yield `${format(entry)}\n`;
  });
}
