import { ignore, iterateStream } from "../async/iterate.ts";
import { WarcError } from "../errors.ts";
import { basicAuthorization } from "./basic-auth.ts";
import { Retries, throwIfPassing } from "./retry.ts";
import type { RandomAccess } from "./source.ts";
import type { UrlSourceOptions } from "./url-source.ts";

/** Sends a request with the options' headers, and with the URL's user and password as a header. */
export function requestTo(url: URL, options: UrlSourceOptions, init: RequestInit, range?: string): Promise<Response> {
  const address = new URL(url);
  address.username = address.password = "";
  const headers = new Headers(options.headers);
  const authorization = basicAuthorization(url);
  if (authorization) headers.set("authorization", authorization);
  if (range) headers.set("range", range);
  return (options.fetch ?? fetch)(address, { ...init, headers, cache: "no-store" });
}

export function rangeRequests(url: URL, options: UrlSourceOptions): Required<RandomAccess> {
  // Queries and passwords often hold secrets.
  const name = url.origin + url.pathname;
  const { timeout = 30_000 } = options;
  let size: number | undefined;
  let version: string | undefined;
  let sequentialOnly = false;

  const encoded = (offset: number) =>
    new WarcError(
      "range-unsupported",
      `${name} is served with a Content-Encoding, which hides its true bytes; download it first`,
      { offset },
    );

  /** Throws unless the response is the asked part of the same file as before. */
  function check(response: Response, start: number, bounded: boolean): void {
    const { status, headers } = response;
    const at = { offset: start };
    throwIfPassing(response);
    if (status !== 200 && status !== 206 && status !== 416) {
      throw new WarcError("source-failed", `${name} answered with status ${status}`, at);
    }
    // `fetch` would decode it, and browsers stop after the first of its members.
    if (status !== 416 && !/^(identity)?$/i.test(headers.get("content-encoding") ?? "")) throw encoded(start);
    if (status === 416 && start < (size ?? 0)) throw new WarcError("source-changed", `${name} has become shorter`, at);
    const [, first, total] = /^bytes (?:(\d+)-\d+|\*)\/(\d+)?/.exec(headers.get("content-range") ?? "") ?? [];
    const ignored = status === 200 ? start > 0 || bounded : first !== undefined && Number(first) !== start;
    if (ignored) throw new WarcError("range-unsupported", `the server of ${name} ignores Range requests`, at);
    sequentialOnly = status === 200;
    const stated = status === 200 ? headers.get("content-length") : total;
    const seenSize = stated ? Number(stated) : size;
    const seenVersion = status === 416 ? version : `${headers.get("etag")} ${headers.get("last-modified")}`;
    if ((size ?? seenSize) !== seenSize || (version ?? seenVersion) !== seenVersion) {
      throw new WarcError("source-changed", `${name} has changed since it was opened`, at);
    }
    size = seenSize;
    version = seenVersion;
  }

  const request = (init: RequestInit, range?: string) => requestTo(url, options, init, range);

  async function* download(start: number, end: number | undefined, signal: AbortSignal): AsyncGenerator<Uint8Array> {
    for (let at = start, retries = new Retries(name); at < Math.min(end ?? Infinity, size ?? Infinity); ) {
      const before = at;
      let response: Response | undefined;
      const attempt = new AbortController();
      const stop = () => attempt.abort();
      const watch = () => setTimeout(() => attempt.abort(new Error(`no answer for ${timeout / 1000} s`)), timeout);
      let timer = watch();
      try {
        signal.throwIfAborted();
        signal.addEventListener("abort", stop);
        response = await request({ signal: attempt.signal }, `bytes=${at}-${end === undefined ? "" : end - 1}`);
        check(response, at, end !== undefined);
        if (response.status === 416 || !response.body) return;
        let left = Number(response.headers.get("content-length") ?? Infinity);
        for await (const chunk of iterateStream(response.body)) {
          // Across origins, a browser hides Content-Encoding.
          left -= chunk.length;
          if (left < 0) throw encoded(before);
          const part = end === undefined ? chunk : chunk.subarray(0, Math.max(end - at, 0));
          at += part.length;
          // A slow reader is not a silent server.
          clearTimeout(timer);
          yield part;
          timer = watch();
        }
        // A part may be shorter than was asked, so only a whole file shows its end by itself.
        if (response.status === 200 && size === undefined) return;
        if (at > before) retries = new Retries(name);
        if (at === before) throw new Error("an empty response");
      } catch (cause) {
        response?.body?.cancel().catch(ignore);
        if (cause instanceof WarcError || signal.aborted) throw cause;
        if (at > before) retries = new Retries(name);
        await retries.waitAfter(cause, signal, at);
      } finally {
        clearTimeout(timer);
        signal.removeEventListener("abort", stop);
      }
    }
  }

  async function hasByte(offset: number): Promise<boolean> {
    let has = false;
    for await (const chunk of chunks(offset, offset + 1)) has ||= chunk.length > 0;
    return has;
  }

  /** For a server that states no total, or a browser that hides it across origins. */
  async function findSize(): Promise<number> {
    // The answer to HEAD is only a guess: a presigned URL refuses it, with the length of that refusal.
    const head = await request({ method: "HEAD" }).catch(ignore);
    const guess = head?.ok ? Number(head.headers.get("content-length")) : 0;
    let [least, most] = [1, Infinity];
    const probes = guess > 0 ? [guess - 1, guess] : [];
    while (least < most && size === undefined) {
      const offset = probes.shift() ?? (most === Infinity ? least * 16 : Math.floor((least + most) / 2));
      if (offset > Number.MAX_SAFE_INTEGER)
        throw new WarcError("range-unsupported", `the server of ${name} states no size`);
      if (await hasByte(offset)) least = Math.max(least, offset + 1);
      else most = Math.min(most, offset);
    }
    return size ?? least;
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
    folder: async () => ({
      ownName: url.pathname.replace(/^.*\//, ""),
      async open(path) {
        const other = new URL(path, url);
        // Credentials stay at their origin.
        return rangeRequests(other, other.origin === url.origin ? options : { ...options, headers: undefined });
      },
    }),
    get sequentialOnly() {
      return sequentialOnly;
    },
    async size() {
      if (size === undefined && !(await hasByte(0))) return 0;
      size ??= await findSize();
      return size;
    },
  };
}
