import type { RunStamp } from "../captures/run-stamp.ts";
import type { Redactor } from "../captures/secrets/redactor.ts";
import { readyToWrite } from "../codec/encode.ts";
import type { WarcRecord } from "../codec/record/record.ts";
import type { CaptureSink } from "../codec/writer.ts";
import { ignore, unlessAborted, unlessStalled } from "../io/async/iterate.ts";
import { messageOf, WarcError } from "../io/errors.ts";
import { KiB } from "../platform/bytes.ts";
import { BUDGET } from "./budget.ts";
import { type CaptureOptions, startTimeout } from "./capture-options.ts";
import { isMachineFailure } from "./failures.ts";
import { LiveBody } from "./live-body.ts";
import { firstHop, followRedirects, type Hop } from "./redirects.ts";
import type { FetchMissing, Written } from "./replay/fetch-missing.ts";
import { RedirectChain } from "./replay/replayer.ts";
import { hasNoBody, toResponse } from "./response.ts";
import type { Exchange, FetchArguments, Route, Upload } from "./transport.ts";
import { readUpload } from "./upload.ts";

/** An archive to answer from first. */
export interface ArchiveCache {
  fetchMissing: FetchMissing;
  /** Says where a capture's response is, given what the sink's `append` gave for it. */
  locate(records: WarcRecord[], appended: unknown): Promise<Written | undefined>;
}

/** What the calls of one capturing `fetch` share. */
interface Shared {
  sink: CaptureSink;
  options: CaptureOptions;
  cache: ArchiveCache | undefined;
  redactor: Redactor;
  /** Of captures that have ended. */
  writes: Set<Promise<unknown>>;
}

interface Fetched extends Exchange {
  method: string;
  live: LiveBody;
  written: Promise<Written | undefined>;
}

/** A body that nobody wants any more has this many milliseconds to end. */
const GRACE = 2000;
/** A URL must fit into a header twice over, and servers take far less. */
const LONGEST_URL = 256 * KiB;

/** One call of a capturing `fetch`, until all its hops are written. */
export class Call {
  readonly #shared: Shared;
  readonly #given: FetchArguments;
  readonly #route: Route;
  readonly #stamp: Omit<RunStamp, "hop">;
  readonly #stop = new AbortController();
  readonly #written: Promise<unknown>[] = [];
  /** Ends what the caller is waiting for, when the call is stopped. */
  #interrupt: (reason: unknown) => void = ignore;
  #hops = 0;
  #isOver = false;

  constructor(shared: Shared, given: FetchArguments, route: Route, stamp: Omit<RunStamp, "hop">) {
    this.#shared = shared;
    this.#given = given;
    this.#route = route;
    this.#stamp = stamp;
  }

  async run(
    hurry: AbortSignal,
    resolve: (response: Response) => void,
    reject: (reason: unknown) => void,
  ): Promise<void> {
    const { request } = this.#given;
    const stop = (reason?: unknown) => {
      this.#stop.abort(reason);
      this.#interrupt(this.#stop.signal.reason);
    };
    const forward = ({ target }: Event) => stop((target as AbortSignal).reason);
    if (request.signal.aborted) stop(request.signal.reason);
    for (const signal of [request.signal, hurry]) signal.addEventListener("abort", forward);
    const callOff = startTimeout(stop, this.#shared.options);
    await this.#unlessStopped(this.#respond()).then(resolve, async (error) => {
      // The hops before the failure are in the archive by the time that the caller hears of it.
      await this.#allWritten().catch(ignore);
      this.#shared.sink.captures.noteTold(error);
      reject(error);
    });
    await Promise.allSettled(this.#written);
    callOff();
    // Using `request` here also keeps it alive, and its signal follows the caller's only for that long.
    request.signal.removeEventListener("abort", forward);
    // An upload may still be running when the request has failed.
    if (request.bodyUsed) this.#stop.abort();
    this.#isOver = true;
  }

  #unlessStopped<Value>(promise: Promise<Value>): Promise<Value> {
    return new Promise((resolve, reject) => {
      promise.then(resolve, reject);
      this.#interrupt = reject;
      if (this.#stop.signal.aborted && !this.#isOver) reject(this.#stop.signal.reason);
    });
  }

