import { quote, WarcError } from "../../io/errors.ts";
import { fromByteString, toByteString, utf8 } from "../../platform/bytes.ts";
import { PLAIN_HOST } from "./sent-url.ts";

// Every step works on strings with one character for each UTF-8 byte.

/** URLs whose key needs no step but lower-casing, reversing the host and sorting the query. */
const SIMPLE = new RegExp(
  String.raw`^https?://(${PLAIN_HOST})(:[1-9]\d{3}|:[1-5]\d{4})?((?:/[\w~:@,;=+-][\w~:@,;=+.-]*)*/?)(?:\?([\w~:@,;=+.&/-]*))?$`,
);

const PARTS = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?/i;
const SESSION_PARAMETERS = [
  /^(.*)jsessionid=[\da-z]{32}(?:&(.*))?$/is,
  /^(.*)phpsessid=[\da-z]{32}(?:&(.*))?$/is,
  /^(.*)sid=[\da-z]{32}(?:&(.*))?$/is,
  /^(.*)aspsessionid[a-z]{8}=[a-z]{24}(?:&(.*))?$/is,
  /^(.*)cfid=[^&]+&cftoken=[^&]+(?:&(.*))?$/is,
];
const SESSION_SEGMENTS = [
  /^(.*\/)\((?:[a-z]\([\da-z]{24}\))+\)\/([^?]+\.aspx.*)$/is,
  /^(.*\/)\([\da-z]{24}\)\/([^?]+\.aspx.*)$/is,
];

/** Percent-decodes until nothing changes, in one pass: each decoded byte may complete an escape before it. */
function decode(text: string): string {
  if (!text.includes("%")) return text;
  const out: string[] = [];
  for (const character of text) {
    out.push(character);
    while (out.at(-3) === "%" && /^[\da-f]{2}$/i.test(`${out.at(-2)}${out.at(-1)}`)) {
      out.push(String.fromCharCode(Number.parseInt(out.splice(-3).slice(1).join(""), 16)));
    }
  }
  return out.join("");
}

function escapeBytes(text: string): string {
  return text.replace(/[^!-~]|[#%]/g, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

function parsedHost(host: string): string | undefined {
  return URL.canParse(`http://${host}/`) ? new URL(`http://${host}/`).hostname : undefined;
}

function canonicalHost(given: string): string {
  let host = decode(given);
  if (/[^\0-~]/.test(host) && !/[\s/?#@:\\]/.test(host.replace(/[^\0-~]/g, ""))) {
    // `URL` follows IDNA 2008. These are the characters that IDNA 2003 treats otherwise.
    const text = new TextDecoder().decode(fromByteString(host)).toLowerCase();
    host =
      parsedHost(
        text
          .replaceAll("ß", "ss")
          .replaceAll("ς", "σ")
          .replace(/\u200c|\u200d/g, ""),
      ) ?? host;
  }
  host = host.replaceAll("..", ".").replace(/^\.+|(?<!\.)\.+$/g, "");
  if (/^\d+$/.test(host)) host = parsedHost(`${BigInt(host) & 0xffffffffn}`) ?? host;
  else if (/^\d+(\.\d+){1,3}$/.test(host)) host = parsedHost(host) ?? host;
  return escapeBytes(host);
}

function resolveDots(path: string): string {
  const kept: string[] = [];
  for (const segment of path.split("/").slice(1)) {
    if (segment === ".." && kept.length) kept.pop();
    else if (segment !== ".") kept.push(segment);
  }
  return `/${kept.join("/")}`.replace(/\/{2,}/g, "/");
}

function withoutMatches(text: string, patterns: RegExp[]): string {
  return patterns.reduce((rest, pattern) => rest.replace(pattern, "$1$2"), text);
}

function sortQuery(query: string): string {
  if (!query.includes("&")) return query;
  // NUL sorts before every character that can be here, so that names compare before values.
  const items = query.split("&").map((item) => item.replace("=", "\0"));
  return items.sort().join("&").replaceAll("\0", "=");
}

function join(host: string, port: string, path: string, query: string): string {
  const labels = host.replace(/^www\d*\./, "").split(".");
  const trimmed = path.length > 1 && path.endsWith("/") ? path.slice(0, -1) : path;
  return `${labels.reverse().join(",")}${port})${trimmed || "/"}${query && `?${sortQuery(query)}`}`;
}

/**
 * The key under which indexes file a URL, as pywb computes it: `https://www.Example.com/a?b=2&a=1` gives
 * `com,example)/a?a=1&b=2`. It folds case, scheme and `www`. A URL with a bad port is a `WarcError`.
 *
 * ```ts
 * surt("https://example.com/Blog/"); // "com,example)/blog"
 * ```
 */
export function surt(url: string | URL): string {
  const given = `${url}`;
  const simple = SIMPLE.exec(given.toLowerCase());
  if (simple && !/id[a-z]{0,8}=/.test(simple[4] ?? ""))
    return join(simple[1], simple[2] ?? "", simple[3], simple[4] ?? "");
  if (!given) return "-";
  if (given.startsWith("filedesc")) return given;

  let text = toByteString(utf8(given)).replace(/^[\t-\r ]+|(?<![\t-\r ])[\t-\r ]+$|[\t\r\n]/g, "");
  if (!/^[a-z][a-z\d+.-]*:/i.test(text)) text = `http://${text}`;
  text = text.replace(/^(https?:\/\/)+/, "$1").replace(/^(https?:)\/*(?=[^/])/i, "$1//");
  const [, scheme, authority = "", rawPath, rawQuery = ""] = PARTS.exec(text) as RegExpExecArray;
  const [, bracketed, named, port = ""] = /^(?:.*@)?(?:\[([^\]]*)\]|([^:]*)):?(.*)$/s.exec(
    authority,
  ) as RegExpExecArray;
  if (port && !(/^\d+$/.test(port) && Number(port) < 65536))
    throw new WarcError("invalid-argument", `${quote(given)} has a bad port`);

  const host = canonicalHost(bracketed ?? named).toLowerCase();
  const path = withoutMatches(
    escapeBytes(host ? resolveDots(decode(rawPath)) : decode(rawPath)).toLowerCase(),
    SESSION_SEGMENTS,
  );
  const query = withoutMatches(escapeBytes(decode(rawQuery)), SESSION_PARAMETERS).toLowerCase();
  if (!host) return `${scheme}:${path.replace(/(?<=.)\/$/, "")}${query && `?${sortQuery(query)}`}`;
  const usualPort = { http: 80, https: 443 }[scheme.toLowerCase()];
  return join(host, Number(port) && Number(port) !== usualPort ? `:${Number(port)}` : "", path, query);
}

/** Text with nothing in it that would break an index line into columns or lines. */
export function escapeColumn(text: string): string {
  return text.replace(/[\0- \x7f-\x9f\u2028\u2029]/g, encodeURIComponent);
}

/** As `surt`, but a URL that has no key stands for itself, as in other indexers. */
export function keyOf(url: string): string {
  try {
    const key = surt(url);
    return key.startsWith("filedesc") ? escapeColumn(key) : key;
  } catch {
    return escapeColumn(url);
  }
}
