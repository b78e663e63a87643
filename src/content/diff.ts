import type { Archive } from "../archive/archive.ts";
import { isPassingFault } from "../archive/candidate.ts";
import { isResponse, isTruncated, methodOf } from "../captures/capture.ts";
import { bodyIdentity, storedBody } from "../captures/request-identity.ts";
import { withGroups } from "../captures/stages.ts";
import { parseUrl } from "../captures/urls/normalize.ts";
import { sentUrl } from "../captures/urls/sent-url.ts";
import { isPartialContent } from "../codec/http/head.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import { digestOfChunks } from "../codec/warc/digest.ts";
import type { WarcError } from "../io/errors.ts";
import { isUndecodable } from "../io/errors.ts";
import { toByteString } from "../platform/bytes.ts";

/** How one URL differs between two archives. */
export interface Difference {
  /** The URL. */
  url: string;
  /** "gone" also if it now gives 404 or 410, and "added" also if it did before. */
  change: "added" | "changed" | "gone";
}

/** Options for `diffArchives`. */
export interface DiffOptions {
  /** Is told of a URL that both have, but that one of them has only cut short, or with a status such as 503. */
  onUnknown?: (url: string) => void;
}

/** The capture that stands for a request in one archive. */
interface Standing {
  time: number;
  isFailure: boolean;
  /** Equal for equal answers. Empty if the page does not exist. */
  content: string;
}

async function contentOf(record: WarcRecord): Promise<string> {
  const { status = 200, headers } = record.http ?? {};
  if (status === 404 || status === 410) return "";
  if (status >= 300 && status < 400) {
    const location = headers?.get("location") ?? "";
    return `${status} ${parseUrl(location, record.url)?.href ?? location}`;
  }
  const digest = await digestOfChunks("sha256", record.body.chunks()).catch((error) =>
    isUndecodable(error) ? digestOfChunks("sha256", record.encodedBody.chunks()) : Promise.reject(error),
  );
  return `${status === 206 ? 200 : status} ${toByteString(digest)}`;
}

/** By URL, and for a request other than GET, by what it sent too. A revisit's original may lie in `other`. */
async function standings(archive: Archive, other: Archive): Promise<Map<string, Standing>> {
  const latest = new Map<string, Standing>();
  const elsewhere = (record: WarcRecord) => (error: WarcError) =>
    error.code === "missing-original"
      ? other.resolve(record).catch(() => Promise.reject(error))
      : Promise.reject(error);
  for (const file of archive.catalog.files) {
    for await (const { record, group } of withGroups(archive.catalog.records(file), isResponse)) {
      if (!isResponse(record) || !/^https?:/i.test(record.url ?? "")) continue;
      const request = group.request?.record;
      const method = methodOf(request);
      const status = record.http?.status ?? 200;
      const saysNothing =
        method === "HEAD" ||
        method === "OPTIONS" ||
        isPartialContent(record.http) ||
        (status === 304 && record.type !== "revisit");
      if (saysNothing) continue;
      const body = request && method !== "GET" ? await storedBody(request) : undefined;
      const key = `${sentUrl(record.url as string)} ${method} ${body ? bodyIdentity(body, 0) : ""}`;
      const [time, isFailure] = [record.date.getTime() || 0, isTruncated(record) || isPassingFault(status)];
      const before = latest.get(key);
      if (before && (isFailure === before.isFailure ? time < before.time : isFailure)) continue;
      const content = await contentOf(await archive.resolve(record).catch(elsewhere(record)));
      // Cloned, since a part of a string keeps all of it alive.
      latest.set(structuredClone(key), { time, isFailure, content: structuredClone(content) });
    }
  }
  return latest;
}

/**
 * The URLs that were added, changed or are gone between two archives, in order. It compares the latest whole capture
 * of each by its status and its decoded content, or for a redirect its target. Other headers do not count.
 *
 * ```ts
 * for (const { url, change } of await diffArchives(lastMonth, today)) console.log(change, url);
 * ```
 */
export async function diffArchives(
  older: Archive,
  newer: Archive,
  { onUnknown }: DiffOptions = {},
): Promise<Difference[]> {
  const [before, after] = [await standings(older, newer), await standings(newer, older)];
  const changes = new Map<string, Difference["change"]>();
  for (const key of [...new Set([...before.keys(), ...after.keys()])].sort()) {
    const [was, is] = [before, after].map((side) => side.get(key)?.content ?? "");
    if (was === is) continue;
    const [url, change] = [key.replace(/ \S+ \S*$/, ""), !was ? "added" : !is ? "gone" : "changed"] as const;
    if (was && is && (before.get(key)?.isFailure || after.get(key)?.isFailure)) {
      onUnknown?.(url);
      continue;
    }
    // Several requests to one URL come to one line.
    changes.set(url, (changes.get(url) ?? change) === change ? change : "changed");
  }
  return Array.from(changes, ([url, change]) => ({ url, change }));
}
