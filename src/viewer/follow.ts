import type { Collection } from "./collection.ts";
import { parseUrl } from "./rows/keys.ts";
import { captureOf, rowsAt } from "./rows/links.ts";

const REDIRECT_LIMIT = 10;

/** Where an address leads, through any redirects. `row` is undefined if the open files do not have that. */
export async function follow(
  { store, reader }: Collection,
  start: URL,
  near: number,
  signal: AbortSignal,
): Promise<{ url: URL; row?: number }> {
  const passed: number[] = [];
  for (let url = start; ; ) {
    const row = captureOf(store, url, near, passed);
    const isRedirect = row !== undefined && /^3(?!04)/.test(store.facets.status.get(row));
    const location =
      isRedirect && passed.length < REDIRECT_LIMIT && (await reader.run("describe", store.place(row), signal)).location;
    const next = location && parseUrl(location, url.href);
    if (row === undefined || !next) return { url, row };
    passed.push(row);
    next.hash ||= url.hash;
    url = next;
  }
}

/** Why `follow` found nothing at that address. */
export function whyNotFollowed({ store, phase, isListed }: Collection, url: URL, near: number): string {
  if (url.protocol === "javascript:") return "This link needs a script";
  if (!url.host) return "This link leads to no page";
  if (captureOf(store, url, near) !== undefined) return "Its redirects go round in a loop";
  const rows = rowsAt(store, url);
  if (rows.some(({ row }) => store.damaged.has(row))) return "Its capture is damaged";
  if (rows.length) return "The archive has no full answer to a GET of this";
  if (phase === "scanning") return "Not in the archive so far";
  return isListed ? "Not in the archive" : "Not in what has been listed of the archive";
}
