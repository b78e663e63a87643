import type { RunStamp } from "../captures/run-stamp.ts";
import { newRunId } from "../captures/run-stamp.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { CaptureSink } from "../codec/writer.ts";
import { ignore, unlessAborted, unlessStalled } from "../io/async/iterate.ts";
import type { Store } from "../io/bodies/store.ts";
import { chunksOf } from "../io/sources/source.ts";
import { type CaptureOptions, startTimeout } from "./capture-options.ts";
import { LiveBody, type Truncation } from "./live-body.ts";
import { firstHop, followRedirects, type Hop } from "./redirects.ts";
import type { FetchMissing, Written } from "./replay/fetch-missing.ts";
import { RedirectChain } from "./replay/replayer.ts";
import { hasNoBody, type ResponseFacts, toResponse } from "./response.ts";

/** A request's body: all there, or still coming from a stream. */
export type Upload = Blob | LiveBody;

/** A response whose head has come. */
export interface Exchange extends ResponseFacts {
  /** The bytes to store. */
  body: AsyncIterable<Uint8Array> | undefined;
  /** Turns the stored bytes into those that the caller reads. */
  decode?(stored: LiveBody): AsyncIterable<Uint8Array>;
  /** The request and response records. */
  records(body: Store, truncated: Truncation | undefined, stamp: RunStamp): Promise<WarcRecord[]>;
  /** A response that hides everything, and must reach the caller as it is. */
  opaque?: Response;
}

/** Sends one request, and follows no redirect that it can show. */
export type Transport = (
  hop: Hop<Upload>,
  signal: AbortSignal,
  request: Request,
  init?: RequestInit,
) => Promise<Exchange>;

/** New requests wait while this many finished captures are not yet written. */
const BACKLOG = 64;

function forwardAbort(from: AbortSignal, to: AbortController): () => void {
  const abort = () => to.abort(from.reason);
  if (from.aborted) abort();
  from.addEventListener("abort", abort);
  return () => from.removeEventListener("abort", abort);
}

async function readUpload(request: Request, body: unknown, options: CaptureOptions, signal: AbortSignal) {
  if (body instanceof Blob) return body;
  if (typeof body === "object" && body && ("getReader" in body || Symbol.asyncIterator in body) && request.body) {
    return new LiveBody(chunksOf(request.body), options, signal);
  }
  if (request.method === "GET" || request.method === "HEAD") return undefined;
  const blob = await unlessAborted(request.blob(), signal);
  // The request's headers already say what type it has, if any.
  return blob.size ? blob.slice() : undefined;
}

/** An archive to answer from first. */
export interface ArchiveCache {
  fetchMissing: FetchMissing;
  /** Says where a capture's response is, given what the sink's `append` gave for it. */
  locate(records: WarcRecord[], appended: unknown): Promise<Written | undefined>;
}

/** A `fetch` that sends through `transport`, and stores every hop in `sink`. */
export function capturingFetch(
  sink: CaptureSink,
  transport: Transport,
  options: CaptureOptions,
  cache?: ArchiveCache,
): typeof fetch {
  const writes = new Set<Promise<unknown>>();

  async function store(exchange: Exchange, body: LiveBody, stamp: RunStamp): Promise<Written | undefined> {
    const letGo = body.spool.hold();
    const truncated = await body.ended;
    const stored = body.spool.share();
    letGo();
    const write = exchange.records(stored, truncated, stamp).then(async (records) => {
      const appended = await sink.append(records);
      return cache?.locate(records, appended);
    });
    writes.add(write);
    try {
      return await write;
    } finally {
      writes.delete(write);
      stored.release();
    }
  }

  async function capture(
    request: Request,
    init: RequestInit | undefined,
    stop: AbortController,
    pending: Promise<unknown>[],
  ) {
    sink.run ??= { id: newRunId(), calls: 0 };
    const call = { run: sink.run.id, call: sink.run.calls++ };
    const chain = new RedirectChain(request.redirect === "follow");
    let hops = 0;
    while (writes.size >= BACKLOG) await Promise.race(writes);
    const upload = await readUpload(request, init?.body, options, stop.signal);
    const fetchHop = async (hop: Hop<Upload>) => {
      stop.signal.throwIfAborted();
      const exchange = await unlessAborted(transport(hop, stop.signal, request, init), stop.signal);
      const live = new LiveBody(exchange.body, options, stop.signal);
      const written = store(exchange, live, { ...call, hop: hops - 1 });
      written.catch(ignore);
      pending.push(written);
      return { ...exchange, live, written, method: hop.method };
    };
    const send = (hop: Hop<Upload>) => {
      hops++;
      return cache
        ? unlessAborted(
            cache.fetchMissing.answer(hop, request, chain, () => fetchHop(hop)),
            stop.signal,
          )
        : fetchHop(hop);
    };
    // Waiting a moment keeps the hops in order in the archive.
    const pass = (answer: Awaited<ReturnType<typeof send>>) => {
      if (!("live" in answer)) return undefined;
      answer.live.spool.release();
      return unlessStalled(answer.live.ended);
    };
    const final = await followRedirects(firstHop(request, upload), request.redirect, send, pass);
    if (!("live" in final)) return toResponse(final.body?.(request.signal), final);
    if (final.opaque) return final.opaque;
    const { live, decode = () => live.follow() } = final;
    async function* body() {
      for await (const chunk of decode(live)) yield new Uint8Array(chunk);
    }
    return toResponse(hasNoBody(final.method, final.status) ? undefined : body(), final, live.spool.release);
  }

  return async (input, init) => {
    sink.throwIfFailed();
    const request = new Request(input, init);
    return new Promise<Response>((resolve, reject) => {
      sink.captures.run(async (hurry) => {
        const stop = new AbortController();
        const cleanUps = [forwardAbort(request.signal, stop), forwardAbort(hurry, stop), startTimeout(stop, options)];
        const pending: Promise<unknown>[] = [];
        await capture(request, init, stop, pending).then(resolve, reject);
        await Promise.allSettled(pending);
        for (const cleanUp of cleanUps) cleanUp();
        // An upload may still be running when the request has failed. Using `request` here also keeps it alive, and
        // its signal follows the caller's only for that long.
        if (request.bodyUsed) stop.abort();
        await Promise.all(pending);
      });
    });
  };
}
