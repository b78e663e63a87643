// How records refer to each other, worked out from the rows alone.
import type { CaptureFacts, Marks } from "../../index.ts";
import { findOriginals } from "../../index.ts";
import type { NumberName } from "./batch.ts";
import { keyOf } from "./keys.ts";
import type { RowStore } from "./store.ts";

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

/** The request of a response, or the response of a request. */
export function partnerOf(store: RowStore, row: number): number | undefined {
  const partner = store.partners.get(row);
  return partner ? partner - 1 : undefined;
}

function factsOf(store: RowStore, row: number): CaptureFacts<number> & { row: number } {
  const get = (name: NumberName) => store.numbers[name].get(row) || undefined;
  const payload = { digest: get("digest"), algorithm: get("algorithm") };
  return {
    row,
    id: get("id"),
    url: get("url"),
    time: get("time"),
    ...payload,
    isPage: store.facets.status.get(row) === "200" && !store.answersOtherMethod.get(row),
    refersTo: isRevisit(store, row)
      ? { id: get("refersToId"), url: get("refersToUrl"), time: get("refersToTime"), ...payload }
      : undefined,
  };
}

/** The rows that a revisit depends on, ending with the one that holds its payload. Empty if that one is missing. */
export async function originalsOf(store: RowStore, revisit: number): Promise<number[]> {
  const { by } = store;
  const chain = await findOriginals(factsOf(store, revisit), ({ id, url, digest = 0 }: Marks<number>) => {
    const rows = id ? by.id.rowsWith(id) : url ? by.url.rowsWith(url) : by.digest.rowsWith(digest);
    return Array.from(rows, (row) => factsOf(store, row)).reverse();
  });
  return chain.map(({ row }) => row);
}

/** The row that holds the body of this one: itself, unless it is a revisit. */
export async function payloadRowOf(store: RowStore, row: number): Promise<number | undefined> {
  return isRevisit(store, row) ? (await originalsOf(store, row)).at(-1) : row;
}

/** The capture of a URL that best suits the page in row `near`: a success before any other, then the closest in time. */
export function captureOf(store: RowStore, url: URL, near: number): number | undefined {
  const { time } = store.numbers;
  // Pages often name over HTTP what was captured over HTTPS.
  const rows = ["https:", "http:"].flatMap((scheme) => [
    ...store.by.url.rowsWith(keyOf(`${scheme}//${url.host}${url.pathname}${url.search}`)),
  ]);
  return cheapest(rows, (row) => {
    const status = Number(store.facets.status.get(row) || 200);
    if (store.answersOtherMethod.get(row) || status >= 400 || (status === 304 && !isRevisit(store, row)))
      return Infinity;
    const rank = status === 200 || status === 304 ? 0 : 2 ** 32;
    return rank + Math.abs(time.get(row) - time.get(near)) / 1000 + Math.abs(row - near) / store.count;
  });
}
