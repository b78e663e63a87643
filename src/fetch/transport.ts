import type { RunStamp } from "../captures/run-stamp.ts";
import type { CallSecrets } from "../captures/secrets/exchange.ts";
import type { Redactor } from "../captures/secrets/redactor.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { Store } from "../io/bodies/store.ts";
import type { Incoming, LiveBody, Truncation } from "./live-body.ts";
import type { Hop, RedirectRules } from "./redirects.ts";
import type { ResponseFacts } from "./response.ts";

/** A request's body: all there, or still coming from a stream. */
export type Upload = Blob | LiveBody;

/** A response's body once it has ended, and what else its records need. */
export interface Ending {
  body: Store;
  truncated: Truncation | undefined;
  stamp: RunStamp;
  redactor: Redactor;
  callSecrets: CallSecrets;
}

/** A response whose head has come. */
export interface Exchange extends ResponseFacts {
  /** The bytes to store. */
  body: Incoming | undefined;
  /** Turns the stored bytes into those that the caller reads. */
  decode?(stored: LiveBody): AsyncIterable<Uint8Array>;
  /** The request and response records. */
  records(ending: Ending): Promise<WarcRecord[]>;
  /** For a proxy: the header lines as they came, and the bytes that they describe, without chunk framing. */
  asReceived?: { lines(): string[]; body(stored: LiveBody): AsyncIterable<Uint8Array> };
  /** Whether it came from an address that anyone can reach. Undefined where that is not known. */
  isFromPublic?: boolean;
  /** A response that hides everything, and must reach the caller as it is. */
  opaque?: Response;
}

/** The way that the hops of one call take. */
export interface Route extends Pick<RedirectRules, "staysAtOrigin"> {
  /** Sends one request, and follows no redirect that it can show. */
  send(hop: Hop<Upload>, signal: AbortSignal): Promise<Exchange>;
}

/** What a caller gave to `fetch`, and the `Request` that was made of it. */
export interface FetchArguments {
  input: Parameters<typeof fetch>[0];
  init: RequestInit | undefined;
  request: Request;
}

/** A proxy or a crawler has no `Request` to give. */
export type Transport = (given?: FetchArguments) => Route;
