import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Channel } from "../io/async/channel.ts";

/** What one try at a URL came to. */
export interface Attempt {
  failure?: string;
  /** Whether another try could help. */
  retry?: boolean;
  /** How long the server asked all requests to wait, in milliseconds. */
  retryAfter?: number;
}

export interface CrawlOptions {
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

const FIRST_BACK_OFF = 500;
const LONGEST_BACK_OFF = 30_000;
/** A server that asks for more patience than this is given up on. */
const LONGEST_RETRY_AFTER = 10 * 60_000;

/** `Retry-After` is a number of seconds or a date. */
export function parseRetryAfter(value: string | null): number | undefined {
  const wait =
    value === null ? Number.NaN : /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

/** Tries every URL. A host that must be waited for never holds up another. */
export async function crawl(
  urls: string[],
  { concurrency, delay, retries, signal, attempt, onDone }: CrawlOptions,
): Promise<void> {
  let free = concurrency;
  const waiting = new Channel<() => void>();
  const acquire = () => (free-- > 0 ? undefined : new Promise<void>((resolve) => waiting.put(resolve)));
  const release = () => free++ < 0 && waiting.shift()();
  const pause = (ms: number) => sleep(ms, undefined, { signal }).catch(() => {});
  setMaxListeners(0, signal);

  async function crawlHost(list: string[]): Promise<void> {
    const queue = new Channel<{ url: string; tries: number }>();
    for (const url of list) queue.put({ url, tries: 0 });
    let left = list.length;
    let notBefore = 0;
    const running = new Set<Promise<void>>();
    const stop = () => queue.close();

    async function run(url: string, tries: number): Promise<void> {
      const { failure, retry, retryAfter } = await attempt(url).finally(release);
      const isTooLong = retryAfter !== undefined && retryAfter > LONGEST_RETRY_AFTER;
      if (retryAfter !== undefined && !isTooLong) notBefore = Math.max(notBefore, performance.now() + retryAfter);
      if (retry && tries < retries && !isTooLong) {
        if (retryAfter === undefined) await pause(Math.min(FIRST_BACK_OFF * 2 ** tries, LONGEST_BACK_OFF));
        queue.put({ url, tries: tries + 1 });
      } else {
        if (!signal.aborted || !failure)
          onDone(url, isTooLong ? `${failure}, and asks for a wait of ${Math.round(retryAfter / 1000)} s` : failure);
        left--;
      }
      if (left === 0 || signal.aborted) stop();
    }

    for await (const { url, tries } of queue) {
      for (await acquire(); performance.now() < notBefore && !signal.aborted; await acquire()) {
        release();
        await pause(notBefore - performance.now() + 1);
      }
      if (signal.aborted) {
        release();
        break;
      }
      notBefore = performance.now() + delay;
      const task: Promise<void> = run(url, tries).then(() => void running.delete(task));
      running.add(task);
    }
    await Promise.all(running);
  }

  const byHost = new Map<string, string[]>();
  for (const url of urls) {
    const { hostname } = new URL(url);
    if (!byHost.get(hostname)?.push(url)) byHost.set(hostname, [url]);
  }
  await Promise.all([...byHost.values()].map(crawlHost));
}
