import type { Values } from "./command.ts";

export const RULE_FLAGS = {
  "unique-urls": { help: "drop a URL seen before, whatever its fragment, parameter order and tracking" },
  "similar-urls": { value: "N", help: "at most N URLs that differ only in numbers, IDs, dates and query values" },
  "drop-static": { help: "drop styles, scripts, images, fonts, media, documents and downloads, by suffix" },
  "static-suffixes": { value: "LIST", help: 'drop these suffixes instead; "+csv,-pdf" changes the usual list' },
  include: {
    value: "PATTERN",
    multiple: true,
    help: 'only this host, /directory, pattern with *, or "re:REGEX"; repeatable',
  },
  exclude: { value: "PATTERN", multiple: true, help: "drop what matches; repeatable" },
  keep: { value: "PATTERN", multiple: true, help: "keep what matches, whatever the other rules say; repeatable" },
  status: { value: "LIST", multiple: true, help: "only these statuses, such as 2xx,403" },
  mime: { value: "LIST", multiple: true, help: "only these MIME types, such as text/html,image/*" },
  type: {
    value: "LIST",
    multiple: true,
    help: "only captures of these types, such as response,revisit; request alone gives only requests",
  },
  size: { value: "MIN..MAX", help: "only bodies of this size as stored, such as 1kB..5MB or ..5MB" },
  from: { value: "TIME", help: "only captures from this time on" },
  to: { value: "TIME", help: "only captures up to this time; 2024 reaches to the end of that year" },
  "block-text": { value: "TEXT", multiple: true, help: 'drop pages that say this, or match "re:REGEX"; repeatable' },
  "max-repeats": { value: "N", help: "at most N near-identical pages for each host" },
  report: { help: "print each drop: its URL, rule and reason" },
  "dry-run": { help: "print each drop, and write nothing" },
} as const;

const { report: _, "dry-run": __, ...rules } = RULE_FLAGS;
/** The rules alone, for commands that read only the captures which pass them. */
export const SELECTION_FLAGS = rules;

/** The rules among a command's flags, or undefined if there is none. */
export function rulesIn(values: Values<typeof SELECTION_FLAGS>): Values<typeof SELECTION_FLAGS> | undefined {
  const given = Object.entries(values).filter(([name]) => name in SELECTION_FLAGS);
  return given.length ? Object.fromEntries(given) : undefined;
}

/** Whether the rules count what they have seen, so that one thread must see it all. */
export const countsCaptures = (values: Values<typeof SELECTION_FLAGS>) =>
  Boolean(values["unique-urls"] || values["similar-urls"] || values["max-repeats"] || values["block-text"]);
