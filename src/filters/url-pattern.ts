import { joinParts, nameOf, partsOf, readable, type UrlParts } from "../captures/urls/normalize.ts";

const YEAR = "(?:19|20)\\d\\d";
const DAY = "(?:3[01]|[12]\\d|0?[1-9])";
export const MONTH_NAME =
  "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const MONTH = `(?:1[0-2]|0?[1-9]|${MONTH_NAME})`;

const separated = (...parts: string[]) => ["-", "/", "\\.", "_"].map((mark) => parts.join(mark)).join("|");
const DATES = [
  separated(YEAR, MONTH, DAY),
  separated(`(?:${DAY}|(?<![a-z])${MONTH_NAME})`, `(?:${DAY}|${MONTH_NAME})`, `(?:${YEAR}|\\d\\d)`),
  separated("\\d\\d", MONTH, DAY),
  separated(YEAR, `${MONTH_NAME}(?![a-z])`),
  separated(`(?<![a-z])${MONTH_NAME}`, YEAR),
  `${YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\\d|3[01])(?:\\d{6})?`,
];

/** In order of precedence. Those without a placeholder hold digits that are no number. */
const KINDS: [source: string, placeholder?: string][] = [
  ["%[\\da-f]{2}|\\.(?:[a-z]{1,4}\\d[a-z]?|7z|3gp)$"],
  ["[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}", "{uuid}"],
  ["(?<![\\da-z])(?:[\\da-f]{32,}|(?=\\d*[a-f])(?=[a-f]*\\d)[\\da-f]{7,})(?![\\da-z])", "{hash}"],
  [`(?:${DATES.join("|")})(?!\\d)`, "{date}"],
  ["1\\d{9}(?:\\d{3})?(?!\\d)", "{time}"],
  ["\\d+", "{n}"],
];
const VARIABLE = new RegExp(KINDS.map(([source]) => `(${source})`).join("|"), "gi");

function generalize(text: string): string {
  const firstDigit = text.search(/\d/);
  if (firstDigit < 0) return text;
  let pattern = "";
  let done = 0;
  // Only a month's name can start in the segment before the first digit's.
  const before = text.lastIndexOf("/", firstDigit);
  VARIABLE.lastIndex = Math.max(before - "september".length, 0);
  for (let match = VARIABLE.exec(text); match; match = VARIABLE.exec(text)) {
    pattern += text.slice(done, match.index) + (KINDS[match.indexOf(match[0], 1) - 1][1] ?? match[0]);
    done = VARIABLE.lastIndex;
  }
  return pattern + text.slice(done);
}

export function patternOf({ site, path, parameters }: UrlParts): string {
  const names = parameters.map((parameter) => generalize(readable(nameOf(parameter))));
  return joinParts({
    site,
    path: generalize(readable(path)),
    parameters: names.length > 1 ? [...new Set(names)].sort() : names,
  });
}

/**
 * What similar URLs have in common, such as `https://example.com/blog/{date}/post-{n}?page&sort`. The placeholders are
 * `{n}`, `{uuid}`, `{hash}`, `{time}` and `{date}`.
 */
export function urlPattern(url: string | URL): string {
  return patternOf(partsOf(`${url}`));
}
