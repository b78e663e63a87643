/**
 * Reading, writing, capture and replay, for Node, Deno and browsers.
 * @module warc-streams
 */

export { type Archive, type CaptureChoice, openArchive } from "./archive/archive.ts";
export { CDX11_LEGEND, formatCdx11, formatCdxj, type IndexEntry, parseIndexLine } from "./archive/cdx/entry.ts";
export { type IndexOptions, recordsToCdxj } from "./archive/cdx/indexer.ts";
export type { Index, LookupOptions } from "./archive/cdx/lookup.ts";
export { readIndex } from "./archive/cdx/read.ts";
export { mergeIndexes, type SortOptions, sortLines } from "./archive/cdx/sort.ts";
export type { MatcherOptions } from "./archive/match.ts";
export type { OpenArchiveOptions } from "./archive/open-catalog.ts";
export { openIndex } from "./archive/open-index.ts";
export { type EntryBase, type EntryReadOptions, readEntries } from "./archive/read-entries.ts";
export type { Capture } from "./captures/capture.ts";
export type { DedupeStore, Original } from "./captures/dedupe/revisit.ts";
export { type DedupeOptions, type DedupeStage, dedupeRecords } from "./captures/dedupe/stage.ts";
export {
  type CandidateSearch,
  type CaptureFacts,
  captureFacts,
  findOriginals,
  type Marks,
} from "./captures/originals.ts";
export type { MatchOptions } from "./captures/request-identity.ts";
export type { SecretOptions } from "./captures/secrets/redactor.ts";
export { joinSegments } from "./captures/segments.ts";
export { capturesToRecords, recordsToCaptures } from "./captures/stages.ts";
export { surt } from "./captures/urls/surt.ts";
export type { EncodeOptions, Place, RecordPiece } from "./codec/encode.ts";
export type { ContentCoding } from "./codec/http/encode.ts";
export type { HttpHead } from "./codec/http/head.ts";
export type { Compression, Piece, SourcePiece } from "./codec/members/piece.ts";
export type { CompressOptions } from "./codec/members/write.ts";
export { type ParseOptions, type ReadOptions, type Records, readWarc } from "./codec/read.ts";
export { readRecordAt } from "./codec/read-at.ts";
export { createRecord, type RecordInit } from "./codec/record/create.ts";
export type { HttpRecord } from "./codec/record/http-record.ts";
export type { BodyInit, HttpInit, RecordChanges } from "./codec/record/init.ts";
export { WarcRecord } from "./codec/record/record.ts";
export { type DigestCheck, type Verification, verifyRecord } from "./codec/record/verify.ts";
export type { DateInit } from "./codec/warc/dates.ts";
export { canonicalDigest } from "./codec/warc/digest.ts";
export type { FieldsInit, FieldValue } from "./codec/warc/field-list.ts";
export type { FieldProblem } from "./codec/warc/field-rules.ts";
export type { Fields } from "./codec/warc/fields.ts";
export type { Damage } from "./codec/warc/recover.ts";
export type { RecordHeader, RecordType } from "./codec/warc/stored.ts";
export { type CloseOptions, type RecordWriter, WarcWriter } from "./codec/writer.ts";
export type { CaptureOptions } from "./fetch/capture-options.ts";
export { type ResponseOptions, recordFromResponse } from "./fetch/from-response.ts";
export { type RecordingOptions, recordingFetch } from "./fetch/recording-fetch.ts";
export type { ReplayOptions } from "./fetch/replay/replayer.ts";
export { replayFetch } from "./fetch/replay-fetch.ts";
export type { Block } from "./io/bodies/block.ts";
export type { Body, BodyOptions, BodyStart, TextOptions } from "./io/bodies/body.ts";
export type { SpoolOptions } from "./io/bodies/spool.ts";
export { type DecodeTextOptions, decodeText } from "./io/bodies/text.ts";
export { WarcError, type WarcErrorCode, type Warning, type WarningCode } from "./io/errors.ts";
export { limits } from "./io/limits.ts";
export type { Folder, RandomAccess, SeekableSource, Source } from "./io/sources/source.ts";
export { type UrlSourceOptions, urlSource } from "./io/sources/url-source.ts";
export type { DigestAlgorithm } from "./platform/hash.ts";
export { chunk, dechunk } from "./stages/chunks.ts";
export { decodeContent, encodeContent } from "./stages/content.ts";
export { httpToRecords, recordsToHttp } from "./stages/http.ts";
export { bytesToGzipMembers, gzipMembersToBytes } from "./stages/members.ts";
export { membersToRecords, recordsToMembers } from "./stages/records.ts";
export { type Stage, stage } from "./stages/stage.ts";
