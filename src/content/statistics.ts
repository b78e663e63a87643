import { indexedMimeType } from "../archive/cdx/indexer.ts";
import { hasContent } from "../captures/capture.ts";
import { hostIn } from "../captures/urls/sent-url.ts";
import type { WarcRecord } from "../codec/record/record.ts";

/** What statistics count a record under. */
export interface RecordKinds {
  /** `WARC-Type`. */
  type: string;
  /** The HTTP status, if it has one. */
  status: number | undefined;
  /** The MIME type in lower case, `warc/revisit` for a revisit, or `(none)`. */
  mime: string;
  /** The host without its port, or `(none)`. */
  host: string;
  /** Only such a record counts by status, MIME type and host. A request, say, counts by its type alone. */
  hasContent: boolean;
}

/** The kinds that `warc-streams stats` and the viewer count a record under. */
export function kindsOf(record: WarcRecord): RecordKinds {
  const mime = indexedMimeType(record)?.toLowerCase() ?? "(none)";
  return {
    type: record.type,
    status: record.http?.status,
    mime,
    host: hostIn(record.url) ?? "(none)",
    hasContent: hasContent(record),
  };
}
