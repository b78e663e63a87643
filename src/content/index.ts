/**
 * What archives hold, for people and for other tools.
 * @module warc-streams/content
 */

export { type Difference, diffArchives } from "./diff.ts";
