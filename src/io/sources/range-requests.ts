import { ignore, iterateStream } from "../async/iterate.ts";
import { messageOf, WarcError } from "../errors.ts";
import { basicAuthorization } from "./basic-auth.ts";
import type { RandomAccess } from "./source.ts";
import type { UrlSourceOptions } from "./url-source.ts";

/** Tries in a row that bring no new byte before a download counts as failed. */
const ATTEMPTS = 4;
const RETRY_MS = 100;

export function rangeRequests(url: URL, options: UrlSourceOptions): RandomAccess {
  // Queries and passwords often hold secrets.
  const name = url.origin + url.pathname;
  const address = new URL(url);
  address.username = address.password = "";
  let size: number | undefined;
  let version: string | undefined;
  let sequentialOnly = false;

  /** Throws unless the response is the asked part of the same file as before. */
  function check({ status, headers }: Response, start: number, bounded: boolean): void {
    const at = { offset: start };
    if (status >= 500 || status === 429) throw new Error(`status ${status}`);
    if (status !== 200 && status !== 206 && status !== 416) {
      throw new WarcError("source-failed", `${name} answered with status ${status}`, at);
    }
    const [, first, total] = /^bytes (?:(\d+)-\d+|\*)\/(\d+)?/.exec(headers.get("content-range") ?? "") ?? [];
    const ignored = status === 200 ? start > 0 || bounded : first !== undefined && Number(first) !== start;
    if (ignored) throw new WarcError("range-unsupported", `the server of ${name} ignores Range requests`, at);
    sequentialOnly = status === 200;
    const stated = status === 200 ? !headers.has("content-encoding") && headers.get("content-length") : total;
    const seenSize = stated ? Number(stated) : size;
    const seenVersion = status === 416 ? version : `${headers.get("etag")} ${headers.get("last-modified")}`;
    if ((size ?? seenSize) !== seenSize || (version ?? seenVersion) !== seenVersion) {
      throw new WarcError("source-changed", `${name} has changed since it was opened`, at);
    }
    size = seenSize;
    version = seenVersion;
  }

  function request(init: RequestInit, range?: string): Promise<Response> {
    const headers = new Headers(options.headers);
    const authorization = basicAuthorization(url);
    if (authorization) headers.set("authorization", authorization);
    if (range) headers.set("range", range);
    return (options.fetch ?? fetch)(address, { ...init, headers, cache: "no-store" });
  }

  async function* download(start: number, end: number | undefined, signal: AbortSignal): AsyncGenerator<Uint8Array> {
    for (let at = start, failures = 0; at < Math.min(end ?? Infinity, size ?? Infinity); ) {
      const before = at;
      let response: Response | undefined;
      try {
        response = await request({ signal }, `bytes=${at}-${end === undefined ? "" : end - 1}`);
        check(response, at, end !== undefined);
        if (response.status === 416 || !response.body) return;
        for await (const chunk of iterateStream(response.body)) {
          const part = end === undefined ? chunk : chunk.subarray(0, Math.max(end - at, 0));
          at += part.length;
          yield part;
        }
        if (size === undefined) return;
        if (at === before) throw new Error("an empty response");
      } catch (cause) {
        response?.body?.cancel().catch(ignore);
        if (cause instanceof WarcError || signal.aborted) throw cause;
        failures = at > before ? 1 : failures + 1;
        if (failures >= ATTEMPTS) {
          const detail = messageOf((cause as Error).cause ?? cause);
          throw new WarcError("source-failed", `${name} could not be read: ${detail}`, { offset: at, cause });
        }
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS * (2 ** (failures - 1) - 1)));
      }
    }
  }

  function chunks(start: number, end?: number): AsyncIterable<Uint8Array> {
    const stop = new AbortController();
    const generator = download(start, end, stop.signal);
    const finish = generator.return.bind(generator);
    generator.return = (value) => {
      stop.abort();
      return finish(value);
    };
    return generator;
  }

  return {
    chunks,
    get sequentialOnly() {
      return sequentialOnly;
    },
    async size() {
      if (size === undefined) for await (const _ of chunks(0, 1));
      // Across origins, a browser hides Content-Range unless the server exposes it.
      size ??= Number((await request({ method: "HEAD" })).headers.get("content-length") ?? Number.NaN);
      if (Number.isNaN(size)) throw new WarcError("range-unsupported", `the server of ${name} states no size`);
      return size;
    },
  };
}
