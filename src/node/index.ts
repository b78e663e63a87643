/**
 * What needs files or sockets, for Node and Deno.
 * @module warc-streams/node
 */
export { type CreateFileOptions, createFile } from "./create-file.ts";
export { openFile } from "./open-file.ts";
