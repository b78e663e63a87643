/**
 * What needs files or sockets, for Node and Deno.
 * @module warc-streams/node
 */

export type { GivenExchange, GivenRequest, GivenResponse } from "../fetch/given-exchange.ts";
export type { FetchMissingOptions } from "../fetch/replay/fetch-missing.ts";
export type { GivenHeaders } from "../fetch/request.ts";
export {
  type ArchiveOptions,
  type ArchivePlace,
  type ArchiveWriter,
  createArchive,
  type Fidelity,
} from "./archive/archive-writer.ts";
export { openArchive } from "./archive/open-archive.ts";
export { prune } from "./archive/prune.ts";
export type { PrunedFile, PruneOptions } from "./archive/prune-plan.ts";
export type { Recovery } from "./archive/recovery.ts";
export type { ClientOptions } from "./client/connect.ts";
export { type CreateFileOptions, createFile } from "./files/create-file.ts";
export { openFile } from "./files/open-file.ts";
export { type UnpackedFile, type UnpackOptions, unpack } from "./files/unpack.ts";
export { type MapOptions, mapRecords, type RecordMapper } from "./threads/map-records.ts";
