import { joinParts } from "../captures/urls/normalize.ts";
import { quote } from "../io/errors.ts";
import { HashCounts, hash64 } from "./hashes.ts";
import { type Pattern, patternFinder } from "./match.ts";
import { checkCount, invalid, type Rule } from "./rule.ts";
import { memoryStore, type SeenStore } from "./seen.ts";
import { patternOf } from "./url-pattern.ts";

const withMethod = (method: string, text: string) => (method === "GET" ? text : `${method} ${text}`);

/**
 * Drops a request that was seen before, by its method, body and `normalizeUrl`. A stored redirect, error or truncated
 * answer does not stand in for the page, so a good capture after it is kept too.
 */
export function uniqueUrls(store: SeenStore = memoryStore()): Rule {
  return {
    name: "unique-urls",
    checkUrl({ method, parts, variant, isUnanswered }) {
      const url = withMethod(method, joinParts(parts));
      const page = url + variant;
      const key = isUnanswered ? `${page} unanswered` : page;
      const verdict = (seen: boolean) => (seen ? `seen before as ${url}` : () => store.add(key));
      const seen = store.has(page);
      if (typeof seen === "boolean" && !isUnanswered) return verdict(seen);
      return (async () => verdict((await seen) || (isUnanswered && (await store.has(key)))))();
    },
  };
}

/** Keeps at most `limit` URLs for each method and `urlPattern`. */
export function similarUrls(limit: number): Rule {
  checkCount("the limit", limit);
  const counts = new HashCounts();
  return {
    name: "similar-urls",
    checkUrl({ method, parts }) {
      const pattern = withMethod(method, patternOf(parts));
      const hash = hash64(pattern);
      return counts.get(hash) >= limit ? `more than ${limit} like ${pattern}` : () => counts.increase(hash);
    },
  };
}

/** What `dropStatic` drops by default: styles, scripts, images, fonts, media, documents and downloads. */
export const STATIC_SUFFIXES: readonly string[] = `
  css js mjs map wasm
  apng avif bmp gif heic ico jpeg jpg png psd svg tif tiff webp
  eot otf ttf woff woff2
  aac avi flac flv m4a m4v mkv mov mp3 mp4 mpeg mpg oga ogg ogv opus swf wav webm wma wmv
  doc docx epub odp ods odt pdf ppt pptx xls xlsx
  7z apk bz2 deb dmg exe gz iso jar msi rar rpm tar tgz xz zip zst`
  .trim()
  .split(/\s+/);

/** Drops URLs whose path ends in one of the suffixes, whatever its case and the query. */
export function dropStatic(suffixes: readonly string[] = STATIC_SUFFIXES): Rule {
  const endings = suffixes.map((suffix) => {
    if (!/^\.?\w[\w.-]*$/.test(suffix)) throw invalid(`${quote(suffix)} is not a suffix such as "png"`);
    return suffix.toLowerCase().replace(/^\.?/, ".");
  });
  return {
    name: "drop-static",
    checkUrl({ parts: { path } }) {
      const [name] = path
        .slice(path.lastIndexOf("/") + 1)
        .toLowerCase()
        .split(";", 1);
      const ending = endings.find((one) => name.endsWith(one));
      return ending && `a ${ending} file`;
    },
  };
}

/** Drops URLs that match none of the patterns. */
export function include(...patterns: Pattern[]): Rule {
  if (!patterns.length) throw invalid("include needs at least one pattern");
  const find = patternFinder(patterns);
  return {
    name: "include",
    checkUrl: (target) => (find(target) ? undefined : `matches none of ${patterns.join(" ")}`),
  };
}

/** Drops URLs that match any of the patterns. */
export function exclude(...patterns: Pattern[]): Rule {
  const find = patternFinder(patterns);
  return {
    name: "exclude",
    checkUrl(target) {
      const pattern = find(target);
      return pattern && `matches ${pattern}`;
    },
  };
}

/** Keeps URLs that match any of the patterns, whatever the other rules say. They count towards no limit. */
export function alwaysKeep(...patterns: Pattern[]): Rule {
  const find = patternFinder(patterns);
  return { name: "keep", keeps: (target) => find(target) !== undefined };
}
