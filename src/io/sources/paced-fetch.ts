import { sleep } from "../async/iterate.ts";
import { isBusy, LONGEST_RETRY_AFTER, retryAfterOf } from "./retry.ts";

/** After a server has said that it is busy, and not for how long, no request starts for this many milliseconds. */
const PAUSE = 250;

/** A `fetch` whose requests start at least `delay` milliseconds apart, and all wait when one is told to. */
export function pacedFetch(send: typeof fetch, delay: number): typeof fetch {
  let notBefore = 0;
  return async (input, init) => {
    while (performance.now() < notBefore) await sleep(notBefore - performance.now(), init?.signal ?? undefined);
    notBefore = performance.now() + delay;
    const response = await send(input, init);
    const pause = isBusy(response.status) ? (retryAfterOf(response.headers) ?? PAUSE) : 0;
    if (pause <= LONGEST_RETRY_AFTER) notBefore = Math.max(notBefore, performance.now() + pause);
    return response;
  };
}
