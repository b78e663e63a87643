// The fifth link: content codings.

import { isKnownCoding, withoutChunked } from "../codec/http/codings.ts";
import type { ContentCoding } from "../codec/http/encode.ts";
import type { HttpRecord } from "../codec/record/http-record.ts";
import { quote, WarcError } from "../io/errors.ts";
import { layerStage } from "./http.ts";
import type { Stage } from "./stage.ts";

/**
 * Removes gzip, deflate, br and zstd from `body`, lazily, and any chunk framing over them.
 *
 * ```ts
 * for await (const { body } of messages.pipeThrough(decodeContent())) console.log(await body.text());
 * ```
 */
export function decodeContent(): Stage<HttpRecord, HttpRecord> {
  return layerStage(({ layers, payload }) =>
    withoutChunked(layers).length > payload.fixed ? layers.slice(0, payload.fixed) : undefined,
  );
}

/**
 * Compresses `body`, under any chunk framing, unless that coding is already its last.
 *
 * ```ts
 * const records = messages.pipeThrough(decodeContent()).pipeThrough(encodeContent("br")).pipeThrough(httpToRecords());
 * ```
 */
export function encodeContent(coding: ContentCoding): Stage<HttpRecord, HttpRecord> {
  if (!isKnownCoding(coding)) {
    throw new WarcError(
      "invalid-argument",
      `the coding is "gzip", "deflate", "br" or "zstd", not ${quote(`${coding}`)}`,
    );
  }
  return layerStage(({ layers, takesLayers }) => {
    const codings = withoutChunked(layers);
    return takesLayers && codings.at(-1) !== coding ? [...codings, coding, ...layers.slice(codings.length)] : undefined;
  });
}
