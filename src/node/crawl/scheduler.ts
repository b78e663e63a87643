import { Channel } from "../../io/async/channel.ts";
import { LONGEST_TIMER } from "../../io/limits.ts";
import { backOff, LONGEST_RETRY_AFTER } from "../../io/sources/retry.ts";
import { PackedQueue } from "./packed-queue.ts";

/** What one try at a URL came to. */
export interface Attempt {
  failure?: string;
  /** Whether another try could help. */
  retry?: boolean;
  /** How long the server asked all requests to wait, in milliseconds. */
  retryAfter?: number;
  /** Something else had to be fetched first. It is tried again, and this try does not count. */
  isPostponed?: boolean;
}

export interface Scheduled {
  url: string;
  /** The tries that have failed. */
  tries?: number;
}

export interface ScheduleOptions<Job> {
  concurrency: number;
  /** Milliseconds between the starts of two requests to one host. */
  delayFor(host: string): number;
  retries: number;
  /** Once it aborts, nothing new is started. */
  signal: AbortSignal;
  /** It may call `onFetched` to let the next request start while it works on the answer. */
  attempt(job: Job, onFetched: () => void): Promise<Attempt>;
  /** Is called once for each URL that was tried to its end, with the reason if it failed. */
  onDone(job: Job, failure?: string): void;
}

interface Host<Job> {
  name: string;
  queue: PackedQueue<Job>;
  notBefore: number;
  /** Its URLs that are being fetched, or wait for another try. */
  active: number;
  /** Whether it is among the ready ones, or has a timer that will put it there. */
  isScheduled: boolean;
}

/** Hosts take turns among this many URLs of the list. More are read only while all their hosts must wait. */
const LOOKAHEAD = 10_000;
/** No request starts while this many answers are being worked on. */
const MOST_ANSWERS = 8;

/** Tries every URL. A host that must be waited for never holds up another. Only hosts with work to do take memory. */
export class Scheduler<Job extends Scheduled> {
  readonly #options: ScheduleOptions<Job>;
  readonly #list: Iterator<Job>;
  readonly #hosts = new Map<string, Host<Job>>();
  readonly #ready = new Channel<Host<Job>>();
  readonly #timers = new Set<ReturnType<typeof setTimeout>>();
  #queued = 0;
  #running = 0;
  /** Those of the running ones that still use the network. */
  readonly #fetching = new Set<Job>();
  /** URLs that have been read from the list and are not done. */
  #unfinished = 0;
  #wake = () => {};
  #failure?: { reason: unknown };

  constructor(jobs: Iterable<Job>, options: ScheduleOptions<Job>) {
    this.#list = jobs[Symbol.iterator]();
    this.#options = options;
  }

  async run(): Promise<void> {
    const { signal, concurrency } = this.#options;
    const wake = () => this.#wake();
    signal.addEventListener("abort", wake);
    for (;;) {
      const isStopped = signal.aborted || this.#failure !== undefined;
      const hasRoom = () => this.#fetching.size < concurrency && this.#running < concurrency + MOST_ANSWERS;
      while (!isStopped && hasRoom() && this.#readAhead()) this.#start(this.#ready.shift());
      if (this.#running === 0 && (isStopped || this.#unfinished === 0)) break;
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    signal.removeEventListener("abort", wake);
    for (const timer of this.#timers) clearTimeout(timer);
    if (this.#failure) throw this.#failure.reason;
  }

  add(job: Job): void {
    const name = new URL(job.url).hostname;
    const host = this.#hosts.get(name) ?? {
      name,
      queue: new PackedQueue(),
      notBefore: 0,
      active: 0,
      isScheduled: false,
    };
    this.#hosts.set(name, host);
    this.#unfinished++;
    this.#enqueue(host, job);
    this.#wake();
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

  #enqueue(host: Host<Job>, job: Job): void {
    host.queue.add(job);
    this.#queued++;
    this.#schedule(host);
  }

  /** Once its wait is over, a host is ready if it has work, and is forgotten if it has none. */
  #schedule(host: Host<Job>): void {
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

  #start(host: Host<Job>): void {
    host.isScheduled = false;
    // A Retry-After may have come since it became ready.
    if (performance.now() >= host.notBefore) {
      const job = host.queue.take();
      this.#queued--;
      this.#running++;
      this.#fetching.add(job);
      host.active++;
      const start = performance.now();
      host.notBefore = start + this.#options.delayFor(host.name);
      this.#try(host, job, start)
        .catch((reason) => (this.#failure ??= { reason }))
        .then(() => {
          this.#running--;
          this.#fetching.delete(job);
          this.#wake();
        });
    }
    this.#schedule(host);
  }

  async #try(host: Host<Job>, job: Job, start: number): Promise<void> {
    const { attempt, onDone, retries, signal, delayFor } = this.#options;
    const { tries = 0 } = job;
    const { failure, retry, retryAfter, isPostponed } = await attempt(job, () => {
      this.#fetching.delete(job);
      this.#wake();
    });
    // The host may just have said how far apart it wants requests.
    host.notBefore = Math.max(host.notBefore, start + delayFor(host.name));
    const isTooLong = retryAfter !== undefined && retryAfter > LONGEST_RETRY_AFTER;
    if (retryAfter !== undefined && !isTooLong)
      host.notBefore = Math.max(host.notBefore, performance.now() + retryAfter);
    if (isPostponed || (retry && tries < retries && !isTooLong)) {
      this.#after(retryAfter === undefined && !isPostponed ? backOff(tries + 1) : 0, () => {
        host.active--;
        this.#enqueue(host, isPostponed ? job : { ...job, tries: tries + 1 });
      });
      return;
    }
    if (!signal.aborted || !failure)
      onDone(job, isTooLong ? `${failure}, and asks for a wait of ${Math.round(retryAfter / 1000)} s` : failure);
    this.#unfinished--;
    host.active--;
    this.#schedule(host);
  }
}
