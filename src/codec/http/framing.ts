import type { FieldList } from "../warc/field-list.ts";
import { listCodings, withoutChunked } from "./codings.ts";

/** Common Crawl's prefix for fields that no longer describe the stored body. */
export const STALE_PREFIX = "X-Crawler-";
export const FRAMING_FIELDS = ["Content-Encoding", "Transfer-Encoding", "Content-Length"];

/** What a head is about to be stored with. */
export interface BodyFacts {
  /** Undefined while it is not known. */
  size: number | undefined;
  /** The layers that the bytes have, or undefined if they are as the head describes them. */
  layers: string[] | undefined;
  status: number | undefined;
  /** The answer to a HEAD request, or a revisit: the head describes a body that is not here. */
  headOnly: boolean;
  truncated: boolean;
}

function replace(headers: FieldList, name: string, value: string | undefined): void {
  headers.addPrefix(name, STALE_PREFIX);
  if (value) headers.set(name, value);
}

/** Makes the framing fields describe the body. A stale one is renamed, never dropped. */
export function describeBody(headers: FieldList, { size, layers, status, headOnly, truncated }: BodyFacts): void {
  const bodiless = headOnly || status === 304 || status === 204 || (status !== undefined && status < 200);
  if (bodiless && !size) return;
  let recoded = false;
  if (layers) {
    const codings = withoutChunked(layers);
    recoded = listCodings(headers.getAll("Content-Encoding").join()).join() !== codings.join();
    if (recoded) replace(headers, "Content-Encoding", codings.join(", "));
    const transfer = layers.includes("chunked") ? "chunked" : undefined;
    if (headers.getAll("Transfer-Encoding").join().toLowerCase() !== (transfer ?? ""))
      replace(headers, "Transfer-Encoding", transfer);
  }
  const stated = headers.getAll("Content-Length");
  if (/chunked/i.test(headers.get("Transfer-Encoding") ?? "")) replace(headers, "Content-Length", undefined);
  else if (size === undefined || (truncated && !recoded)) return;
  else if (stated.length ? stated.some((value) => value !== `${size}`) : size > 0 || status !== undefined) {
    replace(headers, "Content-Length", `${size}`);
  }
}
