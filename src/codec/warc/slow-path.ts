import type { Store } from "../../io/bodies/store.ts";
import { MEMORY_BLOCK } from "../../io/limits.ts";
import { LF } from "../../platform/bytes.ts";
import { blockCutShort, wrongLength } from "./errors.ts";
import { Fields } from "./fields.ts";
import { findHeader } from "./find-header.ts";
import { checkNotCutOff, measureGap } from "./gap.ts";
import { readLargeBlock } from "./large-block.ts";
import { endsAtSeparator, lengthByGap, lengthByHttp, lengthByMember, withLength } from "./length.ts";
import type { Parsed, RecordParser } from "./parser.ts";
import { CLEAN_ARC_GAP, CLEAN_GAP } from "./separator.ts";

/** Reads a record that is large, malformed or not yet all in the window; undefined at the end of input. */
export async function readIrregular(parser: RecordParser): Promise<Parsed | undefined> {
  const { window } = parser;
  const found = await findHeader(parser);
  if (!found) return undefined;
  // The window's memory is about to move.
  const header = found.layout
    ? { ...found, fields: new Fields(window.view(0, found.size).slice(), found.layout) }
    : found;
  const start = parser.start();
  const end = header.size + header.length;

  const isSurelyLarge = parser.options.isLarge && header.length > MEMORY_BLOCK;
  let settled = isSurelyLarge ? undefined : await lengthByMember(window, header, !Number.isNaN(end));
  if (settled === undefined && !Number.isNaN(end)) {
    if (header.length > MEMORY_BLOCK && window.position + end > window.finalPosition)
      throw blockCutShort(window, header, start.offset);
    if (header.length > MEMORY_BLOCK) {
      const { block, gap } = await readLargeBlock(window, header, parser.wanted(header.fields), parser.options);
      if (gap) return parser.finish(start, header, header.fields, block, gap);
      return {
        headers: header.fields,
        isArc: parser.isArc,
        block: block as Store,
        offset: start.offset,
        length: start.member ? undefined : end,
      };
    }
    if (!(await window.fill(end))) {
      const length = lengthByHttp(window, header);
      if (length === undefined) throw blockCutShort(window, header, start.offset);
      return parser.cutOut(withLength(header, length), CLEAN_ARC_GAP);
    }
    const endsRegularly = () => header.layout && parser.endsRegularly(header);
    if (endsRegularly() || (window.compression === "none" && (await endsAtSeparator(window, header))))
      return parser.cutOut(header, header.layout ? CLEAN_GAP : CLEAN_ARC_GAP);
    const gap = await measureGap(window, end, !header.layout);
    // The fast path must agree, however the input happened to be split.
    if (endsRegularly()) return parser.cutOut(header, CLEAN_GAP);
    checkNotCutOff(window, start.position, end, gap);
    settled = lengthByGap(window, header, gap);
    // Some writers leave the line feed that ends an ARC's description out of its length.
    if (!header.layout && header.fields.has("warc-filename") && gap.size > 1 && window.view(end - 1)[0] !== LF) {
      return parser.cutOut(
        { ...withLength(header, header.length + 1), notes: header.notes },
        { ...gap, size: gap.size - 1 },
      );
    }
    if (settled === header.length) return parser.cutOut(header, gap);
    settled ??= await lengthByMember(window, header, false);
  }
  if (settled === undefined) throw wrongLength(header, start.offset);
  return parser.cutOut(withLength(header, settled), CLEAN_GAP);
}
