import { fileNameOf, gapIn, refreshTarget } from "../../content/index.ts";
import {
  type Body,
  readRecordAt,
  type Verification,
  verifyRecord,
  type WarcRecord,
  type WarningCode,
} from "../../index.ts";
import { Cursor } from "./cursor.ts";
import type { JobContext } from "./job.ts";
import { type Place, sourceOf } from "./sources.ts";

export interface Head {
  line: string;
  fields: [string, string][];
}

export interface Description {
  url?: string;
  warc: Head;
  http?: Head;
  /** Where a redirect points. */
  location?: string;
  /** What to save the body as. */
  fileName: string;
  warnings: { message: string; isHarmless: boolean }[];
}

/** The start of a body, or all of it. */
export interface Content {
  bytes: Uint8Array<ArrayBuffer>;
  isCut: boolean;
  contentType?: string;
  /** What the record says is missing from it. */
  gap?: string;
  /** Why it could not be decoded. */
  fault?: string;
}

/** The warnings that may mean that a body is not all there. */
const DOUBTFUL: WarningCode[] = ["http-length", "unfinished-coding", "length-corrected"];
const RECENT_RECORDS = 4;
const recent = new Map<string, WarcRecord>();
const cursors = new Map<string, Cursor>();

export async function recordAt(place: Place, signal: AbortSignal): Promise<WarcRecord> {
  const { archive, ordinal, offset, length } = place;
  const source = await sourceOf(archive);
  if (length) return readRecordAt(source, offset, length);
  const cursor = cursors.get(archive.key) ?? new Cursor(source);
  cursors.set(archive.key, cursor);
  return cursor.recordAt(ordinal, signal);
}

/** Showing a record takes several jobs, which share one read. */
async function recentRecordAt(place: Place, signal: AbortSignal): Promise<WarcRecord> {
  const key = `${place.archive.key} ${place.ordinal}`;
  const record = recent.get(key) ?? (await recordAt(place, signal));
  recent.delete(key);
  recent.set(key, record);
  if (recent.size > RECENT_RECORDS) recent.delete(recent.keys().next().value as string);
  return record;
}

export async function describe(place: Place, { signal }: JobContext): Promise<Description> {
  const record = await recentRecordAt(place, signal);
  const { url, version, headers, http, warnings } = record;
  const redirects = Math.floor((http?.status ?? 0) / 100) === 3;
  // Some crawlers write -1.
  const statesNoLength = !(Number(http?.headers.get("content-length")) >= 0);
  const line = http?.method
    ? [http.method, http.target, http.version]
    : [http?.version, http?.status, http?.statusText];
  return {
    url,
    warc: { line: `WARC/${version}`, fields: [...headers] },
    http: http && { line: line.join(" ").trim(), fields: [...http.headers] },
    location: redirects ? http?.headers.get("location") : refreshTarget(http?.headers.get("refresh") ?? ""),
    fileName: fileNameOf(record),
    warnings: warnings.map(({ code, message }) => ({
      message,
      isHarmless: !DOUBTFUL.includes(code) || (code === "http-length" && statesNoLength),
    })),
  };
}

async function startOf(body: Body, limit: number): Promise<Content> {
  const { bytes, hasMore, error } = await body.start(limit);
  return { bytes, isCut: hasMore, fault: error?.message };
}

/** A body that fails to decode is given as far as it does, or else as stored. */
export async function content(
  { place, limit, method }: { place: Place; limit: number; method?: string },
  context: JobContext,
): Promise<Content> {
  const record = await recentRecordAt(place, context.signal);
  const { body, encodedBody, http, headers } = record;
  let start = await startOf(body, limit);
  if (start.fault && !start.bytes.length) start = { ...(await startOf(encodedBody, limit)), fault: start.fault };
  return {
    ...start,
    contentType: (http?.headers ?? headers).get("content-type"),
    gap: gapIn(record, method),
  };
}

export async function verify(place: Place, { signal }: JobContext): Promise<Verification> {
  return verifyRecord(await recentRecordAt(place, signal));
}
