import type { RunStamp } from "../captures/run-stamp.ts";
import { newRunId } from "../captures/run-stamp.ts";
import type { CallSecrets } from "../captures/secrets/exchange.ts";
import { Redactor } from "../captures/secrets/redactor.ts";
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
import { OpenRedirects, RedirectChain } from "./redirect-chain.ts";
import type { Hop } from "./redirects.ts";
import type { FetchMissing, Written } from "./replay/fetch-missing.ts";
import type { StoredAnswer } from "./replay/stored-answer.ts";
import type { Exchange, Route, Upload } from "./transport.ts";

/** An archive to answer from first. */
export interface ArchiveCache {
  fetchMissing: FetchMissing;
  /** Says where a capture's response is, given what the sink's `append` gave for it. */
  locate(records: WarcRecord[], appended: unknown): Promise<Written | undefined>;
}

/** What the calls that record into one sink share. */
export interface Recorder {
  sink: CaptureSink;
  options: CaptureOptions;
  cache: ArchiveCache | undefined;
  redactor: Redactor;
  redirects: OpenRedirects;
  /** Of captures that have ended. */
  writes: Set<Promise<unknown>>;
}

export function createRecorder(sink: CaptureSink, options: CaptureOptions, cache?: ArchiveCache): Recorder {
  return { sink, options, cache, redactor: new Redactor(options), redirects: new OpenRedirects(), writes: new Set() };
}

/** What a call takes from a `Request`. */
export interface CallSettings extends Partial<Pick<Request, "signal" | "cache" | "redirect">> {
  /** The exchange has taken place already, so the archive is not asked. */
  isGiven?: boolean;
}

/** A response that is being stored. */
export interface Fetched extends Exchange {
  method: string;
  live: LiveBody;
  written: Promise<Written | undefined>;
}

export type Answer = Fetched | StoredAnswer;

/** A body that nobody wants any more has this many milliseconds to end. */
export const GRACE = 2000;
/** A URL must fit into a header twice over, and servers take far less. */
const LONGEST_URL = 256 * KiB;

/** One request with its redirects, until all of them are written. */
export class Call {
  readonly #recorder: Recorder;
  readonly #route: Route;
  readonly #settings: CallSettings;
  readonly #stamp: Omit<RunStamp, "hop">;
  #chain: RedirectChain;
  readonly #stop = new AbortController();
  readonly #written: Promise<unknown>[] = [];
  /** These end what is being waited for, when the call is stopped. */
  readonly #interrupts: ((reason: unknown) => void)[] = [];
  readonly #secrets: CallSecrets = {};
  #upload?: Upload;
  #hops = 0;
  #isOver = false;

  constructor(recorder: Recorder, route: Route, settings: CallSettings = {}) {
    const { sink } = recorder;
    sink.throwIfFailed();
    sink.run ??= { id: newRunId(), calls: 0 };
    this.#recorder = recorder;
    this.#route = route;
    this.#settings = settings;
    this.#stamp = { run: sink.run.id, call: sink.run.calls++ };
    this.#chain = new RedirectChain(settings);
  }

