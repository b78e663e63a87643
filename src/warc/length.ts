import { nestedArchiveStart } from "../members/magic.ts";
import { startsWith } from "../platform/bytes.ts";
import { hashOf } from "../platform/hash.ts";
import { quote } from "../streams/errors.ts";
import { MEMORY_BLOCK } from "../streams/limits.ts";
import { formatDigest, parseDigest } from "./digest.ts";
import { FieldList } from "./field-list.ts";
import { Fields } from "./fields.ts";
import { type Header, startsWarc, swallowsRecords } from "./header.ts";
import { type Gap, SEPARATOR } from "./separator.ts";
import type { PieceWindow } from "./window.ts";

// Whether a record's Content-Length can be believed, when what follows its block is not as it should be.

/** Whether the block digest fits a block that ends at `end`; undefined if there is no digest to tell. */
function digestFits(window: PieceWindow, header: Header, end: number): boolean | undefined {
  const { algorithm, canonical } = parseDigest(header.fields.get("warc-block-digest") ?? "");
  if (!canonical || (algorithm !== "sha1" && algorithm !== "sha256")) return undefined;
  return formatDigest(algorithm, hashOf(algorithm, window.view(header.size, end))) === canonical;
}

/** Whether the stated length is right, given the gap after it. Wrong digests are common, so they alone prove little. */
export function lengthHolds(window: PieceWindow, header: Header, gap: Gap): boolean {
  const end = header.size + header.length;
  const standard = gap.separated && gap.closed && gap.size === SEPARATOR.length;
  if (!header.layout) return gap.closed || gap.separated;
  const swallows = swallowsRecords(window, header, end);
  if (standard && !swallows) return true;
  const fits = digestFits(window, header, end);
  if (fits) return true;
  if (standard) return fits === undefined;
  if (swallows || (!gap.separated && (gap.stray > 0 || !gap.closed))) return false;
  if (!gap.closed) return fits === undefined;
  const otherEnd = end + gap.size - SEPARATOR.length;
  return !(
    otherEnd >= header.size &&
    startsWith(window.view(), SEPARATOR, otherEnd) &&
    digestFits(window, header, otherEnd)
  );
}

/**
 * If the record opens a member that must be the whole record, gives the size of the block that this implies.
 * `early` means that the member ends before the stated length does, as it would if the record went on in the next.
 */
export async function lengthByMember(window: PieceWindow, header: Header, early: boolean): Promise<number | undefined> {
  const member = window.memberAt(0);
  if (!member || member.from !== window.position || !header.layout) return undefined;
  const reach = early ? Math.min(header.size + header.length, MEMORY_BLOCK) : MEMORY_BLOCK;
  while (member.to === Infinity && window.size < reach) if (!(await window.pull())) break;
  const size = member.to - member.from;
  const end = size - SEPARATOR.length;
  if ((early && size >= header.size + header.length) || size > window.size) return undefined;
  if (end < header.size || !startsWith(window.view(), SEPARATOR, end)) return undefined;

  const fits = digestFits(window, header, end);
  if (fits !== undefined) return fits ? end - header.size : undefined;
  if (early) {
    await window.fill(size + 6);
    if (!startsWarc(window.view(size)) || nestedArchiveStart(window.view()) >= 0) return undefined;
  }
  return swallowsRecords(window, header, end) ? undefined : end - header.size;
}

/** The header with its length put right, so that a copy of the record is sound. */
export function withLength(header: Header, length: number): Header {
  const fields = new FieldList(header.fields);
  const message = `Content-Length was ${quote(fields.get("content-length") ?? "missing")}; the end of the member shows it to be ${length}`;
  fields.set("Content-Length", length);
  return {
    fields: Fields.parse(fields.toBytes(header.fields.startLine)),
    size: header.size,
    length,
    notes: [{ code: "length-corrected", message }],
  };
}
