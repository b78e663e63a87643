/**
 * What archives hold, for people and for other tools.
 * @module warc-streams/content
 */

export { refreshTarget } from "../markup/links.ts";
export { type Difference, type DiffOptions, diffArchives } from "./diff.ts";
export { fileNameOf } from "./download-name.ts";
export { filePathOf, safeName } from "./file-names.ts";
export { gapIn } from "./gaps.ts";
export { createGrep, type GrepMatch, type GrepOptions, grepRecords } from "./grep.ts";
export { type HarOptions, readHar } from "./har.ts";
export type { ContentOptions } from "./reading.ts";
export { type PartChunk, type SplitOptions, splitRecords } from "./split.ts";
export { kindsOf, type RecordKinds } from "./statistics.ts";
export { type PageText, type PageTextOptions, recordsToText, textToWet } from "./text.ts";