  /** It aborts when the call is stopped. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** Ends it at once. What has come of a body is still stored. */
  readonly stop = (reason?: unknown): void => {
    this.#stop.abort(reason);
    for (const interrupt of this.#interrupts) interrupt(this.signal.reason);
  };

  /** Gives the result of `work`, which sends the hops. The sink stays open after that, until they are written. */
  run<Result>(work: () => Promise<Result>): Promise<Result> {
    const { sink, options, writes } = this.#recorder;
    const { signal } = this.#settings;
    const forward = () => this.stop(signal?.reason);
    const whenThereIsRoom = async () => {
      while (writes.size >= BUDGET.backlog) await unlessAborted(Promise.race(writes).catch(ignore), this.signal);
      return work();
    };
    return new Promise((resolve, reject) =>
      sink.captures.run(async () => {
        if (signal?.aborted) forward();
        signal?.addEventListener("abort", forward);
        const callOff = startTimeout(this.stop, options);
        await this.#unlessStopped(whenThereIsRoom()).then(resolve, async (error) => {
          // The hops before the failure are in the archive by the time that the caller hears of it.
          await this.allWritten().catch(ignore);
          sink.captures.noteTold(error);
          reject(error);
        });
        await Promise.allSettled(this.#written);
        this.#isOver = true;
        callOff();
        // Using the settings here also keeps a `Request` alive, whose signal follows the caller's only for that long.
        this.#settings.signal?.removeEventListener("abort", forward);
        // An upload may still be running when the request has failed.
        if (this.#upload instanceof LiveBody) this.#upload.cut(new DOMException("the request is over", "AbortError"));
      }, this.stop),
    );
  }

  /** The answer to one hop: from the archive, if that is to be asked first and has one. */
  send(hop: Hop<Upload>): Promise<Answer> {
    const { cache, redirects } = this.#recorder;
    const number = this.#hops++;
    this.#upload ??= hop.body;
    return redirects.pass<Answer>(this.#chain, hop, () =>
      cache && !this.#settings.isGiven
        ? cache.fetchMissing.answer(hop, this.#chain, (live) => this.#fetch(live, number))
        : this.#fetch(hop, number),
    );
  }

  /** Starts again at the first hop. */
  restart(): void {
    this.#hops = 0;
    this.#chain = new RedirectChain(this.#settings);
  }

  /** Is done with a redirect. Waiting a moment keeps the hops in order in the archive. */
  readonly pass = (answer: Answer): unknown => {
    this.abandon(answer);
    return "live" in answer && !answer.live.hasEnded && unlessStalled(answer.live.ended);
  };

  /** Resolves once every hop so far is in the archive. */
  async allWritten(): Promise<void> {
    try {
      await this.#unlessStopped(Promise.all(this.#written));
    } catch (error) {
      this.#recorder.sink.captures.noteTold(error);
      throw error;
    }
  }

  #unlessStopped<Value>(promise: Promise<Value>): Promise<Value> {
    return new Promise((resolve, reject) => {
      promise.then(resolve, reject);
      this.#interrupts.push(reject);
      if (this.signal.aborted && !this.#isOver) reject(this.signal.reason);
    });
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
    const live = new LiveBody(exchange.body, this.#recorder.options, signal);
    const chain = this.#chain;
    const { previous, reason } = chain;
    const place =
      previous && chain.isLive && chain.hasPosted
        ? { ...previous, hop: previous.hop + 1 }
        : { ...this.#stamp, hop: number };
    chain.previous = { ...place, reason };
    chain.isLive = true;
    const written = this.#store(exchange, live, chain.previous);
    written.catch(ignore);
    this.#written.push(written);
    return { ...exchange, live, written, method: hop.method };
  }

  /** Says that its body will be read no further. */
  abandon(answer: Answer): void {
    if (!("live" in answer)) return;
    const { live } = answer;
    live.spool.release();
    if (live.hasEnded) return;
    const timer = setTimeout(() => live.cut(new DOMException("the body was cancelled", "AbortError")), GRACE);
    live.ended.then(() => clearTimeout(timer));
  }

  /** It ends only once the capture is written, so that a page which crashes its parser is in the archive. */
  async *body(fetched: Fetched, decode = fetched.decode): AsyncGenerator<Uint8Array> {
    const { live } = fetched;
    let isWritten = false;
    try {
      for await (const chunk of decode?.(live) ?? live.follow()) {
        // A parser of streams can crash before the end. Most pages have all come by now.
        if (!isWritten && live.hasEnded && !live.error) {
          await this.allWritten();
          isWritten = true;
        }
        yield chunk;
      }
    } catch (error) {
      this.abandon(fetched);
      await this.allWritten().catch(ignore);
      throw error;
    }
    this.abandon(fetched);
    if (!isWritten) await this.allWritten();
  }

  async #store(exchange: Exchange, live: LiveBody, stamp: RunStamp): Promise<Written | undefined> {
    const { writes } = this.#recorder;
    const letGo = live.spool.hold();
    const earlierHops = [...this.#written];
    const truncated = await live.ended;
    // They show whether the call has carried a secret.
    if (earlierHops.length) await Promise.allSettled(earlierHops);
    const body = live.spool.share();
    const write = this.#write(
      () => exchange.records({ body, truncated, stamp, redactor: this.#recorder.redactor, callSecrets: this.#secrets }),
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
    const { sink, cache } = this.#recorder;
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
