// How records refer to each other, worked out from the rows alone.
import { urlKey } from "./keys.ts";
import type { RowStore } from "./store.ts";

/** A revisit may refer to another, but not without end. */
const CHAIN_LIMIT = 16;

/** The row with the lowest finite cost. */
function cheapest(rows: Iterable<number>, costOf: (row: number) => number): number | undefined {
  let best: number | undefined;
  let lowest = Infinity;
  for (const row of rows) {
    const cost = costOf(row);
    if (cost < lowest) [best, lowest] = [row, cost];
    if (cost === 0) break;
  }
  return best;
}

export const isRevisit = (store: RowStore, row: number): boolean => store.facets.type.get(row) === "revisit";
const isCapture = (store: RowStore, row: number) => store.holdsPayload(row) || isRevisit(store, row);

/** The request of a response, or the response of a request. */
export function partnerOf(store: RowStore, row: number): number | undefined {
  const { numbers, by } = store;
  const isRequest = (other: number) => store.facets.type.get(other) === "request";
  if (!isRequest(row) && !isCapture(store, row)) return undefined;
  const fits = isRequest(row) ? (other: number) => isCapture(store, other) : isRequest;
  const distance = (other: number) => (fits(other) ? Math.abs(other - row) : Infinity);
  const named = [...by.id.rowsWith(numbers.concurrentTo.get(row)), ...by.concurrentTo.rowsWith(numbers.id.get(row))];
  // Some writers link nothing, and only put the two side by side.
  const neighbours = [row - 1, row + 1].filter(
    (other) =>
      other >= 0 && other < store.count && !numbers.concurrentTo.get(other) && store.url(other) === store.url(row),
  );
  return cheapest(named, distance) ?? (numbers.concurrentTo.get(row) ? undefined : cheapest(neighbours, distance));
}

function referredTo(store: RowStore, revisit: number): number | undefined {
  const { numbers, by } = store;
  const digest = numbers.digest.get(revisit);
  const url = numbers.refersToUrl.get(revisit) || numbers.url.get(revisit);
  const date = numbers.refersToSeconds.get(revisit);
  const id = numbers.refersToId.get(revisit);
  const candidate = (row: number) => row !== revisit && isCapture(store, row);
  const agrees = (row: number) => !digest || !numbers.digest.get(row) || numbers.digest.get(row) === digest;
  const sameDate = (row: number) => (candidate(row) && agrees(row) && numbers.seconds.get(row) === date ? 0 : Infinity);
  const lastWholeBefore = (row: number) => {
    const age = numbers.seconds.get(revisit) - numbers.seconds.get(row);
    return store.holdsPayload(row) && store.facets.status.get(row) === "200" && age >= 0 ? age : Infinity;
  };
  return (
    cheapest(by.id.rowsWith(id), (row) => (candidate(row) ? Math.abs(row - revisit) : Infinity)) ??
    (date ? cheapest(by.url.rowsWith(url), sameDate) : undefined) ??
    cheapest(by.digest.rowsWith(digest), (row) => Number(numbers.url.get(row) !== url)) ??
    (digest || id || date ? undefined : cheapest(by.url.rowsWith(url), lastWholeBefore))
  );
}

/** The records that a revisit depends on, ending with the one that holds its payload. Empty if that one is missing. */
export function originalsOf(store: RowStore, revisit: number): number[] {
  const chain: number[] = [];
  for (let row = referredTo(store, revisit); row !== undefined; row = referredTo(store, row)) {
    if (chain.push(row) > CHAIN_LIMIT) break;
    if (!isRevisit(store, row)) return chain;
  }
  return [];
}

/** The row that holds the body of this one: itself, unless it is a revisit. */
export function payloadRowOf(store: RowStore, row: number): number | undefined {
  return isRevisit(store, row) ? originalsOf(store, row).at(-1) : row;
}

/** The capture of a URL that best suits the page in row `near`: a success before any other, then the closest in time. */
export function captureOf(store: RowStore, url: URL, near: number): number | undefined {
  const { seconds } = store.numbers;
  return cheapest(store.by.url.rowsWith(urlKey(url)), (row) => {
    const status = Number(store.facets.status.get(row) || 200);
    if (!isCapture(store, row) || status >= 400 || (status === 304 && !isRevisit(store, row))) return Infinity;
    const rank = status === 200 || status === 304 ? 0 : 2 ** 32;
    return rank + Math.abs(seconds.get(row) - seconds.get(near)) + Math.abs(row - near) / store.count;
  });
}
