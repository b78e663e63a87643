import { parseArgs } from "node:util";
import { WarcError } from "../io/errors.ts";

/** A mistake in the command line: exit code 2. */
export class UsageError extends Error {}

export interface Flag {
  /** What the value is called in the help. A flag without one takes no value. */
  value?: string;
  short?: string;
  /** Another spelling, which may have one dash and several letters, as some Python tools' flags do. */
  alias?: string;
  multiple?: true;
  help: string;
}

export type Values<Flags> = {
  [Name in keyof Flags]?: Flags[Name] extends { multiple: true }
    ? string[]
    : Flags[Name] extends { value: string }
      ? string
      : boolean;
};

export interface Command<Flags = Record<string, Flag>> {
  /** The operands, one line for each form. */
  usage: string[];
  about: string;
  flags: Flags;
  examples: string[];
  /** Gives the exit code. */
  run(operands: string[], values: Values<Flags>): Promise<number>;
}

export function defineCommand<const Flags extends Record<string, Flag>>(command: Command<Flags>): Command {
  return command as Command;
}

export function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([name]) => name.length));
  return rows.map(([name, text]) => `  ${name.padEnd(width)}  ${text}\n`).join("");
}

export function helpFor(name: string, { usage, about, flags, examples }: Command): string {
  const rows = Object.entries({ ...flags, help: { short: "h", help: "show this help" } as Flag }).map(
    ([long, { short, alias, value, help }]): [string, string] => [
      `${short ? `-${short},` : alias ? `${alias},` : "   "} --${long}${value ? ` ${value}` : ""}`,
      help,
    ],
  );
  const forms = (lines: string[]) => lines.map((line) => `  warc-streams ${name} ${line}\n`).join("");
  return `Usage:\n${forms(usage)}\n${about}\n\nOptions:\n${columns(rows)}\nExamples:\n${forms(examples)}`;
}

export function parseCommandLine({ flags }: Command, given: string[]) {
  const end = given.includes("--") ? given.indexOf("--") : given.length;
  const aliases = new Map(Object.entries(flags).map(([name, { alias }]) => [alias, `--${name}`]));
  const args = given.map((arg, at) => (at < end && aliases.get(arg)) || arg);
  const options = Object.fromEntries(
    Object.entries(flags).map(([name, { value, short, multiple = false }]) => [
      name,
      { type: value ? ("string" as const) : ("boolean" as const), multiple, ...(short && { short }) },
    ]),
  );
  try {
    return parseArgs({ args, allowPositionals: true, options: { ...options, help: { type: "boolean", short: "h" } } });
  } catch (error) {
    throw new UsageError((error as Error).message.split(/\.\s+To specify|\n/)[0]);
  }
}

/** A flag's value as a whole number. */
export function wholeNumber(flag: string, text: string | undefined, least = 0): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new UsageError(`${flag} takes a whole number of ${least} or more, not "${text}"`);
}

export function required<Value>(value: Value | undefined, what: string): Value {
  if (value === undefined) throw new UsageError(`${what} is missing`);
  return value;
}

/** Throws the error, as a mistake in the command line if it is about an option. */
export function asUsageError(error: unknown): never {
  throw error instanceof WarcError && error.code.startsWith("invalid-") ? new UsageError(error.message) : error;
}

export function parsePort(text: string | undefined): number {
  const port = wholeNumber("--port", text) ?? 0;
  if (port > 65535) throw new UsageError(`--port takes a number up to 65535, not ${port}`);
  return port;
}
