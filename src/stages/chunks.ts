// The fourth link: the chunked transfer coding.

import { withoutChunked } from "../codec/http/codings.ts";
import type { HttpRecord } from "../codec/record/http-record.ts";
import { layerStage } from "./http.ts";
import type { Stage } from "./stage.ts";

/**
 * Removes chunk framing from `body`, lazily.
 *
 * ```ts
 * const stillCompressed = readWarc(file).pipeThrough(recordsToHttp()).pipeThrough(dechunk());
 * ```
 */
export function dechunk(): Stage<HttpRecord, HttpRecord> {
  return layerStage(({ layers }) => (layers.includes("chunked") ? withoutChunked(layers) : undefined));
}

/**
 * Adds chunk framing to `body`.
 *
 * ```ts
 * const records = messages.pipeThrough(chunk()).pipeThrough(httpToRecords());
 * ```
 */
export function chunk(): Stage<HttpRecord, HttpRecord> {
  return layerStage((record) =>
    record.takesLayers && !record.layers.includes("chunked") ? [...record.layers, "chunked"] : undefined,
  );
}