  async #allWritten(): Promise<void> {
    try {
      await this.#unlessStopped(Promise.all(this.#written));
    } catch (error) {
      this.#shared.sink.captures.noteTold(error);
      throw error;
    }
  }

  async #respond(): Promise<Response> {
    const { writes, options, cache } = this.#shared;
    const { request, init } = this.#given;
    const { signal } = this.#stop;
    while (writes.size >= BUDGET.backlog) await unlessAborted(Promise.race(writes).catch(ignore), signal);
    const upload = await readUpload(request, init?.body, options, signal);
    const chain = new RedirectChain(request.redirect === "follow");
    const send = (hop: Hop<Upload>) => {
      const number = this.#hops++;
      return cache
        ? cache.fetchMissing.answer(hop, request, chain, (live) => this.#fetch(live, number))
        : this.#fetch(hop, number);
    };
    const pass = (answer: Awaited<ReturnType<typeof send>>) => {
      if (!("live" in answer)) return undefined;
      this.#abandon(answer.live);
      // Waiting a moment keeps the hops in order in the archive.
      return unlessStalled(answer.live.ended);
    };
    const rules = { redirect: request.redirect, staysAtOrigin: this.#route.staysAtOrigin };
    const final = await followRedirects(firstHop(request, upload), rules, send, pass);
    if ("live" in final && !final.opaque && !hasNoBody(final.method, final.status))
      return toResponse(this.#body(final), final, () => this.#abandon(final.live));
    if ("live" in final) this.#abandon(final.live);
    await Promise.all(this.#written);
    return "live" in final
      ? (final.opaque ?? toResponse(undefined, final))
      : toResponse(final.body?.(request.signal), final);
  }

  async #fetch(hop: Hop<Upload>, number: number): Promise<Fetched> {
    const { signal } = this.#stop;
    signal.throwIfAborted();
    if (hop.url.length > LONGEST_URL)
      throw new WarcError(
        "limit",
        `${hop.redirected ? "a redirect leads to a URL" : "the URL is one"} of more than ${LONGEST_URL} bytes`,
      );
    const exchange = await this.#route.send(hop, signal);
    if (signal.aborted) exchange.body?.[Symbol.asyncIterator]().return?.().catch(ignore);
    signal.throwIfAborted();
    const live = new LiveBody(exchange.body, this.#shared.options, signal);
    const written = this.#store(exchange, live, { ...this.#stamp, hop: number });
    written.catch(ignore);
    this.#written.push(written);
    return { ...exchange, live, written, method: hop.method };
  }

  #abandon(live: LiveBody): void {
    live.spool.release();
    if (live.hasEnded) return;
    const timer = setTimeout(() => live.cut(new DOMException("the body was cancelled", "AbortError")), GRACE);
    live.ended.then(() => clearTimeout(timer));
  }

  /** It ends only once the capture is written, so that a page which crashes its parser is in the archive. */
  async *#body({ live, decode }: Fetched): AsyncGenerator<Uint8Array> {
    let isWritten = false;
    try {
      for await (const chunk of decode?.(live) ?? live.follow()) {
        // A parser of streams can crash before the end. Most pages have all come by now.
        if (!isWritten && live.hasEnded && !live.error) {
          await this.#allWritten();
          isWritten = true;
        }
        yield chunk;
      }
    } catch (error) {
      this.#abandon(live);
      await this.#allWritten().catch(ignore);
      throw error;
    }
    this.#abandon(live);
    if (!isWritten) await this.#allWritten();
  }

  async #store(exchange: Exchange, live: LiveBody, stamp: RunStamp): Promise<Written | undefined> {
    const { writes } = this.#shared;
    const letGo = live.spool.hold();
    const truncated = await live.ended;
    const body = live.spool.share();
    const write = this.#write(
      () => exchange.records({ body, truncated, stamp, redactor: this.#shared.redactor }),
      live.error,
    );
    writes.add(write);
    try {
      return await write;
    } finally {
      writes.delete(write);
      body.release();
      letGo();
    }
  }

  async #write(build: () => Promise<WarcRecord[]>, bodyError: unknown): Promise<Written | undefined> {
    const { sink, cache } = this.#shared;
    let records: WarcRecord[] | undefined;
    try {
      if (isMachineFailure(bodyError)) sink.captures.fail(bodyError);
      records = await Promise.all((await build()).map(readyToWrite));
      const appended = await sink.append(records);
      return await cache?.locate(records, appended);
    } catch (cause) {
      if (records || isMachineFailure(cause)) {
        sink.captures.fail(cause);
        throw cause;
      }
      const code = cause instanceof WarcError ? cause.code : "invalid-field";
      const error = new WarcError(code, `a response could not be made into a record: ${messageOf(cause)}`);
      sink.captures.noteUntold(error);
      throw error;
    }
  }
}
