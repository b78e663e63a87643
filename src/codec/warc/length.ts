import { MemoryStore } from "../../io/bodies/store.ts";
import { quote } from "../../io/errors.ts";
import { MEMORY_BLOCK } from "../../io/limits.ts";
import { startsWith } from "../../platform/bytes.ts";
import { Dechunker } from "../http/chunks.ts";
import { statedLayers } from "../http/codings.ts";
import { parseMessage } from "../http/head.ts";
import { nestedArchiveStart } from "../members/magic.ts";
import { digestMatches } from "./digest.ts";
import { FieldList } from "./field-list.ts";
import { Fields } from "./fields.ts";
import { type Header, startsWarc, swallowsRecords } from "./header.ts";
import { ARC_SEPARATOR, type Gap, SEPARATOR } from "./separator.ts";
import type { PieceWindow } from "./window.ts";

// Whether a record's Content-Length can be believed, when what follows its block is not as it should be.

/** Whether the block digest fits a block that ends at `end`; undefined if there is no digest to tell. */
function digestFits(window: PieceWindow, header: Header, end: number): boolean | undefined {
  return digestMatches(header.fields.get("warc-block-digest"), window.view(header.size, end));
}

/** Whether the HTTP message in the block ends at `end` by its own framing; undefined if it has none. */
function httpFramingFits(window: PieceWindow, header: Header, end: number): boolean | undefined {
  const block = window.view(header.size, end);
  const { http, payload, fault } = parseMessage(header.fields, new MemoryStore(block));
  if (!http) return undefined;
  if (fault) return false;
  const stated = http.headers.integer("content-length");
  if (statedLayers(http.headers).includes("chunked") && payload < block.length) {
    const dechunker = new Dechunker();
    dechunker.push(block.subarray(payload));
    return dechunker.state === "done" && payload + dechunker.used === block.length;
  }
  const hasNoBody = header.fields.get("warc-type") === "revisit" || http.status === 304 || http.status === 204;
  if (hasNoBody || (http.method && stated === undefined)) return payload === block.length;
  return stated === undefined ? undefined : payload + stated === block.length;
}

/**
 * In a plain file, whether the usual separator ends the record whatever comes next. It can then be delivered without
 * waiting for more input, and what follows it counts as stray bytes before the next record.
 */
export async function endsAtSeparator(window: PieceWindow, header: Header): Promise<boolean> {
  const end = header.size + header.length;
  const separator = header.layout ? SEPARATOR : ARC_SEPARATOR;
  await window.fill(end + separator.length);
  if (!startsWith(window.view(end), separator)) return false;
  if (!header.layout) return !header.fields.has("warc-filename");
  return (
    digestFits(window, header, end) ??
    (!swallowsRecords(window, header, end) && httpFramingFits(window, header, end) !== false)
  );
}

/**
 * The block's true size, given the gap after its stated one; undefined if that is wrong and nothing shows the right
 * one. Wrong digests are common, so one that fails proves little, while one that fits settles the matter.
 */
export function lengthByGap(window: PieceWindow, header: Header, gap: Gap): number | undefined {
  const stated = (holds: boolean) => (holds ? header.length : undefined);
  if (!header.layout) return stated(gap.closed || gap.separated);
  const end = header.size + header.length;
  const standard = gap.separated && gap.closed && gap.size === SEPARATOR.length;
  const swallows = swallowsRecords(window, header, end);
  if (standard && !swallows) return header.length;
  const fits = digestFits(window, header, end);
  if (fits || standard) return stated(fits !== false);
  if (swallows || (!gap.separated && (gap.stray > 0 || !gap.closed))) return undefined;
  if (!gap.closed) return stated(fits === undefined);
  const otherEnd = end + gap.size - SEPARATOR.length;
  const endsThere = otherEnd >= header.size && startsWith(window.view(), SEPARATOR, otherEnd);
  const fitsThere =
    endsThere &&
    (digestFits(window, header, otherEnd) ??
      (httpFramingFits(window, header, otherEnd) && !httpFramingFits(window, header, end)));
  return fitsThere ? otherEnd - header.size : header.length;
}

/** An ARC that lost its carriage returns ends too soon. If the HTTP head shows its last body to be whole, that size. */
export function lengthByHttp(window: PieceWindow, header: Header): number | undefined {
  if (header.layout || window.failure) return undefined;
  const block = window.view(header.size, window.size - 1);
  const head = Fields.parse(block);
  const isWhole = head.raw.length + Number(head.integer("content-length")) === block.length;
  return isWhole && header.length - block.length === head.size + 2 ? block.length : undefined;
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
  if (early && !httpFramingFits(window, header, end)) {
    await window.fill(size + 6);
    if (!startsWarc(window.view(size)) || nestedArchiveStart(window.view()) >= 0) return undefined;
  }
  return swallowsRecords(window, header, end) ? undefined : end - header.size;
}

/** The header with its length put right, so that a copy of the record is sound. */
export function withLength(header: Header, length: number): Header {
  const fields = new FieldList(header.fields);
  const message = `Content-Length was ${quote(fields.get("content-length") ?? "missing")}; the block has ${length} bytes`;
  fields.set("Content-Length", length);
  return {
    fields: Fields.parse(fields.toBytes(header.fields.startLine)),
    size: header.size,
    length,
    notes: [{ code: "length-corrected", message }],
  };
}
