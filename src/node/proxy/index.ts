/**
 * An HTTP proxy that records into an archive, or replays one. For Node and Deno.
 * @module warc-streams/proxy
 */

export { type ProxyOptions, type RunningProxy, startProxy } from "./start.ts";
