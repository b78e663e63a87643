import { concat } from "../platform/bytes.ts";
import { createHash } from "../platform/hash.ts";
import type { WarcRecord } from "../record/record.ts";
import { WarcError } from "../streams/errors.ts";
import { type Stage, stage } from "../streams/stage.ts";
import { formatDigest } from "../warc/digest.ts";
import type { RecordHeader } from "../warc/stored.ts";
import type { Place } from "../write.ts";
import { CDX11_LEGEND, formatCdx11, formatCdxj, type IndexEntry, toTimestamp } from "./entry.ts";
import { POST_BODY_LIMIT, postQuery, postUrl } from "./post-query.ts";
import { keyOf } from "./surt.ts";

/** Options for indexing records. */
export interface IndexOptions {
  /** The `filename` of every entry. */
  filename?: string;
  /** Files a capture whose request was not a GET under a key that holds its method and body. */
  postAppend?: boolean;
  /** `"cdx11"` gives classic CDX, with its legend first. Default: `"cdxj"`. */
  format?: "cdxj" | "cdx11";
}

/** Whether a record holds a capture that can be replayed. */
export function isCapture({ type }: { type: string }): boolean {
  return type === "response" || type === "resource" || type === "revisit";
}

export function isIndexed(record: RecordHeader): boolean {
  const { type } = record;
  if (type === "response" || type === "revisit") return record.headers.has("warc-target-uri");
  const isFields = () => record.headers.get("content-type") === "application/warc-fields";
  return (type === "resource" || type === "metadata") && record.headers.has("warc-target-uri") && !isFields();
}

/** Whether two neighbours are the request and the response of one exchange. */
export function isExchange(request: RecordHeader, response: RecordHeader): boolean {
  if (request.type !== "request" || !isCapture(response) || request.url !== response.url) return false;
  const [fromRequest, fromResponse] = [request, response].map(({ headers }) => headers.getAll("warc-concurrent-to"));
  return (
    fromRequest.includes(response.id) ||
    fromResponse.includes(request.id) ||
    (!fromRequest.length && !fromResponse.length)
  );
}

/** The start of a request's body, as it was sent. */
async function sentBody(request: WarcRecord): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of sentChunks(request)) {
      size += parts[parts.push(chunk) - 1].length;
      if (size >= POST_BODY_LIMIT) break;
    }
  } catch (error) {
    // Broken framing in one request must not end the run.
    if ((error as WarcError).code !== "bad-chunk") throw error;
  }
  return concat(parts);
}

/** A request's body without chunk framing, but with any coding that the client gave it. */
export function sentChunks(request: WarcRecord): AsyncIterable<Uint8Array> {
  return request.bodyWith(request.payload.layers.filter((layer) => layer !== "chunked").length).chunks();
}

export async function rawDigest(record: WarcRecord): Promise<string> {
  const hash = createHash("sha1");
  for await (const chunk of record.payload.stored.chunks()) hash.update(chunk);
  return formatDigest("sha1", hash.digest());
}

export function timestampOf(record: WarcRecord): string {
  const date = record.headers.get("warc-date") ?? "";
  if (date[10] !== "T" || date[16] !== ":" || !date.endsWith("Z") || !/^[\d-]{10}T[\d:]{8}/.test(date))
    return toTimestamp(record.date);
  return (
    date.slice(0, 4) +
    date.slice(5, 7) +
    date.slice(8, 10) +
    date.slice(11, 13) +
    date.slice(14, 16) +
    date.slice(17, 19)
  );
}

/** The MIME type of a record's content, without parameters. */
export function mimeOf({ type, http, headers }: WarcRecord): string | undefined {
  if (type === "revisit") return "warc/revisit";
  const described = type === "response" || type === "request" ? http?.headers : headers;
  return described?.get("content-type")?.split(/[;\s]/, 1)[0] || undefined;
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
    mime: mimeOf(record),
    status: http?.status,
    digest: headers.get("warc-payload-digest") ?? (type === "revisit" ? undefined : await rawDigest(record)),
    length,
    offset,
    filename,
  };
  const method = request?.http?.method?.toUpperCase() ?? "GET";
  if (!request || method === "GET") return entry;
  const requestBody = postQuery(method, request.http?.headers.get("content-type"), await sentBody(request));
  return { ...entry, key: keyOf(postUrl(url, method, requestBody)), requestBody, method };
}

/** Pairs records that come one by one. Each call gives the captures that are now complete, with their requests. */
export function exchangePairer<Item extends { record: WarcRecord }>(): (next?: Item) => [Item, Item | undefined][] {
  let previous: Item | undefined;
  return (next) => {
    const before = previous;
    previous = undefined;
    if (before && next && isExchange(before.record, next.record)) return [[next, before]];
    if (before && next && isExchange(next.record, before.record)) return [[before, next]];
    previous = next;
    return before ? [[before, undefined]] : [];
  };
}

/** The entries for some records, in their order. */
export async function* indexEntries(
  records: AsyncIterable<WarcRecord>,
  { filename, postAppend }: IndexOptions,
): AsyncGenerator<IndexEntry> {
  if (!postAppend) {
    for await (const record of records) if (isIndexed(record)) yield entryFor(record, record, filename);
    return;
  }
  const pair = exchangePairer();
  const entries = (next?: { record: WarcRecord }) =>
    pair(next)
      .filter(([{ record }]) => isIndexed(record))
      .map(([{ record }, request]) => entryFor(record, record, filename, request?.record));
  try {
    for await (const record of records) for (const entry of entries({ record })) yield entry;
  } catch (error) {
    // The last record before damage is good, and must come first.
    yield* entries();
    throw error;
  }
  yield* entries();
}

/** A stage from records to index lines, each with its line feed, in the order of the records. */
export function recordsToCdxj(options: IndexOptions = {}): Stage<WarcRecord, string> {
  const format = options.format === "cdx11" ? formatCdx11 : formatCdxj;
  return stage(async function* (records) {
    if (options.format === "cdx11") yield `${CDX11_LEGEND}\n`;
    for await (const entry of indexEntries(records, options)) yield `${format(entry)}\n`;
  });
}
