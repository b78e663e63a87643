const TRACKING =
  /^(?:utm_\w+|[gd]clid|gclsrc|[gw]braid|gad_source|srsltid|fbclid|msclkid|yclid|twclid|ttclid|igshid|li_fat_id|mc_[ce]id|mkt_tok|_ga|_gl|_hsenc|_hsmi|__hs(?:tc|sc|fp)|_openstat|(?:pk|mtm)_(?:campaign|source|medium))(?:=|$)/i;
const SESSION = /^(?:jsessionid|phpsessid|aspsessionid[a-z]*|asp\.net_sessionid|cfid|cftoken|oscsid|zenid)=/i;
/** These names also number stories and conference talks, so the value must look like a token. */
const LIKELY_SESSION = /^(?:sid=[\da-f]{32}|sess(?:ion)?[_-]?id=(?:(?=\d*[a-z])(?=[a-z]*\d)[\da-z]{6,}|\w{24,}))$/i;
const SESSION_IN_PATH = /;jsessionid=[^/;]*|\/\(S\([\da-z]{24}\)\)(?=\/)/gi;

/** A URL in the parts that tell one page from another. */
export interface UrlParts {
  /** The scheme, host and port. For text that is not a URL with a host, all of that text. */
  site: string;
  path: string;
  /** Each as `name=value`, in the order of their names. */
  parameters: string[];
}

export function parseUrl(url: string, base?: string): URL | undefined {
  try {
    return new URL(url, base);
  } catch {
    return undefined;
  }
}

export function nameOf(parameter: string): string {
  const end = parameter.indexOf("=");
  return end < 0 ? parameter : parameter.slice(0, end);
}

/** Only escapes that mean nothing are undone: `%2F` is not a slash. */
function tidyEscapes(text: string): string {
  if (!text.includes("%")) return text;
  return text.replace(/%[\da-f]{2}/gi, (escaped) => {
    const character = unescape(escaped);
    return /[\w.~-]/.test(character) ? character : escaped.toUpperCase();
  });
}

function matters(parameter: string): boolean {
  return parameter !== "" && !TRACKING.test(parameter) && !SESSION.test(parameter) && !LIKELY_SESSION.test(parameter);
}

/** Repeats of a name keep their order, which can be a list's. */
function byName(first: string, second: string): number {
  const [a, b] = [nameOf(first), nameOf(second)];
  return a < b ? -1 : Number(a > b);
}

export function partsOf(url: string, parsed = parseUrl(url)): UrlParts {
  if (!parsed?.host) return { site: url.split("#", 1)[0], path: "", parameters: [] };
  const { protocol, host, pathname, search } = parsed;
  const path = tidyEscapes(pathname);
  return {
    site: `${protocol}//${host}`,
    path: path.includes(";") || path.includes("(") ? path.replace(SESSION_IN_PATH, "") : path,
    parameters: search ? tidyEscapes(search.slice(1)).split("&").filter(matters).sort(byName) : [],
  };
}

export function joinParts({ site, path, parameters }: UrlParts): string {
  return parameters.length ? `${site}${path}?${parameters.join("&")}` : site + path;
}

/**
 * The URL without its fragment, user name, and tracking and session parameters, and with the other parameters in order.
 * The case of the path, a last slash, `www` and the scheme can each name another page, and stay.
 *
 * ```ts
 * normalizeUrl("https://example.com/?b=2&utm_source=x&a=1#top"); // "https://example.com/?a=1&b=2"
 * ```
 */
export function normalizeUrl(url: string | URL): string {
  return joinParts(partsOf(`${url}`));
}

/** The text with its escapes undone, if they are UTF-8. */
export function readable(text: string, decode = decodeURI): string {
  try {
    return text.includes("%") ? decode(text) : text;
  } catch {
    return text;
  }
}
