// The runtimes' own decoders disagree with browsers on legacy encodings, so sniffing and decoding come from libraries.

import { KiB, toByteString, utf8 } from "../../platform/bytes.ts";
import { lazy } from "../../platform/lazy.ts";
import { quote, WarcError } from "../errors.ts";
import { charsetOf } from "./charset.ts";
import type { DecodeTextOptions } from "./text.ts";

const loadEncodings = lazy(() => import("../../platform/encodings.generated.js"));
const loadCjkEncodings = lazy(() => import("../../platform/encodings-cjk.generated.js"));
const CJK = /^(gb|big5|euc-|iso-2022-jp|shift_jis)/i;
/** Browsers also obey a `<meta>` that comes after the first kilobyte. */
const META_SEARCH_LIMIT = 256 * KiB;
/** A `<meta>`, or something that a browser does not look into for one. */
const META_OR_TEXT = /<!--.*?(?:-->|$)|<(script|style|textarea|title|xmp)[\s>].*?(?:<\/\1|$)|(<meta[\s/][^<>]*>)/gis;

/** The parts of a body that can declare its charset, for the sniffer. Markup that other types merely quote cannot. */
function* declarationsIn(bytes: Uint8Array, contentType: string): Generator<Uint8Array> {
  const type = contentType.split(";", 1)[0].trim().toLowerCase();
  const isHtml = type === "text/html" || (type === "" && /^\s*</.test(toByteString(bytes.subarray(0, 64))));
  const hasXmlDeclaration =
    (isHtml || type.endsWith("xml")) && (bytes[0] === 0 || bytes[1] === 0 || bytes[1] === "?".charCodeAt(0));
  const opening = hasXmlDeclaration ? bytes.indexOf(">".charCodeAt(0)) + 1 : 0;
  // A BOM needs no sniffer: it is obeyed in decoding.
  yield bytes.subarray(0, opening);
  // Most pages declare it at once, and are not searched any further.
  for (const limit of isHtml ? [2 * KiB, META_SEARCH_LIMIT] : []) {
    const text = new TextDecoder("latin1").decode(bytes.subarray(0, limit));
    for (const [, , meta] of text.matchAll(META_OR_TEXT)) if (meta) yield utf8(meta);
  }
}

function cssCharset(bytes: Uint8Array, contentType: string): string | undefined {
  if (!/^\s*text\/css/i.test(contentType)) return undefined;
  return /^@charset "(?!utf-16)([^"]+)";/.exec(toByteString(bytes.subarray(0, 64)))?.[1];
}

export async function sniffAndDecode(bytes: Uint8Array, options: DecodeTextOptions): Promise<string> {
  const { contentType = "", charset } = options;
  const library = await loadEncodings();
  const decodersFor = (encoding: string) => (CJK.test(encoding) ? loadCjkEncodings() : library);
  if (charset !== undefined) {
    const encoding = library.labelToName(charset);
    if (!encoding || encoding === "replacement")
      throw new WarcError("unknown-charset", `the charset ${quote(charset)} is unknown`);
    return new (await decodersFor(encoding)).TextDecoder(encoding).decode(bytes);
  }
  const encoding = declaredEncoding(library, bytes, contentType);
  return (await decodersFor(encoding)).legacyHookDecode(bytes, encoding);
}

/** Spells a URL's query as a browser does for a link in that page: in the page's own charset. */
export async function queryEncoderFor(page: Uint8Array, contentType: string): Promise<(query: string) => string> {
  const encoding = declaredEncoding(await loadEncodings(), page, contentType);
  const hasBom = page[0] >= 0xef;
  if (hasBom || /^(utf|replacement)/i.test(encoding)) return (query) => query;
  const { percentEncodeAfterEncoding } = await loadCjkEncodings();
  return (query) => percentEncodeAfterEncoding(encoding, query, ` "#'<>`);
}

function declaredEncoding(
  library: Awaited<ReturnType<typeof loadEncodings>>,
  bytes: Uint8Array,
  contentType: string,
): string {
  const sniffer = new library.Sniffer({
    maxBytes: Number.POSITIVE_INFINITY,
    transportLayerEncodingLabel: charsetOf(contentType),
    defaultEncoding: library.labelToName(cssCharset(bytes, contentType) ?? "") ?? "UTF-8",
  });
  for (const declaration of declarationsIn(bytes, contentType)) {
    sniffer.write(declaration);
    if (sniffer.resultType !== library.ResultType.DEFAULT) break;
  }
  return sniffer.encoding;
}
