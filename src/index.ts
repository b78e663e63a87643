/**
 * Reading, writing, capture and replay, for Node, Deno and browsers.
 * @module warc-streams
 */
export { type RecordingOptions, type ResponseOptions, recordFromResponse, recordingFetch } from "./capture/decoded.ts";
export type { CaptureOptions } from "./capture/options.ts";
export { CDX11_LEGEND, formatCdx11, formatCdxj, type IndexEntry, parseIndexLine } from "./cdx/entry.ts";
export { type IndexOptions, recordsToCdxj } from "./cdx/indexer.ts";
export { type DateInit, type Index, type LookupOptions, openIndex } from "./cdx/lookup.ts";
export { readIndex } from "./cdx/read.ts";
export { mergeIndexes, type SortOptions, sortLines } from "./cdx/sort.ts";
export { surt } from "./cdx/surt.ts";
export type { DedupeStore, Original } from "./dedupe/revisit.ts";
export { type DedupeOptions, type DedupeStage, dedupeRecords } from "./dedupe/stage.ts";
export type { ContentCoding } from "./http/encode.ts";
export type { HttpHead } from "./http/head.ts";
export type { Compression, Piece, SourcePiece } from "./members/piece.ts";
export type { CompressOptions } from "./members/write.ts";
export type { DigestAlgorithm } from "./platform/hash.ts";
export { type ParseOptions, type ReadOptions, type Records, readWarc } from "./read.ts";
export { readRecordAt } from "./read-at.ts";
export { createRecord, type RecordInit } from "./record/create.ts";
export type { HttpRecord } from "./record/http-record.ts";
export type { BodyInit, HttpInit, RecordChanges } from "./record/init.ts";
export { WarcRecord } from "./record/record.ts";
export { joinSegments } from "./record/segments.ts";
export { type Archive, type CaptureChoice, type OpenArchiveOptions, openArchive } from "./replay/archive.ts";
export { replayFetch } from "./replay/fetch.ts";
export {
  bytesToGzipMembers,
  chunk,
  dechunk,
  decodeContent,
  encodeContent,
  gzipMembersToBytes,
  httpToRecords,
  membersToRecords,
  recordsToHttp,
  recordsToMembers,
} from "./stages.ts";
export type { Block } from "./streams/block.ts";
export type { Body, BodyOptions, TextOptions } from "./streams/body.ts";
export { WarcError, type WarcErrorCode, type Warning, type WarningCode } from "./streams/errors.ts";
export { limits } from "./streams/limits.ts";
export type { RandomAccess, SeekableSource, Source } from "./streams/source.ts";
export type { SpoolOptions } from "./streams/spool.ts";
export { type Stage, stage } from "./streams/stage.ts";
export { type UrlSourceOptions, urlSource } from "./streams/url-source.ts";
export type { FieldProblem } from "./verify/fields.ts";
export { type DigestCheck, type Verification, verifyRecord } from "./verify/verify.ts";
export { canonicalDigest } from "./warc/digest.ts";
export type { FieldsInit, FieldValue } from "./warc/field-list.ts";
export type { Fields } from "./warc/fields.ts";
export type { Damage } from "./warc/recover.ts";
export type { RecordHeader, RecordType } from "./warc/stored.ts";
export type { EncodeOptions, Place, RecordPiece } from "./write.ts";
export { type CloseOptions, WarcWriter } from "./writer.ts";
