import type { Capture } from "../captures/capture.ts";
import { isResponse, isTruncated, methodOf } from "../captures/capture.ts";
import { parseUrl, partsOf, type UrlParts } from "../captures/urls/normalize.ts";
import { digestOfChunks, toHex } from "../codec/warc/digest.ts";
import { utf8 } from "../platform/bytes.ts";
import { hashOf } from "../platform/hash.ts";

/** A request that is yet to be sent. */
export interface PlannedRequest {
  /** Where it goes. */
  url: string | URL;
  /** Default: `"GET"`. */
  method?: string;
  /** What it sends. Requests with different bodies are not duplicates. */
  body?: string | Uint8Array | null;
}

/** What the rules for URLs take: a URL, or a request other than a GET. */
export type UrlInit = string | URL | PlannedRequest;

/** A request, planned or stored, as the rules for URLs see it. */
export interface Target {
  /** The URL as it was given. */
  readonly url: string;
  /** The same, parsed; undefined if it cannot be. */
  readonly parsed: URL | undefined;
  /** The method in upper case. For a record that belongs to no capture, its type. */
  readonly method: string;
  /** @internal */
  readonly parts: UrlParts;
  /** @internal What else sets the request apart: its body and range. */
  readonly variant: string;
  /** @internal The answer was a redirect, an error or a cut body, so the page itself may be yet to come. */
  readonly isUnanswered: boolean;
}

function target(url: string, method: string, variant: string, isUnanswered: boolean): Target {
  const parsed = parseUrl(url);
  return { url, parsed, method, parts: partsOf(url, parsed), variant, isUnanswered };
}

export function plannedTarget(given: UrlInit): Target {
  if (typeof given === "string" || given instanceof URL) return target(`${given}`, "GET", "", false);
  const { url, method = "GET", body } = given;
  const variant = body?.length ? ` ${toHex(hashOf("sha1", typeof body === "string" ? utf8(body) : body))}` : "";
  return target(`${url}`, method.toUpperCase(), variant, false);
}

export async function storedTarget({ main, request }: Capture): Promise<Target | undefined> {
  if (!main.url) return undefined;
  let variant =
    request?.http && request.payload.stored.size
      ? ` ${toHex(await digestOfChunks("sha1", request.payload.stored.chunks()))}`
      : "";
  const status = main.http?.status ?? 200;
  if (status === 206) variant += ` ${main.http?.headers.get("content-range")}`;
  const method = isResponse(main) ? methodOf(request) : main.type;
  return target(main.url, method, variant, status >= 300 || isTruncated(main));
}
