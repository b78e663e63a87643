/**
 * WACZ 1.1.1, written and read, for Node, Deno and browsers.
 * @module warc-streams/wacz
 */
export type { WaczProblem } from "./manifest.ts";
export type { PageChoice } from "./pages.ts";
export { type ArchiveFile, isWacz, openWacz, type Wacz, type WaczPage } from "./read.ts";
export { createWacz, type WaczInput, type WaczOptions } from "./write.ts";
export type { ZipEntry } from "./zip.ts";
