import { lazy } from "../../platform/lazy.ts";
import { WarcError } from "../errors.ts";
import type { RandomAccess } from "./source.ts";

/** How to reach a remote archive. */
export interface UrlSourceOptions {
  /** Sent with every request, such as `Authorization`. */
  headers?: RequestInit["headers"];
  /** Replaces the global `fetch`. */
  fetch?: typeof fetch;
  /** After so many milliseconds with no byte from the server, a range is asked for again. Default: 30,000. */
  timeout?: number;
}

/**
 * A remote file, read with range requests. A dropped download is resumed. A server that ignores `Range`, or a file
 * whose size, `ETag` or `Last-Modified` has changed, is refused. A bare `URL` as a source is read this way.
 *
 * ```ts
 * const source = urlSource(new URL("https://example.com/crawl.warc.gz"), { headers: { authorization } });
 * ```
 */
export function urlSource(url: URL, options: UrlSourceOptions = {}): RandomAccess {
  if (url.protocol === "file:") {
    throw new WarcError("invalid-argument", "read a local file with `await openFile(path)` from warc-streams/node");
  }
  let opened: RandomAccess | undefined;
  const source = lazy(async () => (opened = (await import("./range-requests.ts")).rangeRequests(url, options)));
  return {
    size: async () => (await source()).size(),
    chunks: (start, end) => opened?.chunks(start, end) ?? chunksLater(source(), start, end),
    folder: async () => (await source()).folder(),
    get sequentialOnly() {
      return opened?.sequentialOnly;
    },
  };
}

async function* chunksLater(source: Promise<RandomAccess>, start: number, end?: number): AsyncGenerator<Uint8Array> {
  yield* (await source).chunks(start, end);
}
