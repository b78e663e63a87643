import { clearTimeout, setTimeout } from "node:timers";
import type { SingleBar } from "cli-progress";
import { messageOf } from "../io/errors.ts";

const UNITS = ["byte", "kB", "MB", "GB", "TB", "PB"];
/** Work that ends sooner shows no bar. */
const PROGRESS_DELAY = 400;

const SYSTEM_ERRORS: Record<string, string> = {
  ENOENT: "no such file or directory",
  EACCES: "permission denied",
  EISDIR: "it is a directory",
  ENOTDIR: "a part of the path is not a directory",
  EEXIST: "it exists already; --force replaces it",
  ENOSPC: "the disk is full",
  EADDRINUSE: "the port is in use",
  EROFS: "the file system is read-only",
};

/** Text from an archive, with nothing in it that a terminal would act on. */
export function printable(text: string): string {
  return text.replace(
    /[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** One line of JSON that is as safe on a terminal. */
export function jsonLine(value: unknown): string {
  return `${printable(JSON.stringify(value))}\n`;
}

export function formatBytes(count: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), UNITS.length - 1);
  return power ? `${(count / 1000 ** power).toFixed(1)} ${UNITS[power]}` : `${count} B`;
}

export function explain(error: unknown): string {
  const { code = "", path } = Object(error) as NodeJS.ErrnoException;
  if (!Object.hasOwn(SYSTEM_ERRORS, code)) return messageOf(error);
  return path ? `${path}: ${SYSTEM_ERRORS[code]}` : SYSTEM_ERRORS[code];
}

let bar: SingleBar | undefined;
let hasStatusLine = false;

/** Makes room for a line of text. The bar comes back with its next update. */
export function clearProgress(): void {
  if (bar || hasStatusLine) process.stderr.write("\r\x1b[K");
}

export function say(message: string): void {
  clearProgress();
  process.stderr.write(`${printable(message)}\n`);
}

export function complain(error: unknown, about?: string): void {
  const text = explain(error);
  say(`warc-streams: ${about && !text.startsWith(about) ? `${about}: ` : ""}${text}`);
}

export interface Progress {
  /** Undefined when there is no terminal to show it on. */
  advance?: (count: number) => void;
  stop(): void;
}

/** A bar on stderr, if that is a terminal and the work takes a while. */
export function startProgress(total: number | undefined, format = formatBytes): Progress {
  if (!process.stderr.isTTY) return { stop() {} };
  let done = 0;
  let stopped = false;
  const timer = setTimeout(async () => {
    const { SingleBar, Presets } = (await import("cli-progress")).default;
    if (stopped) return;
    const layout = total
      ? "{bar} {percentage}%  {value} of {total}  {eta_formatted} left"
      : "{value}  {duration_formatted}";
    const formatValue = (value: number, _: unknown, type: string) =>
      type === "value" || type === "total" ? format(value) : `${value}`;
    bar = new SingleBar(
      {
        format: layout,
        formatValue,
        barsize: 30,
        clearOnComplete: true,
        forceRedraw: true,
        linewrap: true,
        etaBuffer: 200,
      },
      Presets.shades_classic,
    );
    bar.start(total || Number.MAX_SAFE_INTEGER, done);
  }, PROGRESS_DELAY).unref();
  return {
    advance(count) {
      done += count;
      bar?.update(done);
    },
    stop() {
      stopped = true;
      clearTimeout(timer);
      bar?.stop();
      bar = undefined;
    },
  };
}

/** A line on stderr that is rewritten as the work goes on, if that is a terminal. */
export function startStatusLine(): { show(text: string): void; stop(): void } {
  let latest = "";
  const draw = () => {
    hasStatusLine = latest !== "";
    if (latest) process.stderr.write(`\r${latest}\x1b[K`);
  };
  const timer = process.stderr.isTTY ? setInterval(draw, PROGRESS_DELAY / 2).unref() : undefined;
  return {
    show: (text) => {
      latest = text;
    },
    stop() {
      clearInterval(timer);
      clearProgress();
      hasStatusLine = false;
    },
  };
}

/** Calls `stop` at Ctrl-C, at `kill`, and when the terminal closes, until the function returned is called. */
export function onStopSignal(stop: (signal: NodeJS.Signals) => void): () => void {
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  for (const signal of signals) process.on(signal, stop);
  return () => {
    for (const signal of signals) process.off(signal, stop);
  };
}

export const noArchives = (directory: string) =>
  new Error(`${directory}: there is no WARC, ARC or WACZ file in this directory`);
