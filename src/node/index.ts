/**
 * What needs files or sockets, for Node and Deno.
 * @module warc-streams/node
 */
export { type CreateFileOptions, createFile } from "./create-file.ts";
export { type MapOptions, mapRecords, type RecordMapper } from "./map-records.ts";
export { openArchive } from "./open-archive.ts";
export { openFile } from "./open-file.ts";
