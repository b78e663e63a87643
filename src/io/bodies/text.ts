// The runtimes' own decoders disagree with browsers on legacy encodings, so sniffing and decoding come from libraries.

import { KiB, toByteString } from "../../platform/bytes.ts";
import { lazy } from "../../platform/lazy.ts";
import { quote, WarcError } from "../errors.ts";

/** Options for decoding text. */
export interface DecodeTextOptions {
  /** The `Content-Type` that came with the bytes. */
  contentType?: string;
  /** Overrides whatever the bytes and their `Content-Type` declare. */
  charset?: string;
}

const loadEncodings = lazy(() => import("../../platform/encodings.generated.js"));
const loadCjkEncodings = lazy(() => import("../../platform/encodings-cjk.generated.js"));
const CJK = /^(gb|big5|euc-|iso-2022-jp|shift_jis)/i;
/** Browsers also obey a `<meta>` that comes after the first kilobyte. */
const META_SEARCH_LIMIT = 256 * KiB;
const SNIFF_STEP = 512;
const BOM_SIZE = 3;

export function charsetOf(contentType: string): string | undefined {
  return /;\s*charset\s*=\s*["']?([^\s"';,]+)/i.exec(contentType)?.[1];
}

/** How many bytes can hold a declaration. Markup that other types merely quote declares nothing. */
function declarationLimit(bytes: Uint8Array, contentType: string): number {
  if (/^[^;]*html/i.test(contentType)) return META_SEARCH_LIMIT;
  return /^[^;]*xml/i.test(contentType) ? bytes.indexOf(">".charCodeAt(0)) + 1 : BOM_SIZE;
}

function cssCharset(bytes: Uint8Array, contentType: string): string | undefined {
  if (!/^\s*text\/css/i.test(contentType)) return undefined;
  return /^@charset "(?!utf-16)([^"]+)";/.exec(toByteString(bytes.subarray(0, 64)))?.[1];
}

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
  const { contentType = "", charset } = options;
  const library = await loadEncodings();
  const decodersFor = (encoding: string) => (CJK.test(encoding) ? loadCjkEncodings() : library);
  if (charset !== undefined) {
    const encoding = library.labelToName(charset);
    if (!encoding || encoding === "replacement")
      throw new WarcError("unknown-charset", `the charset ${quote(charset)} is unknown`);
    return new (await decodersFor(encoding)).TextDecoder(encoding).decode(bytes);
  }
  const searched = bytes.subarray(0, declarationLimit(bytes, contentType));
  const sniffer = new library.Sniffer({
    maxBytes: Number.POSITIVE_INFINITY,
    transportLayerEncodingLabel: charsetOf(contentType),
    defaultEncoding: library.labelToName(cssCharset(bytes, contentType) ?? "") ?? "UTF-8",
  });
  // The sniffer reads all that it is given, also after it has its answer.
  for (let at = 0; at < searched.length && sniffer.resultType === library.ResultType.DEFAULT; at += SNIFF_STEP)
    sniffer.write(searched.subarray(at, at + SNIFF_STEP));
  return (await decodersFor(sniffer.encoding)).legacyHookDecode(bytes, sniffer.encoding);
}
