import { parseUrl } from "./normalize.ts";

/**
 * The keys under which warcio.js files a URL, and so Browsertrix, ArchiveWeb.page and Scoop. It keeps a last slash and
 * percent-escapes, and its older versions encode the query anew. Other schemes stand for themselves.
 */
export function warcioKeys(url: string): string[] {
  const parsed = /^https?:/.test(url) ? parseUrl(url.replace(/^(https?:\/\/)www\d*\./, "$1").toLowerCase()) : undefined;
  if (!parsed) return [url];
  const { hostname, port, pathname, search, searchParams } = parsed;
  const path = `${hostname.split(".").reverse()}${port && `:${port}`})${pathname}`;
  if (!search) return [path];
  const sorted = search.slice(1).split("&").sort().join("&");
  searchParams.sort();
  return [`${path}?${sorted}`, `${path}?${searchParams}`];
}
