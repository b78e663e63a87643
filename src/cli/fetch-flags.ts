import { readFileSync } from "node:fs";
import type { Compression } from "../codec/members/piece.ts";
import type { ArchiveOptions, ArchiveWriter, Fidelity } from "../node/archive/archive-writer.ts";
import { toByteString, utf8 } from "../platform/bytes.ts";
import { UsageError, type Values, wholeNumber } from "./command.ts";
import { formatBytes, say } from "./terminal.ts";
import { parseDuration, parseSize } from "./units.ts";

export const ARCHIVE_FLAGS = {
  "user-agent": { short: "A", value: "TEXT", help: "default: the program's name and version" },
  proxy: { value: "URL", help: "an HTTP proxy; default: HTTP_PROXY, HTTPS_PROXY and NO_PROXY" },
  ca: { value: "FILE", help: "trust these certificates, in place of the usual ones" },
  timeout: { value: "DURATION", help: "the longest that a server may stay silent; default: 60s" },
  "max-time": { value: "DURATION", help: "the longest for one URL; default: 30m" },
  "max-body-size": { value: "SIZE", help: "truncate a longer body; default: 4GiB" },
  fidelity: { value: "LEVEL", help: "encoded (the default), wire or decoded" },
  "keep-credentials": { help: "store passwords, keys, tokens and cookies as they were" },
  redact: { value: "NAME", multiple: true, help: "another header, cookie, parameter or field that holds a secret" },
  dedupe: { help: "store a repeated payload as a revisit" },
  "rotate-size": { value: "SIZE", help: "start a new file at this size; default: 1GB" },
  "rotate-age": { value: "DURATION", help: "start a new file after this time" },
  prefix: { value: "NAME", help: 'the start of each file\'s name; default: "crawl"' },
  compression: { value: "KIND", help: "gzip (the default), zstd or none" },
  level: { value: "N", help: "0 to 9 for gzip, 1 to 19 for zstd" },
  operator: { value: "NAME", help: "who runs the crawl, for the warcinfo record" },
  info: { value: "NAME=VALUE", multiple: true, help: "another warcinfo field" },
} as const;

function pairs(flag: string, texts: string[] = [], separator: string): [string, string][] {
  return texts.map((text) => {
    const at = text.indexOf(separator);
    // The value is not shown, since it may be a secret.
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(text.slice(0, Math.max(at, 0)).trim()) || /[\r\n\0]/.test(text)) {
      throw new UsageError(`${flag} takes a name, "${separator}" and a value, on one line`);
    }
    return [text.slice(0, at).trim(), text.slice(at + 1).trim()];
  });
}

export function parseHeaders(texts: string[] | undefined): Headers {
  return new Headers(
    pairs("--header", texts, ":").map(([name, value]): [string, string] => [name, toByteString(utf8(value))]),
  );
}

export function archiveOptions(values: Values<typeof ARCHIVE_FLAGS>): ArchiveOptions {
  return {
    userAgent: values["user-agent"],
    proxy: values.proxy,
    tls: values.ca ? { ca: readFileSync(values.ca, "utf8") } : undefined,
    idleTimeout: parseDuration("--timeout", values.timeout ?? "60s"),
    timeout: parseDuration("--max-time", values["max-time"]),
    maxBodySize: parseSize("--max-body-size", values["max-body-size"]),
    fidelity: values.fidelity as Fidelity | undefined,
    keepCredentials: values["keep-credentials"],
    redact: values.redact,
    dedupe: values.dedupe,
    maxSize: parseSize("--rotate-size", values["rotate-size"]),
    maxAge: parseDuration("--rotate-age", values["rotate-age"]),
    prefix: values.prefix,
    compression: values.compression as Compression | undefined,
    level: wholeNumber("--level", values.level),
    operator: values.operator,
    info: pairs("--info", values.info, "="),
  };
}

export function sayRecovered({ recovered }: ArchiveWriter): void {
  for (const { filename, cut } of recovered)
    say(`finished ${filename}, which was left open${cut ? `, less ${formatBytes(cut)} of a torn record` : ""}`);
}
