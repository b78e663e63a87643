// Lists such as "2xx,403" and "text/html,image/*", for filters and lookups alike.

import { quote, WarcError } from "../io/errors.ts";

/** The items of some comma-separated lists, in lower case. */
export function itemsOf(lists: (string | number)[], form: RegExp, what: string): string[] {
  const items = lists
    .join()
    .toLowerCase()
    .split(",")
    .map((item) => item.trim());
  const odd = items.find((item) => !form.test(item));
  if (odd !== undefined) throw new WarcError("invalid-argument", `${quote(odd)} is not ${what}`);
  return items;
}

export function statusTest(lists: (string | number)[]): (status: number) => boolean {
  const wanted = new Set(itemsOf(lists, /^[1-9](\d\d|\dx|xx)$/, "a status such as 200 or 2xx"));
  return (status) =>
    [`${status}`, `${Math.floor(status / 10)}x`, `${Math.floor(status / 100)}xx`].some((one) => wanted.has(one));
}

/** No MIME type is longer, and a limit keeps patterns quick. */
const LONGEST_TYPE = 255;

export function mimeTest(lists: string[]): (type: string) => boolean {
  const globs = itemsOf(lists, /^[\w.+*-]+\/[\w.+*-]+$/, "a MIME type such as text/html or image/*");
  const pattern = new RegExp(`^(${globs.join("|").replace(/[.+]/g, "\\$&").replace(/\*+/g, ".*")})$`, "i");
  return (type) => type.length <= LONGEST_TYPE && pattern.test(type);
}
