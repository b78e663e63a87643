import { quote, WarcError } from "../errors.ts";

/** The steps of a relative path from an index or a list, which must not lead out of the folder that it is relative to. */
export function stepsOf(path: string): string[] {
  const steps = path.split(/[\\/]/).filter((step) => step !== "" && step !== ".");
  if (!steps.length || steps.includes("..") || path.includes("://"))
    throw new WarcError("invalid-argument", `${quote(path)} is not a path under the base`);
  return steps;
}

/** The URL of a file under a base. The base's query, which may be a signature, goes with it. */
export function urlUnder(base: URL, path: string): URL {
  const url = new URL(base);
  const folder = url.pathname.replace(/\/?$/, "/");
  const prefix = url.origin + folder;
  if (path.startsWith(prefix) && URL.canParse(path) && new URL(path).href.startsWith(prefix)) return new URL(path);
  url.pathname = folder + stepsOf(path).map(encodeURIComponent).join("/");
  return url;
}

export const isWebAddress = (text: string) => /^https?:\/\//i.test(text);
