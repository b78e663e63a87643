// How records refer to each other, worked out from the rows alone.
import type { CaptureFacts, Marks } from "../../index.ts";
import { findOriginals } from "../../index.ts";
import type { NumberName } from "./batch.ts";
import { keyOf } from "./keys.ts";
import type { RowStore } from "./store.ts";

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
  const chain = await findOriginals(factsOf(store, revisit), ({ id, url, digest = 0 }: Marks<number>) => {
    const rows = id ? store.rowsWith("id", id) : url ? store.rowsWith("url", url) : store.rowsWith("digest", digest);
    return Array.from(rows, (row) => factsOf(store, row)).reverse();
  });
  return chain.map(({ row }) => row);
}

/** The row that holds the body of this one: itself, unless it is a revisit. */
export async function payloadRowOf(store: RowStore, row: number): Promise<number | undefined> {
  return isRevisit(store, row) ? (await originalsOf(store, row)).at(-1) : row;
}

/** The responses with a URL. Pages often name over HTTP what was captured over HTTPS. */
export function rowsAt(store: RowStore, url: URL): { row: number; scheme: string }[] {
  const address = `//${url.host}${url.pathname}${url.search}`;
  return (/^https?:/.test(url.protocol) ? ["https:", "http:"] : [url.protocol]).flatMap((scheme) =>
    Array.from(store.rowsWith("url", keyOf(scheme + address)), (row) => ({ row, scheme })),
  );
}

/** The capture of a URL that is nearest in time to the page in row `near`. An error or a part is the last choice. */
export function captureOf(store: RowStore, url: URL, near: number, passed: number[] = []): number | undefined {
  const { time } = store.numbers;
  let [best, lowest]: [number | undefined, number] = [undefined, Infinity];
  for (const { row, scheme } of rowsAt(store, url)) {
    const status = Number(store.facets.status.get(row) || 200);
    const isUseless = store.answersOtherMethod.get(row) || (status === 304 && !isRevisit(store, row));
    if (isUseless || passed.includes(row) || store.damaged.has(row)) continue;
    const rank = 2 * Number(status >= 400 || status === 206) + Number(scheme !== url.protocol);
    const cost = rank * 2 ** 32 + Math.abs(time.get(row) - time.get(near)) / 1000 + Math.abs(row - near) / store.count;
    if (cost < lowest) [best, lowest] = [row, cost];
  }
  return best;
}
