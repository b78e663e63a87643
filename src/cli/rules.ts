import { notReadMessage } from "../content/reading.ts";
import * as filters from "../filters/index.ts";
import { partTypesIn } from "../filters/response-rules.ts";
import { WarcError } from "../io/errors.ts";
import { UsageError, type Values, wholeNumber } from "./command.ts";
import type { RULE_FLAGS } from "./rule-flags.ts";
import { printable, say } from "./terminal.ts";
import { checkTime, parseSize } from "./units.ts";

export type RuleValues = Values<typeof RULE_FLAGS>;

function suffixesFrom(list: string): string[] {
  const items = list.toLowerCase().split(/ *, */);
  const marked = (sign: string) => items.filter((item) => item[0] === sign).map((item) => item.replace(/^.\.?/, ""));
  const plain = items.filter((item) => !/^[+-]/.test(item));
  const removed = marked("-");
  return [...(plain.length ? plain : filters.STATIC_SUFFIXES), ...marked("+")].filter((one) => !removed.includes(one));
}

function sizesFrom(range: string): filters.SizeRange {
  const bounds = range.split("..");
  if (bounds.length !== 2 || range === "..")
    throw new UsageError(`--size takes MIN..MAX, such as 1kB..5MB or ..5MB, not "${range}"`);
  const [min, max] = bounds.map((bound) => parseSize("--size", bound || undefined));
  return { min, max };
}

/** The rules that the flags ask for, the quickest first. */
function rulesFrom(values: RuleValues): filters.Rule[] {
  const rules: filters.Rule[] = [];
  function add<Name extends keyof RuleValues>(
    name: Name,
    make: (value: NonNullable<RuleValues[Name]>) => filters.Rule,
  ) {
    const value = values[name];
    try {
      if (value !== undefined && value !== false) rules.push(make(value));
    } catch (error) {
      throw error instanceof WarcError ? new UsageError(`--${name}: ${error.message}`) : error;
    }
  }
  const from = checkTime("--from", values.from);
  const to = checkTime("--to", values.to);
  add("keep", (patterns) => filters.alwaysKeep(...patterns));
  add("include", (patterns) => filters.include(...patterns));
  add("exclude", (patterns) => filters.exclude(...patterns));
  add("static-suffixes", (list) => filters.dropStatic(suffixesFrom(list)));
  if (values["static-suffixes"] === undefined) add("drop-static", () => filters.dropStatic());
  add("type", (lists) => filters.byType(...lists));
  add("status", (lists) => filters.byStatus(...lists));
  add("mime", (lists) => filters.byMime(...lists));
  add("size", (range) => filters.bySize(sizesFrom(range)));
  add(to === undefined ? "from" : "to", () => filters.byDate({ from, to }));
  add("unique-urls", () => filters.uniqueUrls());
  add("similar-urls", (text) => filters.similarUrls(wholeNumber("--similar-urls", text, 1) as number));
  add("block-text", (keywords) => filters.blockText(...keywords));
  add("max-repeats", (text) => filters.maxRepeats(wholeNumber("--max-repeats", text, 1) as number));
  return rules;
}

/** One filter for a whole run. With no rule flags, it passes everything. */
export function filterFrom(values: RuleValues): filters.Filter {
  return new filters.Filter(rulesFrom(values), {
    onUnreadable: (error, record) => say(`warc-streams: ${notReadMessage(error, record, "checked")}`),
  });
}

/** `URL: RULE: REASON`, safe for a terminal and without a line feed. */
export function dropLine({ url, rule, reason }: filters.Drop): string {
  return printable(`${url}: ${rule}: ${reason}`);
}

/** Which records of a kept capture are wanted: all, unless `--type` names only such parts as requests. */
export function recordTest({ type: lists }: RuleValues): (record: { type: string }) => boolean {
  const parts = lists && partTypesIn(lists);
  return ({ type }) => !parts || type === "warcinfo" || parts.includes(type);
}
