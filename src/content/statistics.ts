import { indexedMimeType } from "../archive/cdx/indexer.ts";
import { hasContent } from "../captures/capture.ts";
import { hostIn } from "../captures/urls/sent-url.ts";
import type { WarcRecord } from "../codec/record/record.ts";

/** What statistics count a record under. Only records with content have more than a type. */
export interface RecordKinds {
  /** `WARC-Type`. */
  type: string;
  /** The HTTP status, if it has one. */
  status?: number;
  /** The MIME type in lower case, `warc/revisit` for a revisit, or `(none)`. */
  mime?: string;
  /** The host without its port, or `(none)`. */
  host?: string;
}

/** The kinds that `warc-streams stats` and the viewer count a record under. */
export function kindsOf(record: WarcRecord): RecordKinds {
  const { type } = record;
  if (!hasContent(record)) return { type };
  const mime = indexedMimeType(record)?.toLowerCase() ?? "(none)";
  return { type, status: record.http?.status, mime, host: hostIn(record.url) ?? "(none)" };
}
