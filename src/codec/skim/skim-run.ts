import { WarcError } from "../../io/errors.ts";
import { CR, concatPrivately, KiB, NO_BYTES, startsWith } from "../../platform/bytes.ts";
import type { DeflateInput, Inflated, Inflater } from "../../platform/kernel/inflater.ts";
import type { Message } from "../http/head.ts";
import { parseMessage } from "../http/head.ts";
import { headerEnd, inflateMember, WHOLE_MEMBER_LIMIT, withTrailer } from "../members/gzip-format.ts";
import type { InflatedRun } from "../members/inflate-run.ts";
import { inflateRun } from "../members/inflate-run.ts";
import { WARC_MAGIC } from "../members/magic.ts";
import type { Header } from "../warc/header.ts";
import { parseWarcHeader } from "../warc/header.ts";
import { SEPARATOR } from "../warc/separator.ts";
import { possibleEnds, stretchFor } from "./member-end.ts";

/** How much is inflated to find both heads. Most lie within the first of these. */
const OPENINGS = [1024, 8 * KiB, 64 * KiB];
/** A member with less content is inflated, which is as quick. */
const SMALLEST_SKIMMED = 4 * KiB;

/** What the first of a member's content says. */
export interface Heads {
  /** The bytes that they are in. */
  opening: Uint8Array;
  header: Header;
  message: Message;
  /** The size of all the content, if the header is right. */
  size: number;
}

/** The heads, if they are regular and end well inside `opening`. */
export function headsIn(opening: Uint8Array): Heads | undefined {
  try {
    const header = startsWith(opening, WARC_MAGIC) && parseWarcHeader({ view: () => opening, offset: 0 });
    if (!header || !(header.length >= SMALLEST_SKIMMED)) return undefined;
    const start = opening.subarray(header.size);
    const message = parseMessage(header.fields, { size: header.length, start });
    // What follows a head can show that it is an interim one, or has a spare line.
    const isSettled = !message.fault && message.payload + 8 < start.length && start[message.payload] !== CR;
    const size = header.size + header.length + SEPARATOR.length;
    return isSettled ? { opening, header, message, size } : undefined;
  } catch (error) {
    if (error instanceof WarcError) return undefined;
    throw error;
  }
}

/** Inflates the member at `start` until its heads end. Its own end lies between `from` and `to`, if it is sound. */
export function openingAt(inflater: Inflater, input: DeflateInput, bytes: Uint8Array, start: number, sizes = OPENINGS) {
  const from = headerEnd(inflater, bytes, start);
  for (const limit of from > 0 && from < bytes.length ? sizes : []) {
    const inflated = input.inflate(from, limit);
    if (inflated.state !== "full") return inflated.state === "ended" ? { whole: inflated } : undefined;
    const heads = headsIn(concatPrivately([inflated.bytes]));
    if (heads) return { heads, from, to: from + stretchFor(heads.size) };
  }
  return undefined;
}

/** Where a run's members start, and whether its input goes on to the end of the file. */
export interface SkimPlan {
  end: number;
  isLast: boolean;
}

/**
 * As `inflateRun`, but gives only a member's opening where that is enough. It stops where it cannot see far enough.
 * On the reader's own thread, `onHeads` takes the openings instead, which saves parsing them again.
 */
export function skimRun(
  inflater: Inflater,
  bytes: Uint8Array,
  { end, isLast }: SkimPlan,
  onHeads?: (start: number, heads: Heads) => void,
): InflatedRun {
  return inflateRun(inflater, bytes, end, (_, input, __, start): Inflated | undefined => {
    const opening = openingAt(inflater, input, bytes, start);
    if (opening?.whole) return withTrailer(inflater, bytes, opening.whole);
    if (opening && (opening.heads.size > WHOLE_MEMBER_LIMIT || (opening.to > bytes.length && !isLast)))
      return undefined;
    // A file that ends within the stretch may have been cut before the true end.
    if (opening && opening.to <= bytes.length) {
      const ends = possibleEnds(input, bytes, opening.heads.size, opening.from, opening.to);
      if (ends.length === 1) {
        onHeads?.(start, opening.heads);
        return { state: "full", end: ends[0], bytes: onHeads ? NO_BYTES : opening.heads.opening };
      }
    }
    return inflateMember(inflater, input, bytes, start);
  });
}
