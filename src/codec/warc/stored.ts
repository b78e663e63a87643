import type { Store } from "../../io/bodies/store.ts";
import type { Warning } from "../../io/errors.ts";
import type { Message } from "../http/head.ts";
import { parseDate } from "./dates.ts";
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
  /** Its HTTP head, if that has been found already. */
  readonly message?: Message;
  /** The header was made from that of an ARC record. */
  readonly isArc?: boolean;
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
  #type?: string;
  #url?: string;

  /** @internal */
  constructor(headers: Fields) {
    this.headers = headers;
  }

  /** `WARC-Type`, in lower case. */
  get type(): RecordType {
    this.#type ??= this.headers.get("warc-type")?.toLowerCase() ?? "";
    return this.#type;
  }

  /** `WARC-Target-URI`, without angle brackets. */
  get url(): string | undefined {
    if (this.#url !== undefined) return this.#url;
    const uri = this.headers.get("warc-target-uri");
    this.#url = uri && withoutBrackets(uri);
    return this.#url;
  }

  /** `WARC-Record-ID`, with its angle brackets, as other records refer to it. */
  get id(): string {
    return this.headers.get("warc-record-id") ?? "";
  }

  /** `WARC-Date`. It is an invalid `Date` if the field is missing or unreadable. */
  get date(): Date {
    return parseDate(this.headers.get("warc-date") ?? "");
  }

  /** The version of the format, such as `"1.1"`. */
  get version(): string {
    return this.headers.startLine.slice("WARC/".length);
  }
}
