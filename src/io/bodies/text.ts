import { lazy } from "../../platform/lazy.ts";

/** Options for decoding text. */
export interface DecodeTextOptions {
  /** The `Content-Type` that came with the bytes. */
  contentType?: string;
  /** Overrides whatever the bytes and their `Content-Type` declare. */
  charset?: string;
}

const loadSniffing = lazy(() => import("./sniff.ts"));

/**
 * Bytes as the text that a browser shows: by their BOM, then the charset of `Content-Type`, then their own `<meta>`,
 * XML declaration or `@charset`, and otherwise as UTF-8. An unknown label counts as none.
 *
 * ```ts
 * const { bytes } = await record.body.start(64_000);
 * const text = await decodeText(bytes, { contentType: record.http?.headers.get("content-type") });
 * ```
 */
export async function decodeText(bytes: Uint8Array, options: DecodeTextOptions = {}): Promise<string> {
  return (await loadSniffing()).sniffAndDecode(bytes, options);
}
