import type { Warning } from "../streams/errors.ts";
import type { Store } from "../streams/store.ts";
import type { Fields } from "./fields.ts";

/** The eight record types of the standard. Unknown ones are read as they are. */
export type RecordType =
  | "warcinfo"
  | "response"
  | "request"
  | "resource"
  | "metadata"
  | "revisit"
  | "conversion"
  | "continuation"
  | (string & {});

/** A record as the format sees it: a header and a block. */
export interface Stored {
  readonly headers: Fields;
  readonly block: Store;
  readonly offset?: number;
  readonly length?: number;
  /** What the reader noticed round the record. */
  readonly notes?: readonly Warning[];
  /** Present while the length and digests wait for a body that must first be read. */
  readonly complete?: () => Promise<Stored>;
}

export function withoutBrackets(uri: string): string {
  return uri.startsWith("<") && uri.endsWith(">") ? uri.slice(1, -1) : uri;
}

/** What the WARC header says of a record. A `filter` sees this before any block is kept. */
export class RecordHeader {
  /** The WARC fields. */
  readonly headers: Fields;

  /** @internal */
  constructor(headers: Fields) {
    this.headers = headers;
  }

  /** `WARC-Type`, in lower case. */
  get type(): RecordType {
    return this.headers.get("warc-type")?.toLowerCase() ?? "";
  }

  /** `WARC-Target-URI`, without angle brackets. */
  get url(): string | undefined {
    const uri = this.headers.get("warc-target-uri");
    return uri && withoutBrackets(uri);
  }

  /** `WARC-Record-ID`, with its angle brackets, as other records refer to it. */
  get id(): string {
    return this.headers.get("warc-record-id") ?? "";
  }

  /** `WARC-Date`. It is an invalid `Date` if the field is missing or unreadable. */
  get date(): Date {
    return new Date(this.headers.get("warc-date") ?? Number.NaN);
  }

  /** The version of the format, such as `"1.1"`. */
  get version(): string {
    return this.headers.startLine.slice("WARC/".length);
  }
}

/** Reads the digits `YYYYMMDDhhmmssSSS` of ARC and CDX files, as UTC. They may stop after any part. */
export function parseTimestamp(digits: string): Date {
  const full = digits + "00000101000000000".slice(digits.length);
  return new Date(full.replace(/^(....)(..)(..)(..)(..)(..)(...).*/, "$1-$2-$3T$4:$5:$6.$7Z"));
}
