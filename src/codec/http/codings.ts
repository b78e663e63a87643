import { startsWith } from "../../platform/bytes.ts";
import { GZIP_MAGIC } from "../members/gzip-format.ts";
import { ZSTD_MAGIC } from "../members/magic.ts";
import type { Fields } from "../warc/fields.ts";

/** The codings that a `Content-Encoding` or `Transfer-Encoding` value lists, in the order they were applied. */
export function listCodings(value: string | undefined): string[] {
  if (!value) return [];
  const names = value.split(",").map((name) =>
    name
      .trim()
      .toLowerCase()
      .replace(/^x-(?=gzip|deflate)/, ""),
  );
  return names.filter((name) => name && name !== "identity" && name !== "none");
}

export function isKnownCoding(coding: string): boolean {
  return coding === "gzip" || coding === "deflate" || coding === "br" || coding === "zstd";
}

/** Whether a body that opens with `start` is plain, though its head says `coding`. */
export function isStoredPlain(coding: string, start: Uint8Array): boolean {
  const opens = (magic: Uint8Array) => startsWith(start, magic.subarray(0, start.length));
  if (coding === "gzip") return !opens(GZIP_MAGIC);
  if (coding === "zstd") return !opens(ZSTD_MAGIC) && !(start[0] >> 4 === 5 && start[3] === 0x18);
  if (coding !== "br" && coding !== "deflate") return false;
  // These have no magic number, but their streams do not read as text, or open like a picture or a font.
  const text = new TextDecoder().decode(start.subarray(0, 512), { stream: true });
  return (
    (start.length > 1 && !/[\0-\x08\x0b\x0e-\x1f\x7f\ufffd]/.test(text)) ||
    /^(\ufffdPNG|GIF8|RIFF|wOF[F2]|%PDF|\ufffd{4}\0.JFIF)/.test(text)
  );
}

/** The compression among a body's layers. */
export function withoutChunked(layers: readonly string[]): string[] {
  return layers.filter((layer) => layer !== "chunked");
}

/** The layers that a head claims for its body, in the order they were applied. */
export function statedLayers(headers: Fields): string[] {
  return listCodings([...headers.getAll("content-encoding"), ...headers.getAll("transfer-encoding")].join());
}
