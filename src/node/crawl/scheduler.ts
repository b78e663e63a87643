import { Channel } from "../../io/async/channel.ts";
import { LONGEST_TIMER } from "../../io/limits.ts";
import { backOff, LONGEST_RETRY_AFTER } from "../../io/sources/retry.ts";

/** What one try at a URL came to. */
export interface Attempt {
  failure?: string;
  /** Whether another try could help. */
  retry?: boolean;
  /** How long the server asked all requests to wait, in milliseconds. */
  retryAfter?: number;
}

export interface ScheduleOptions {
  concurrency: number;
  /** Milliseconds between the starts of two requests to one host. */
  delay: number;
  retries: number;
  /** Once it aborts, nothing new is started. */
  signal: AbortSignal;
  attempt(url: string): Promise<Attempt>;
  /** Is called once for each URL that was tried to its end, with the reason if it failed. */
  onDone(url: string, failure?: string): void;
}

/** A URL that is to be tried again, or just a URL, which takes less memory. */
type Job = string | { url: string; tries: number };

interface Host {
  name: string;
  queue: Channel<Job>;
  notBefore: number;
  /** Its URLs that are being fetched, or wait for another try. */
  active: number;
  /** Whether it is among the ready ones, or has a timer that will put it there. */
  isScheduled: boolean;
}

/** Hosts take turns among this many URLs of the list. More are read only while all their hosts must wait. */
const LOOKAHEAD = 10_000;

/** Tries every URL. A host that must be waited for never holds up another. Only hosts with work to do take memory. */
export class Scheduler {
  readonly #options: ScheduleOptions;
  readonly #list: Iterator<string>;
  readonly #hosts = new Map<string, Host>();
  readonly #ready = new Channel<Host>();
  readonly #timers = new Set<ReturnType<typeof setTimeout>>();
  #queued = 0;
  #running = 0;
  /** URLs that have been read from the list and are not done. */
  #unfinished = 0;
  #wake = () => {};
  #failure?: { reason: unknown };

  constructor(urls: Iterable<string>, options: ScheduleOptions) {
    this.#list = urls[Symbol.iterator]();
    this.#options = options;
  }

  async run(): Promise<void> {
    const { signal, concurrency } = this.#options;
    const wake = () => this.#wake();
    signal.addEventListener("abort", wake);
    for (;;) {
      const isStopped = signal.aborted || this.#failure !== undefined;
      while (!isStopped && this.#running < concurrency && this.#readAhead()) this.#start(this.#ready.shift());
      if (this.#running === 0 && (isStopped || this.#unfinished === 0)) break;
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    signal.removeEventListener("abort", wake);
    for (const timer of this.#timers) clearTimeout(timer);
    if (this.#failure) throw this.#failure.reason;
  }

  add(url: string): void {
    const name = new URL(url).hostname;
    const host = this.#hosts.get(name) ?? { name, queue: new Channel(), notBefore: 0, active: 0, isScheduled: false };
    this.#hosts.set(name, host);
    this.#unfinished++;
    this.#enqueue(host, url);
  }

  /** Whether some host is ready. */
  #readAhead(): boolean {
    while (this.#queued < LOOKAHEAD || this.#ready.size === 0) {
      const next = this.#list.next();
      if (next.done) break;
      this.add(next.value);
    }
    return this.#ready.size > 0;
  }

  #enqueue(host: Host, job: Job): void {
    host.queue.put(job);
    this.#queued++;
    this.#schedule(host);
  }

  /** Once its wait is over, a host is ready if it has work, and is forgotten if it has none. */
  #schedule(host: Host): void {
    if (host.isScheduled) return;
    const wait = host.notBefore - performance.now();
    host.isScheduled = wait > 0 || host.queue.size > 0;
    if (wait > 0) {
      this.#after(wait + 1, () => {
        host.isScheduled = false;
        this.#schedule(host);
      });
    } else if (host.queue.size > 0) this.#ready.put(host);
    else if (host.active === 0) this.#hosts.delete(host.name);
  }

  #after(wait: number, task: () => void): void {
    const timer = setTimeout(
      () => {
        this.#timers.delete(timer);
        task();
        this.#wake();
      },
      Math.min(wait, LONGEST_TIMER),
    );
    this.#timers.add(timer);
  }

  #start(host: Host): void {
    host.isScheduled = false;
    // A Retry-After may have come since it became ready.
    if (performance.now() >= host.notBefore) {
      const job = host.queue.shift();
      this.#queued--;
      this.#running++;
      host.active++;
      host.notBefore = performance.now() + this.#options.delay;
      this.#try(host, typeof job === "string" ? { url: job, tries: 0 } : job)
        .catch((reason) => (this.#failure ??= { reason }))
        .then(() => {
          this.#running--;
          this.#wake();
        });
    }
    this.#schedule(host);
  }

  async #try(host: Host, { url, tries }: Exclude<Job, string>): Promise<void> {
    const { attempt, onDone, retries, signal } = this.#options;
    const { failure, retry, retryAfter } = await attempt(url);
    const isTooLong = retryAfter !== undefined && retryAfter > LONGEST_RETRY_AFTER;
    if (retryAfter !== undefined && !isTooLong)
      host.notBefore = Math.max(host.notBefore, performance.now() + retryAfter);
    if (retry && tries < retries && !isTooLong) {
      this.#after(retryAfter === undefined ? backOff(tries + 1) : 0, () => {
        host.active--;
        this.#enqueue(host, { url, tries: tries + 1 });
      });
      return;
    }
    if (!signal.aborted || !failure)
      onDone(url, isTooLong ? `${failure}, and asks for a wait of ${Math.round(retryAfter / 1000)} s` : failure);
    this.#unfinished--;
    host.active--;
    this.#schedule(host);
  }
}
