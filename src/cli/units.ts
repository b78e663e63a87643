import ms from "ms";
import { toDate } from "../codec/warc/dates.ts";
import { UsageError } from "./command.ts";

/** A size such as 500, 10kB or 1.5GB, in units of 1000, or such as 4GiB, in units of 1024. */
export function parseSize(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, number, unit = " ", binary] = /^(\d+(?:\.\d+)?) *(?:([kmgt])(i)?)?b?$/i.exec(text) ?? [];
  if (!number) throw new UsageError(`${flag} takes a size such as 500kB or 1GB, not "${text}"`);
  return Math.round(Number(number) * (binary ? 1024 : 1000) ** " kmgt".indexOf(unit.toLowerCase()));
}

/** A duration in milliseconds. A bare number is in seconds where `bare` allows one. */
export function parseDuration(flag: string, text: string | undefined, bare = true): number | undefined {
  if (text === undefined) return undefined;
  const isBare = /^[\d.]+$/.test(text);
  const duration = text && (bare || !isBare) ? ms((isBare ? `${text}s` : text) as ms.StringValue) : undefined;
  if (duration === undefined || !(duration >= 0))
    throw new UsageError(`${flag} takes a duration such as 500ms, 2s, 12h or 90d, not "${text}"`);
  return duration;
}

/** Checks a time, and gives it back as typed, since how much of it was stated can matter. */
export function checkTime(flag: string, text: string | undefined): string | undefined {
  try {
    if (text !== undefined) toDate(text);
    return text;
  } catch (error) {
    throw new UsageError(`${flag}: ${(error as Error).message}`);
  }
}
