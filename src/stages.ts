import { isKnownCoding } from "./http/codings.ts";
import type { ContentCoding } from "./http/encode.ts";
import type { Piece, SourcePiece } from "./members/piece.ts";
import { readMembers } from "./members/read.ts";
import { checkCompressOptions } from "./members/write.ts";
import { type ParseOptions, toRecord } from "./read.ts";
import { HttpRecord } from "./record/http-record.ts";
import type { WarcRecord } from "./record/record.ts";
import { quote, WarcError } from "./streams/errors.ts";
import { abortable } from "./streams/iterate.ts";
import { batchesOf, flatten, mapStage, type Stage, stage } from "./streams/stage.ts";
import { readRecords } from "./warc/read.ts";
import { type EncodeOptions, encodePieces, type RecordPiece, toPieces } from "./write.ts";

/** Bytes to inflated pieces. Plain and zstd input come out the same way. For recovery, give `recover` here too. */
export function bytesToGzipMembers(options: { recover?: boolean } = {}): Stage<Uint8Array, SourcePiece> {
  return stage((chunks) => flatten(readMembers(chunks, { recover: options.recover })));
}

/** Pieces to records. */
export function membersToRecords(options: ParseOptions = {}): Stage<SourcePiece, WarcRecord> {
  return stage((pieces) => readRecords(abortable(batchesOf(pieces), options.signal), options, toRecord));
}

/** Splits each block into `http` and a `body` that still has all its layers. Other records pass with their block. */
export function recordsToHttp(): Stage<WarcRecord, HttpRecord> {
  return mapStage((record) => (record instanceof HttpRecord ? record : new HttpRecord(record)));
}

/** A stage that changes which layers a body has. `change` gives undefined to leave a record as it is. */
function layerStage(change: (layers: readonly string[], record: HttpRecord) => string[] | undefined) {
  return stage<HttpRecord, HttpRecord>(async function* (records) {
    for await (const given of records) {
      // Which layers a body really has shows only in its bytes.
      const whole = given.stored.complete ? await given.complete() : given;
      const record = whole instanceof HttpRecord ? whole : new HttpRecord(whole);
      const layers = change(record.layers, record);
      yield layers ? new HttpRecord(record, layers) : record;
    }
  });
}

const withoutChunks = (layers: readonly string[]) => layers.filter((layer) => layer !== "chunked");

/** Answers to HEAD, 304s and revisits have no body here, and a 206 has only a part of one. */
function takesLayers({ http, type, payload, headers }: HttpRecord): boolean {
  const isCut = headers.has("warc-truncated") || headers.has("warc-segment-number");
  return (
    http !== undefined &&
    http.status !== 206 &&
    http.status !== 304 &&
    type !== "revisit" &&
    !isCut &&
    payload.stored.size > 0
  );
}

/** Removes chunk framing from `body`, lazily. */
export function dechunk(): Stage<HttpRecord, HttpRecord> {
  return layerStage((layers) => (layers.includes("chunked") ? withoutChunks(layers) : undefined));
}

/** Removes gzip, deflate, br and zstd from `body`, lazily, and any chunk framing over them. */
export function decodeContent(): Stage<HttpRecord, HttpRecord> {
  return layerStage((layers, { payload }) =>
    withoutChunks(layers).length > payload.fixed ? layers.slice(0, payload.fixed) : undefined,
  );
}

/** Compresses `body`, under any chunk framing, unless that coding is already its last. */
export function encodeContent(coding: ContentCoding): Stage<HttpRecord, HttpRecord> {
  if (!isKnownCoding(coding)) {
    throw new WarcError(
      "invalid-argument",
      `the coding is "gzip", "deflate", "br" or "zstd", not ${quote(`${coding}`)}`,
    );
  }
  return layerStage((layers, record) => {
    const codings = withoutChunks(layers);
    return takesLayers(record) && codings.at(-1) !== coding
      ? [...codings, coding, ...layers.slice(codings.length)]
      : undefined;
  });
}

/** Adds chunk framing to `body`. */
export function chunk(): Stage<HttpRecord, HttpRecord> {
  return layerStage((layers, record) =>
    takesLayers(record) && !layers.includes("chunked") ? [...layers, "chunked"] : undefined,
  );
}

/** Gives the stored record if nothing was changed, and otherwise one with its head, length and digests rebuilt. */
export function httpToRecords(): Stage<HttpRecord, WarcRecord> {
  return stage(async function* (records) {
    for await (const record of records) yield await record.complete();
  });
}

/** Records to pieces, one member for each record. */
export function recordsToMembers(): Stage<WarcRecord, RecordPiece> {
  return stage(toPieces);
}

/** Pieces to the bytes of a file. */
export function gzipMembersToBytes(options: EncodeOptions = {}): Stage<Piece, Uint8Array> {
  checkCompressOptions(options);
  return stage(async function* (pieces) {
    for await (const { bytes, placed } of encodePieces(pieces, options)) {
      for (const { piece, place } of placed) if (piece.record) options.onRecord?.(piece.record, place);
      yield bytes;
    }
  });
}
