import { existsSync } from "node:fs";
import { isAbsolute, join, sep } from "node:path";
import { isWebAddress, urlUnder } from "../io/sources/under-base.ts";
import { ARCHIVE } from "../node/files/archive-paths.ts";
import type { Values } from "./command.ts";
import { UsageError } from "./command.ts";
import { listLines, sayTitle, unquoted } from "./list-file.ts";

export const INPUT_FLAGS = {
  input: {
    short: "i",
    value: "LIST",
    multiple: true,
    help: "a file with one more input a line, such as warc.paths.gz",
  },
  base: { value: "URL_OR_DIR", help: "what the paths of the inputs are relative to" },
} as const;

/** The path or URL of an input. */
function located(name: string, base: string | undefined): string {
  if (base === undefined || name === "-" || isWebAddress(name)) return name;
  if (isWebAddress(base)) return urlUnder(new URL(base), name).href;
  return isAbsolute(name) ? name : join(base, name);
}

/** The inputs that the operands and the lists name. */
export async function inputNames(
  operands: string[],
  { input: lists = [], base }: Values<typeof INPUT_FLAGS>,
): Promise<string[]> {
  if (base?.includes("://") && !(isWebAddress(base) && URL.canParse(base)))
    throw new UsageError("--base takes an http(s) URL or a directory");
  const names = operands.map((name) => located(name, base));
  for (const list of lists) {
    const before = names.length;
    for await (const line of listLines(list)) {
      const text = unquoted(line.text);
      if (/^(WARC\/\d|filedesc:)/.test(text))
        throw new UsageError(`${list} is an archive, not a list; name it without -i`);
      const isPath =
        ARCHIVE.test(text) || isWebAddress(text) || /^\S*\/\S*$/.test(text) || existsSync(join(base ?? ".", text));
      if (!isPath && names.length === before) sayTitle(line);
      else names.push(located(text, base));
    }
    if (names.length === before) throw new UsageError(`${list} has no input in it`);
  }
  return names;
}

/** For each path, as little of its end as tells it from the others. */
export function shortestNames(paths: string[]): string[] {
  const endings = paths.map((path) => path.split(sep).map((_, at, steps) => steps.slice(-1 - at).join("/")));
  const counts = new Map<string, number>();
  for (const ending of endings.flat()) counts.set(ending, (counts.get(ending) ?? 0) + 1);
  return endings.map((own, at) => own.find((ending) => counts.get(ending) === 1) ?? paths[at]);
}
