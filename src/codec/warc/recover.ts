import type { WarcError } from "../../io/errors.ts";
import { limits, MEMORY_BLOCK } from "../../io/limits.ts";
import { LF, toByteString } from "../../platform/bytes.ts";
import { isNewline, nestedArchiveStart, WARC_MAGIC } from "../members/magic.ts";
import { ARC_LINE_LIMIT, fillLine, parseArcHeader } from "./arc.ts";
import { Fields, QUIRK, scanHead } from "./fields.ts";
import { findVersionLine, startsWarc } from "./header.ts";
import { RecordParser } from "./parser.ts";
import { SEPARATOR } from "./separator.ts";
import type { PieceWindow } from "./window.ts";

/** A range of the source that gave no record. */
export interface Damage {
  /** Where the range starts. Inside a member that records share, this is an estimate. */
  readonly offset: number;
  /** Its size in bytes. */
  readonly length: number;
  /** The cause. */
  readonly error: WarcError;
}

/** A version line may be cut by the end of the window. */
const VERSION_OVERLAP = 12;

/** Moves the window past the faulty record at `position` to the next true one, and says what was lost. */
export async function skipDamage(
  window: PieceWindow,
  error: WarcError,
  position: number,
  isArc?: boolean,
): Promise<Damage> {
  const estimate = estimateOffset(window, position);
  const offset = estimate ?? Math.min(error.offset ?? Infinity, window.offset);
  const blocked = window.failure?.reason === error;
  if (!blocked) {
    await window.fill(limits.headerSize);
    const payload = nestedArchiveStart(window.view());
    if (payload >= 0 && (await holdsArchive(window, payload))) await skipNested(window, payload);
    else if (window.size) window.consume(1);
    if (await ((isArc ?? opensLikeArc(window)) ? findArcRecord(window) : findWarcRecord(window))) {
      const end = estimateOffset(window, window.position) ?? window.offset;
      return { offset, length: Math.max(end - offset, 1), error };
    }
  }
  if (window.failure && !window.failure.lost) throw window.failure.reason;
  window.consume(window.size);
  if (!window.failure) return { offset, length: window.sourceEnd - offset, error };
  const lost = window.clear();
  const start = window.position ? Math.min(offset, estimate === undefined ? lost.offset : lost.end - 1) : lost.offset;
  return { offset: start, length: lost.end - start, error };
}

/** Records that start where a payload should are either inside it, or were appended after a crash at just that byte. */
async function holdsArchive(window: PieceWindow, payload: number): Promise<boolean> {
  // A header that a crash cut short runs into the next record, whose payload this would be.
  if (findVersionLine(window.view(0, payload), 1) >= 0) return false;
  if (window.compression !== "none") return true;
  await window.fill(MEMORY_BLOCK);
  const bytes = window.view();
  const endOfRecord = (at: number) => {
    const fields = Fields.parse(bytes.subarray(at, at + limits.headerSize));
    return at + fields.raw.length + Number(fields.integer("content-length")) + SEPARATOR.length;
  };
  let at = payload;
  while (at < bytes.length && startsWarc(bytes, at)) at = endOfRecord(at);
  // The outer record's own separator settles it.
  if (isNewline(bytes[at])) return true;
  const statedType = /content-type: *(?!application\/http)(.*)/i.exec(toByteString(bytes.subarray(0, payload)))?.[1];
  const outgrowsRecord = endOfRecord(0) - SEPARATOR.length < Math.min(at, bytes.length);
  return !outgrowsRecord && !/html|json|script|css|image|video|pdf/i.test(statedType ?? "");
}

/** The payload is itself an archive, whose records are not this file's: passes them as long as they follow on. */
async function skipNested(window: PieceWindow, payload: number): Promise<void> {
  const member = window.memberAt(0);
  if (member?.from === window.position) {
    while (member.to === Infinity) {
      window.consume(window.size);
      if (!(await window.pull())) return;
    }
    window.consume(member.to - window.position);
    return;
  }
  window.consume(payload);
  const parser = new RecordParser(window, { recover: true, borrow: true });
  try {
    // The outer record's separator follows that of the last inner one.
    while ((await window.fill(WARC_MAGIC.length)) && startsWarc(window.view())) {
      const inner = await parser.next();
      inner?.block.release();
      if (inner?.notes?.some(({ code }) => code === "separator")) break;
    }
  } catch {
    if (window.size) window.consume(1);
  }
}

async function findWarcRecord(window: PieceWindow): Promise<boolean> {
  for (;;) {
    const at = findVersionLine(window.view());
    if (at < 0) {
      window.consume(Math.max(window.size - VERSION_OVERLAP, 0));
      if (!(await window.pull())) return false;
      continue;
    }
    window.consume(at);
    if (window.size < limits.headerSize) await window.fill(limits.headerSize);
    // Stopping at the next version line keeps the search linear.
    const bytes = window.view(0, limits.headerSize);
    const next = findVersionLine(bytes, 1);
    const layout = scanHead(bytes, 0, next < 0 ? bytes.length : next);
    if (!(layout.quirks & QUIRK.unterminated) && new Fields(bytes, layout).has("warc-type")) return true;
    window.consume(1);
  }
}

async function findArcRecord(window: PieceWindow): Promise<boolean> {
  for (;;) {
    await fillLine(window);
    if (!window.size) return false;
    window.consume(window.view().indexOf(LF) + 1 || window.size);
    await fillLine(window);
    if (parseArcHeader(window)) return true;
  }
}

/** With the first record damaged, only the lines after it can tell the format. */
function opensLikeArc(window: PieceWindow): boolean {
  const bytes = window.view(0, ARC_LINE_LIMIT);
  if (findVersionLine(bytes) >= 0) return false;
  return bytes.some((byte, at) => byte === LF && parseArcHeader(window, at + 1) !== undefined);
}

/**
 * About where in the source the byte at `position` lies, if that is inside the member being read, as in a file that
 * was gzipped whole. No exact offset exists there, so this goes by the member's ratio of compression.
 */
function estimateOffset(window: PieceWindow, position: number): number | undefined {
  const member = window.memberAt(0);
  if (!member || member.from >= position || member.to <= position) return undefined;
  const inflated = (member.to === Infinity ? window.position + window.size : member.to) - member.from;
  return member.offset + Math.floor(((member.end - member.offset) * (position - member.from)) / inflated);
}
